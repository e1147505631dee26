"""One network in training: its weights, its running statistics and its optimiser."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relrl.agents.policy.loop import Lesson
from relrl.errors import InputError
from relrl.simulation.lanes import LANES

_MOMENTUM, _TRACKING, _WARM_UP = 0.9, 0.03, 20
_UNTIMED_GAMMA = 0.99
_LAST_RATE = 0.02
"""The share of the learning rate that is left at the end. It falls over the second half of the run."""
_TINY = 1e-9
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Recipe(NamedTuple):
    """`entropy` is in units of the usual advantage. It falls over the run, to a share `floor` of itself."""

    gamma: float = 1.0
    lam: float = 0.9
    entropy: float = 0.4
    floor: float = 0.1
    rate: float = 0.005
    decay: float = 0.1
    sparsity: float = 0.04
    shortened: float = 0.7
    varied: float = 0.6


@dataclass
class Learner:
    """By problem: `baselines` and their `visits`, by time left, and the mean squares of residuals and advantages."""

    recipe: Recipe
    weights: np.ndarray
    momentum: np.ndarray
    baselines: np.ndarray
    visits: np.ndarray
    squares: np.ndarray
    updates: int = 0

    @classmethod
    def new(cls, recipe: Recipe, weights: np.ndarray, problems: int, times: int) -> Learner:
        tables = np.zeros((problems, times)), np.zeros((problems, times)), np.zeros((problems, 2))
        return cls(recipe, weights, np.zeros_like(weights), *tables)

    def fits(self, problems: int, times: int) -> bool:
        """Whether its statistics suit a syllabus. Those from another version's file may not."""
        return self.baselines.shape == self.visits.shape == (problems, times) and self.squares.shape == (problems, 2)

    def lesson(self, problem: int, original: int, verdict: int, timed: bool, progress: float) -> Lesson:
        """A varied problem with little at stake borrows its original's unit, lest its noise be scaled up."""
        recipe, (spread, unit) = self.recipe, np.sqrt(self.squares[problem]).tolist()
        unit = unit and max(unit, spread / 10, self.squares[original, 1] ** 0.5 / 2)
        gamma, shortened = (recipe.gamma, recipe.shortened) if timed else (min(recipe.gamma, _UNTIMED_GAMMA), 1.0)
        entropy = recipe.entropy * (1 - (1 - recipe.floor) * progress)
        return Lesson(
            gamma, recipe.lam, entropy, shortened, timed, verdict, max(spread, unit / 2), unit, self.baselines[problem]
        )

    def track(self, problem: int, tallies: np.ndarray) -> None:
        """Running means, which at first are plain means."""
        counts, visits, baseline = tallies["decisions"], self.visits[problem], self.baselines[problem]
        if total := counts.sum():
            seen, sums = visits.sum() * (1 - _TRACKING), [tallies["residuals"].sum(), tallies["advantages"].sum()]
            self.squares[problem] = (seen * self.squares[problem] + sums) / (seen + total)
            visits += counts - _TRACKING * visits
            baseline += (tallies["targets"] - counts * baseline) / np.maximum(visits, _TINY)

    def update(self, gradient: np.ndarray, concepts: slice, progress: float) -> None:
        """Muon (Jordan et al., 2024). Each concept's row also shrinks by a fixed step, so that idle ones drop out."""
        if not (np.isfinite(gradient).all() and np.isfinite(self.squares).all()):
            raise InputError("the task's rewards or values are too large to learn from. Scale them down.")
        self.updates += 1
        self.momentum += (1 - _MOMENTUM) * (gradient - self.momentum)
        rate = self.recipe.rate * min(1.0, _LAST_RATE + 2 * (1 - progress), self.updates / _WARM_UP)
        self.weights += rate * (orthogonalised(self.momentum) - self.recipe.decay * self.weights)
        rows = self.weights[concepts]
        rows *= np.maximum(0, 1 - rate * self.recipe.sparsity / (np.linalg.norm(rows, axis=1, keepdims=True) + _TINY))
        for table in (self.weights, self.momentum):  # Arithmetic on subnormal numbers is a hundred times slower.
            table[np.abs(table) < _TINY] = 0


def orthogonalised(table: np.ndarray) -> np.ndarray:
    """Each matrix, with its larger singular values brought to about 1."""
    matrices, (linear, cubic, quintic) = table.reshape(-1, LANES, LANES), _NEWTON_SCHULZ
    matrices = matrices / (np.linalg.norm(matrices, axis=(1, 2), keepdims=True) + _TINY)
    for _ in range(4):
        square = matrices @ matrices.transpose(0, 2, 1).copy()
        matrices = linear * matrices + (cubic * square + quintic * (square @ square)) @ matrices
    return matrices.reshape(table.shape)
