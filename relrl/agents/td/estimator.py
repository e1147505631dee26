"""One linear approximation of Q, with all that it has learnt: weights, features, candidates and relevances."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.td import sarsa
from relrl.errors import Error
from relrl.features.approximation import Approximation, Parts
from relrl.features.evaluation import View
from relrl.features.packed import DIVERGED, UPDATES, Packed
from relrl.features.snapshots import Snapshot
from relrl.simulation.task import Task

_XI_PER_LARGEST_REWARD = 0.75
_LARGEST_SAVED = 1e300
_LEAST_REWARDS = {"largest": 0.0, "mean": -_LARGEST_SAVED, "count": 0.0, "steady": -_LARGEST_SAVED}


class Options(NamedTuple):
    """The paper's settings, as the user gave them. docs/first-order.md measures the defaults."""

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
        self,
        lay_out: Callable[[Task, Parts, int | None], Approximation],
        options: Options,
        xi_per_mean: float = 0.0,
        baseline: bool = False,
    ) -> None:
        alpha, gamma, lam = (arguments.number(name, getattr(options, name), 0, 1) for name in ("alpha", "gamma", "lam"))
        xi = None if options.xi is None else arguments.number("xi", options.xi, 0)
        most = None if options.max_features is None else arguments.whole("max_features", options.max_features)
        self.options = Options(alpha, gamma, lam, xi, most)
        threshold = (0.0, _XI_PER_LARGEST_REWARD, xi_per_mean) if xi is None else (xi, 0.0, 0.0)
        self._settings = sarsa.Settings(alpha, gamma, lam, *threshold, baseline and gamma < 1)
        self.features: Approximation | None = None
        self.skips_idle = True
        """False for one that has learnt with idle actions on offer, whose policy may rest on any of them."""
        self._lay_out, self._rewards = lay_out, np.zeros(1, sarsa.REWARDS)
        self._views: weakref.WeakKeyDictionary[Task, View] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_views": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _views=weakref.WeakKeyDictionary())

    def snapshot(self) -> dict[str, Any]:
        self.require_sane()
        features = self.features.snapshot() if self.features else None
        rewards = {name: float(self._rewards[name][0]) for name in _LEAST_REWARDS}
        if not rewards["steady"]:  # Experiment folders know a new agent by its snapshot, which must not change.
            del rewards["steady"]
        return {"rewards": rewards, "features": features} | (
            {"skips_idle": True} if features and self.skips_idle else {}
        )

    def restore(self, snapshot: Snapshot, restored: Callable[[Snapshot], Approximation]) -> None:
        rewards = {"steady": 0.0, **snapshot["rewards"]}  # An agent that learnt without a baseline goes on without.
        for name, least in _LEAST_REWARDS.items():
            self._rewards[name] = arguments.number(name, rewards[name], least, _LARGEST_SAVED)
        self.features = None if snapshot["features"] is None else restored(snapshot["features"])
        self.skips_idle = self.features is None or bool(snapshot.get("skips_idle"))

    @property
    def baseline(self) -> float:
        """What every action's value holds beside its weights."""
        return float(self._rewards[0]["steady"]) / (1 - self._settings.gamma) if self._settings.baseline else 0.0

    @property
    def has_learnt(self) -> bool:
        return bool(self.features and self.features.lattice.packed.counts[UPDATES])

    def view(self, task: Task, parts: Parts) -> View:
        """Readies the estimator for a task. If it refuses the task, it stays as it was."""
        features = self.features or self._lay_out(task, parts, self.options.max_features)
        if task not in self._views:
            self._views[task] = features.view(task, parts)
        self.features = features
        return self._views[task]

    def packed(self) -> Packed:
        """The lattice, fit for another step."""
        assert self.features
        self.require_sane()
        self.features.lattice.make_room()
        return self.features.lattice.packed

    def learner(self, view: View, memory: sarsa.Memory, acts: range, learns: bool) -> sarsa.Learner:
        return sarsa.Learner(self.packed(), view, memory, self._settings, self._rewards, acts.start, acts.stop, learns)

    def require_sane(self) -> None:
        if self.features and self.features.lattice.packed.counts[DIVERGED]:
            alpha, gamma, lam, *_ = self._settings
            raise Error(
                f"the agent's weights diverged at alpha={alpha:g}, gamma={gamma:g} and lam={lam:g}. "
                "Train a new agent with one of them lower."
            )
