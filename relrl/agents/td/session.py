"""One stream of steps in one task: a run's, or that of the user's own calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from relrl.agents.repertoire import Repertoire
from relrl.agents.td import calls, sarsa
from relrl.agents.td.estimator import Estimator
from relrl.agents.td.loop import Learners
from relrl.simulation.pinning import bound
from relrl.simulation.state import State
from relrl.simulation.task import Task

FOREVER = 1 << 62


class Role(NamedTuple):
    """Whether an estimator learns, and in which of the agent's episodes it counts towards the policy."""

    estimator: Estimator
    learns: bool = True
    acts: range = range(FOREVER)


class Session:
    """It does not refer to its task, which may therefore be its key in a weak dictionary."""

    def __init__(self, task: Task, repertoire: Repertoire, roles: Sequence[Role]) -> None:
        self.repertoire, self.menu, self._roles = repertoire, repertoire.new_menu(), roles
        self._views = [role.estimator.view(task, repertoire.parts) for role in roles]
        self._memories = [sarsa.new_memory(view, repertoire.width) for view in self._views]
        self.expected: State | None = None
        """The state that would continue the stream."""
        self._desk: calls.Desk | None = None
        self._calls: dict[object, Callable[[], Any]] = {}

    def learners(self, learning: bool, episodes: int, start: int | None = None) -> Learners:
        """For a run that began after `start` episodes, or else with the roles that follow `episodes` throughout."""
        learners = []
        for role, view, memory in zip(self._roles, self._views, self._memories, strict=True):
            now = range(FOREVER if episodes in role.acts else 0)
            acts = now if start is None else range(role.acts.start - start, role.acts.stop - start)
            learners.append(role.estimator.learner(view, memory, acts, learning and role.learns))
        return tuple(learners)

    def desk(self, episodes: int) -> calls.Desk:
        """The same as last time, unless a table has grown or a role has changed."""
        if self._desk is None or not self._is_current(self._desk.learners, episodes):
            engine, parts = self.repertoire.engine, np.zeros(self.repertoire.width, np.int32)
            states, values = np.zeros((2, engine.program.width), np.int64), np.zeros(len(self.menu.parts))
            learners, self._calls = self.learners(True, episodes), {}
            self._desk = calls.Desk(
                engine.new_world(), self.menu, learners, states[0], states[1], parts, np.zeros(1), values
            )
        return self._desk

    def _is_current(self, learners: Learners, episodes: int) -> bool:
        for role, learner in zip(self._roles, learners, strict=True):
            if learner.packed is not role.estimator.packed() or (learner.acts_until > 0) != (episodes in role.acts):
                return False
        return True

    def call(self, kernel: Any) -> Any:
        """Runs a kernel of `calls` on the desk."""
        assert self._desk
        if kernel not in self._calls:
            self._calls[kernel] = bound(kernel, self._desk)
        result = self._calls[kernel]()
        self.repertoire.engine.check(self._desk.world)
        return result

    def drop_traces(self) -> None:
        for memory in self._memories:
            memory.traces[memory.traced[: memory.progress["traced"][0]]] = memory.progress["traced"] = 0
