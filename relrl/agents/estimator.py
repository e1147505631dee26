"""One linear approximation of Q, with all that it has learnt: weights, features, candidates and relevances."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from relrl import arguments
from relrl.agents import sarsa
from relrl.agents.repertoire import Repertoire
from relrl.errors import Error
from relrl.features.approximation import Approximation, Parts
from relrl.features.evaluation import View
from relrl.features.packed import DIVERGED, UPDATES
from relrl.simulation.task import Task


class Estimator:
    """`lay_out` makes the features from the first task, its actions' parts and `max_features`."""

    def __init__(
        self,
        lay_out: Callable[[Task, Parts, int | None], Approximation],
        settings: sarsa.Settings,
        max_features: int | None,
    ) -> None:
        rates = (arguments.number(name, getattr(settings, name), 0, 1) for name in ("alpha", "gamma", "lam"))
        self.settings = sarsa.Settings._make([*rates, arguments.number("xi", settings.xi, 0)])
        self.max_features = None if max_features is None else arguments.whole("max_features", max_features)
        self.features: Approximation | None = None
        self._lay_out, self._largest_reward = lay_out, np.zeros(1)
        self._views: weakref.WeakKeyDictionary[Task, View] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_views": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _views=weakref.WeakKeyDictionary())

    @property
    def has_learnt(self) -> bool:
        return bool(self.features and self.features.lattice.packed.counts[UPDATES])

    def new_memory(self, task: Task, repertoire: Repertoire) -> sarsa.Memory:
        """Readies the estimator for a task. If it refuses the task, it stays as it was."""
        features = self.features or self._lay_out(task, repertoire.parts, self.max_features)
        if task not in self._views:
            self._views[task] = features.view(task, repertoire.parts)
        self.features = features
        return sarsa.new_memory(features.lattice.packed, self._views[task], repertoire.width)

    def learner(self, task: Task, memory: sarsa.Memory, acts: range, learns: bool) -> sarsa.Learner:
        assert self.features
        self.features.lattice.make_room()
        packed, view = self.features.lattice.packed, self._views[task]
        return sarsa.Learner(packed, view, memory, self.settings, self._largest_reward, acts.start, acts.stop, learns)

    def require_sane(self) -> None:
        if self.features and self.features.lattice.packed.counts[DIVERGED]:
            alpha, gamma, lam, _ = self.settings
            raise Error(
                f"the agent's weights diverged at alpha={alpha:g}, gamma={gamma:g} and lam={lam:g}. "
                "Train a new agent with one of them lower."
            )
