"""What a run of episodes gives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from relrl.experiments.plots import plot_curves
from relrl.outputs import PathLike
from relrl.wording import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Result:
    """Undiscounted returns and step counts, one entry an episode."""

    returns: np.ndarray
    steps: np.ndarray
    goals: np.ndarray
    """Whether each episode ended in a state that meets the goal or a termination condition."""
    truncated: int
    """How many episodes the horizon cut off."""

    @classmethod
    def in_turn(cls, results: Sequence[Result]) -> Result:
        """The first episode of each, then the second of each, and so on."""
        order = np.argsort(np.concatenate([np.arange(len(x.returns)) for x in results]), kind="stable")
        columns = zip(*((x.returns, x.steps, x.goals) for x in results), strict=True)
        returns, steps, goals = (np.concatenate(parts)[order] for parts in columns)
        return cls(returns, steps, goals, sum(x.truncated for x in results))

    @property
    def mean(self) -> float:
        return _mean(self.returns)

    @property
    def sem(self) -> float:
        """The standard error of the mean; NaN for a single episode."""
        return standard_error(self.returns)

    @property
    def final(self) -> float:
        """The mean return of the last tenth of the episodes."""
        return _mean(self.returns[len(self.returns) * 9 // 10 :])

    @property
    def goal_rate(self) -> float:
        return _mean(self.goals)

    def plot(self, path: PathLike | None = None, window: int | None = None) -> Figure:
        """The learning curve. `window` episodes are averaged at each point."""
        return plot_curves({"": {"": self.returns}}, path, window=window)

    def __repr__(self) -> str:
        count = counted(len(self.returns), "episode")
        return f"<{count}: return {estimate(self.mean, self.sem)}, goal rate {self.goal_rate:.0%}>"


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def estimate(mean: float, sem: float) -> str:
    """With one decimal, or with as many as it takes to show the error."""
    size = sem if sem > 1e-9 * abs(mean) else abs(mean) / 10
    decimals = min(8, -math.floor(math.log10(size))) if 0 < size < 1 else 1
    return f"{mean:.{decimals}f}" + ("" if math.isnan(sem) else f" ± {sem:.{decimals}f}")


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
