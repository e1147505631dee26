"""The record of a run: its schedule, its episodes so far and its random state. That is all that resuming needs."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from relrl import arguments, limits
from relrl.reasoning.digests import run_digest
from relrl.simulation.task import Task

_COLUMNS = {"returns": np.float64, "steps": np.int64, "endings": np.int8}


class TaskMark(NamedTuple):
    """Tells tasks apart by their names, objects and facts, however their files are laid out."""

    domain: str
    problem: str
    digest: str

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.domain, task.name, run_digest(task))


@dataclass(eq=False, repr=False)
class Run:
    """It ends after `episodes` or `seconds`, whichever comes first."""

    tasks: list[TaskMark]
    episodes: int | None
    seconds: float | None = None
    seed: int = 0
    horizon: int | None = None
    epsilon: float = 0.0
    returns: np.ndarray = field(default_factory=lambda: np.zeros(0, _COLUMNS["returns"]))
    steps: np.ndarray = field(default_factory=lambda: np.zeros(0, _COLUMNS["steps"]))
    endings: np.ndarray = field(default_factory=lambda: np.zeros(0, _COLUMNS["endings"]))
    random_word: int | None = None
    """None before the first step."""
    batches: int = 0
    elapsed: float = 0.0
    """Kept only under a budget of seconds, so that equal runs have equal records."""
    finishing: bool = False
    """Whether a batch agent's `finish` is due, although the budget is spent."""

    def __post_init__(self) -> None:
        self.seed, self.epsilon = arguments.whole("seed", self.seed), arguments.number("epsilon", self.epsilon, 0, 1)
        if self.episodes is not None or self.seconds is None:
            self.episodes = arguments.whole("episodes", self.episodes, 1)
            limits.EPISODES.check(self.episodes, "The run")
        if self.seconds is not None:
            self.seconds = arguments.number("seconds", self.seconds, 1e-3, 1e9)
        if self.horizon is not None:
            self.horizon = arguments.whole("horizon", self.horizon, 1)

    @property
    def done(self) -> int:
        """How many episodes have ended."""
        return len(self.returns)

    def share(self, done: int) -> float:
        """The share of the budget that is spent, once this many episodes have ended."""
        return max(done / (self.episodes or math.inf), self.elapsed / (self.seconds or math.inf))

    @property
    def is_over(self) -> bool:
        return self.share(self.done) >= 1 and not self.finishing

    def snapshot(self) -> dict[str, Any]:
        return vars(self) | {"tasks": [mark._asdict() for mark in self.tasks]}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        run = cls(**snapshot)
        run.tasks = [TaskMark(**{key: str(text) for key, text in dict(mark).items()}) for mark in snapshot["tasks"]]
        columns = {name: getattr(run, name) for name in _COLUMNS}
        if any(x.shape != (run.done,) or x.dtype != _COLUMNS[name] for name, x in columns.items()):
            raise ValueError("the run's returns, steps and endings do not match")
        run.batches, run.elapsed = arguments.whole("batches", run.batches), arguments.number("elapsed", run.elapsed, 0)
        run.finishing = bool(run.finishing)
        run.random_word = None if run.random_word is None else int(np.int64(run.random_word))
        return run

    def __repr__(self) -> str:
        problems = ", ".join(mark.problem for mark in self.tasks)
        return f"<Run on {problems}: {self.done:,} episodes, {min(1, self.share(self.done)):.0%} of its budget>"
