"""What a run of episodes gives."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Result:
    """Undiscounted returns and step counts, one entry an episode."""

    returns: np.ndarray
    steps: np.ndarray
    goals: np.ndarray
    """Whether each episode ended in a state that meets the goal or a termination condition."""
    truncated: int
    """How many episodes the horizon cut off."""

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def sem(self) -> float:
        """The standard error of the mean; NaN for a single episode."""
        count = len(self.returns)
        return float(self.returns.std(ddof=1)) / math.sqrt(count) if count > 1 else math.nan

    @property
    def goal_rate(self) -> float:
        return float(self.goals.mean())

    def __repr__(self) -> str:
        return (
            f"<{len(self.returns):,} episodes: return {self.mean:.2f} ± {self.sem:.2f}, goal rate {self.goal_rate:.0%}>"
        )
