"""An explicit MDP in flat arrays. A choice is one action in one state, and an edge is one of its successors."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

STOP = -1
"""A policy's entry for a state in which it collects nothing more."""


class Mdp(NamedTuple):
    """State s has the choices from `first_choice[s]` up to the next state's, and likewise a choice its edges."""

    first_choice: np.ndarray
    first_edge: np.ndarray
    targets: np.ndarray
    probabilities: np.ndarray
    rewards: np.ndarray
    discount: float


def state_count(mdp: Mdp) -> int:
    return len(mdp.first_choice) - 1


def owners(mdp: Mdp) -> np.ndarray:
    """The state of each choice."""
    return np.repeat(np.arange(state_count(mdp), dtype=np.int32), np.diff(mdp.first_choice))


def transitions(mdp: Mdp) -> sparse.csr_array:
    """Choices by states."""
    return sparse.csr_array((mdp.probabilities, mdp.targets, mdp.first_edge), (len(mdp.rewards), state_count(mdp)))


def action_values(mdp: Mdp, values: np.ndarray) -> np.ndarray:
    """Bellman's backup, for every choice."""
    return mdp.rewards + mdp.discount * (transitions(mdp) @ values)
