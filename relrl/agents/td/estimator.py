"""One linear approximation of Q, with all that it has learnt: weights, features, candidates and relevances."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.repertoire import Repertoire
from relrl.agents.td import sarsa
from relrl.errors import Error
from relrl.features.approximation import Approximation, Parts
from relrl.features.evaluation import View
from relrl.features.packed import DIVERGED, UPDATES
from relrl.features.snapshots import Snapshot
from relrl.simulation.task import Task

_XI_PER_LARGEST_REWARD = 0.75
_LEAST_REWARDS = {"largest": 0.0, "mean": -np.inf, "count": 0.0}


class Options(NamedTuple):
    """The paper's settings, as the user gave them. The defaults did best over the four bundled domains."""

    alpha: float = 0.1
    gamma: float = 0.9
    lam: float = 0.5
    xi: float | None = None
    max_features: int | None = None


DEFAULT = Options()


class Estimator:
    """`lay_out` makes the features from the first task, its actions' parts and `max_features`.

    Without a `xi`, the threshold follows the largest reward, and is at least `xi_per_mean` times the mean reward.
    """

    def __init__(
        self, lay_out: Callable[[Task, Parts, int | None], Approximation], options: Options, xi_per_mean: float = 0.0
    ) -> None:
        alpha, gamma, lam = (arguments.number(name, getattr(options, name), 0, 1) for name in ("alpha", "gamma", "lam"))
        xi = None if options.xi is None else arguments.number("xi", options.xi, 0)
        most = None if options.max_features is None else arguments.whole("max_features", options.max_features)
        self.options = Options(alpha, gamma, lam, xi, most)
        threshold = (0.0, _XI_PER_LARGEST_REWARD, xi_per_mean) if xi is None else (xi, 0.0, 0.0)
        self._settings = sarsa.Settings(alpha, gamma, lam, *threshold)
        self.features: Approximation | None = None
        self._lay_out, self._rewards = lay_out, np.zeros(1, sarsa.REWARDS)
        self._views: weakref.WeakKeyDictionary[Task, View] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_views": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _views=weakref.WeakKeyDictionary())

    def snapshot(self) -> dict[str, Any]:
        self.require_sane()
        features = self.features.snapshot() if self.features else None
        return {"rewards": {name: float(self._rewards[name][0]) for name in _LEAST_REWARDS}, "features": features}

    def restore(self, snapshot: Snapshot, restored: Callable[[Snapshot], Approximation]) -> None:
        for name, least in _LEAST_REWARDS.items():
            self._rewards[name] = arguments.number(name, snapshot["rewards"][name], least)
        self.features = None if snapshot["features"] is None else restored(snapshot["features"])

    @property
    def has_learnt(self) -> bool:
        return bool(self.features and self.features.lattice.packed.counts[UPDATES])

    def new_memory(self, task: Task, repertoire: Repertoire) -> sarsa.Memory:
        """Readies the estimator for a task. If it refuses the task, it stays as it was."""
        features = self.features or self._lay_out(task, repertoire.parts, self.options.max_features)
        if task not in self._views:
            self._views[task] = features.view(task, repertoire.parts)
        self.features = features
        return sarsa.new_memory(features.lattice.packed, self._views[task], repertoire.width)

    def learner(self, task: Task, memory: sarsa.Memory, acts: range, learns: bool) -> sarsa.Learner:
        assert self.features
        self.features.lattice.make_room()
        packed, view = self.features.lattice.packed, self._views[task]
        return sarsa.Learner(packed, view, memory, self._settings, self._rewards, acts.start, acts.stop, learns)

    def require_sane(self) -> None:
        if self.features and self.features.lattice.packed.counts[DIVERGED]:
            alpha, gamma, lam, *_ = self._settings
            raise Error(
                f"the agent's weights diverged at alpha={alpha:g}, gamma={gamma:g} and lam={lam:g}. "
                "Train a new agent with one of them lower."
            )
