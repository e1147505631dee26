"""A choice's counts, turned into the probabilities and the reward that planning uses."""

import math
from typing import Any

import numpy as np

from relrl.simulation.jit import inline, kernel

NO_BONUS, MBIE_BONUS, BEB_BONUS = range(3)


@inline
def bonus(rules: Any, visits: int, samples: float) -> float:
    """B(s, a) of Equation 1: Strehl and Littman's β/√n, or Kolter and Ng's β/(1 + n), until m_B visits."""
    if rules.bonus == NO_BONUS or visits >= rules.m_b:
        return 0.0
    return rules.beta / (math.sqrt(samples) if rules.bonus == MBIE_BONUS else 1 + samples)


@kernel
def adopt_estimate(edges: np.ndarray, rules: Any, choice: Any) -> None:
    """Makes the choice known. The next estimate is due when the visits have doubled, or sooner while a bonus fades."""
    number, extra = choice.first_edge, bonus(rules, choice.visits, choice.samples)
    while number:
        edges[number].weight = edges[number].count / choice.samples
        number = edges[number].next
    choice.known, choice.reward = True, choice.reward_sum / choice.samples + extra
    choice.due = min(choice.visits + 1 + choice.visits // 8, rules.m_b) if extra else 2 * choice.visits
