"""Optimal values and decisions within a horizon, by backward induction."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from relrl import limits
from relrl.planning.exact.mdp import STOP, Mdp, state_count
from relrl.planning.tables import FIRST_CAPACITY, with_room
from relrl.simulation.jit import entry

_DECISIONS_PER_TRANSITION = 3


def stages(mdp: Mdp, layers: list[int], horizon: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each step from the last to the first, the values and best choices of the states that it can find."""
    count = state_count(mdp)
    later, values, policy = np.zeros(count), np.zeros(count), np.full(count, STOP, np.int32)
    for step in reversed(range(horizon)):
        reachable = layers[min(step, len(layers) - 1)]
        _back_up(mdp, later, values, policy, reachable)
        yield values[:reachable], policy[:reachable]
        later, values = values, later


def decisions(mdp: Mdp, layers: list[int], horizon: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start's values, and the best choices: at step t, state s takes `choices[rows[t] + s]`."""
    limits.TRANSITIONS.check(horizon, "The horizon")
    choices, rows = np.zeros(FIRST_CAPACITY, np.int32), np.zeros(horizon, np.int64)
    start = end = 0
    for back, (values, policy) in enumerate(stages(mdp, layers, horizon), 1):  # noqa: B007
        if not end or not np.array_equal(choices[start : start + len(policy)], policy):
            start, end = end, end + len(policy)
            limits.TRANSITIONS.check(end / _DECISIONS_PER_TRANSITION, "The policy, with a decision for each step,")
            choices = with_room(choices, end)
            choices[start:end] = policy
        rows[-back] = start
    return values, choices[:end], rows


@entry
def _back_up(mdp: Mdp, later: np.ndarray, values: np.ndarray, policy: np.ndarray, states: int) -> None:
    """A tie keeps the later step's choice, so that steps can share their decisions."""
    for state in range(states):
        best, kept = -np.inf, policy[state]
        for choice in range(mdp.first_choice[state], mdp.first_choice[state + 1]):
            expected = 0.0
            for edge in range(mdp.first_edge[choice], mdp.first_edge[choice + 1]):
                expected += mdp.probabilities[edge] * later[mdp.targets[edge]]
            value = mdp.rewards[choice] + mdp.discount * expected
            if value > best or (value == best and choice == kept):
                best, policy[state] = value, choice
        values[state] = 0.0 if policy[state] == STOP else best
