"""`simulate`: one episode, step by step, as what changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relrl import arguments, limits
from relrl.experiments.players import PolicyLike, chooser_for
from relrl.model.atoms import Action, GroundAtom, describe
from relrl.model.expressions import Value
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_task
from relrl.simulation.vocabulary import ActionLike
from relrl.wording import counted

_ENDINGS = {"goal": "Reached the goal", "dead end": "Met a dead end", "cut off": "Stopped"}


class Step(NamedTuple):
    """`state` is the one that the action led to, and `changes` holds the new value of each atom that changed."""

    action: Action
    reward: float
    state: State
    changes: dict[GroundAtom, Value]

    @property
    def summary(self) -> str:
        return "  ".join(_change(atom, value) for atom, value in self.changes.items()) or "no change"


def _change(atom: GroundAtom, value: Value) -> str:
    if isinstance(value, bool):
        return f"+{atom}" if value else f"-{atom}"
    return describe(atom, float(f"{value:.6g}") if isinstance(value, float) else value)


@dataclass(frozen=True)
class Trace:
    """`ending` is `"goal"`, `"dead end"` or `"cut off"`, and `total` is the undiscounted return."""

    start: State
    steps: list[Step]
    ending: str
    total: float

    def __repr__(self) -> str:
        lines = [f"start  {self.start}"]
        for number, step in enumerate(self.steps, 1):
            lines += [f"{number:>5}  {step.action}  (reward {step.reward:g})", f"         {step.summary}"]
        count = counted(len(self.steps), "step")
        return "\n".join([*lines, f"{_ENDINGS[self.ending]} after {count}, with a return of {self.total:g}."])


def simulate(
    task: Task, policy: PolicyLike | list[ActionLike] = "random", *, seed: int = 0, horizon: int | None = None
) -> Trace:
    """Plays one episode by any policy that `evaluate` takes, or by a list of actions until it runs out."""
    require_task(task)
    chance, length = np.random.default_rng(arguments.whole("seed", seed)), task.episode_length(horizon)
    choose: Callable[[State, int], ActionLike]
    if isinstance(policy, list | tuple):
        script = list(map(task.action, policy))
        choose, length = (lambda _, step: script[step]), min(length, len(script))
    else:
        choose = chooser_for(policy, task, length, chance)
    starts, steps = task.initial_states, list[Step]()
    odds = np.array([start.probability for start in starts])
    _, total, start = starts[chance.choice(len(starts), p=odds / odds.sum())]
    state = start
    while len(steps) < length and not task.is_terminal(state):
        limits.TRACE_STEPS.check(len(steps) + 1, "The trace")
        action, before = task.action(choose(state, len(steps))), dict(state.items())
        state, reward = task.sample(state, action, chance)
        after = dict.fromkeys(before, False) | dict(state.items())
        steps.append(Step(action, reward, state, {x: new for x, new in after.items() if before.get(x, False) != new}))
    ending = "goal" if task.is_goal(state) else "dead end" if task.is_terminal(state) else "cut off"
    return Trace(start, steps, ending, total + sum(step.reward for step in steps))
