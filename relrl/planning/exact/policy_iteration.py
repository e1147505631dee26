"""Optimal values without a horizon.

Value iteration can stall far from the answer, and a cycle without reward holds any value that it is given. Policy
iteration has neither fault: it starts from a policy that stops, switches only for a strict gain, and solves each
policy exactly. It can therefore enter an endless cycle only if that pays, which proves the value unbounded.
"""

from __future__ import annotations

import numpy as np

from relrl.errors import InputError
from relrl.planning.exact.chains import evaluate_policy
from relrl.planning.exact.endings import idle_choices, reverse, stopping_policy
from relrl.planning.exact.mdp import STOP, Mdp, action_values, state_count
from relrl.simulation.jit import entry, inline

_ROUNDING = 1e-12
"""A gain below this share of the terms that it comes from may be rounding error."""
_SWEEPS = 30


class UnboundedError(InputError):
    """Some policy collects reward for ever."""


def optimal_values(mdp: Mdp) -> tuple[np.ndarray, np.ndarray]:
    """The values, and a policy that attains them. A state whose every policy may pay for ever has the value -inf."""
    allowed, stops = np.ones(len(mdp.rewards), bool), np.diff(mdp.first_choice) == 0
    if mdp.discount < 1:
        policy = np.where(stops, STOP, mdp.first_choice[:-1]).astype(np.int32)
        return _iterate(mdp, allowed, policy), policy
    into = reverse(mdp)
    stops[into.owners[idle_choices(mdp, into)]] = True
    policy, sure = stopping_policy(mdp, into, allowed, stops)
    if not sure.all() and mdp.rewards.max() > 0:
        # A state that cannot stop may still gain for ever, which shows once every state is allowed to stop.
        _iterate(mdp, np.ones_like(allowed), np.full_like(policy, STOP))
    return np.where(sure, _iterate(mdp, allowed, policy), -np.inf), policy


def quickest_policy(mdp: Mdp, values: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """Of the optimal policies, one that stops soonest. It has a choice for each state that has any."""
    stopped, into = policy == STOP, reverse(mdp)
    quickest = policy.copy()
    if mdp.discount == 1:
        own = values[into.owners]
        tied = (action_values(mdp, values) >= own - _ROUNDING * np.abs(own)) & ~stopped[into.owners]
        _iterate(mdp._replace(rewards=np.full_like(mdp.rewards, -1)), tied, quickest)
        idle = np.flatnonzero(idle_choices(mdp, into) & stopped[into.owners])
        quickest[into.owners[idle]] = idle
    return np.where((quickest == STOP) & (np.diff(mdp.first_choice) > 0), mdp.first_choice[:-1], quickest)


def _iterate(mdp: Mdp, allowed: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """Improves a policy that is sure to stop, in place, and gives its values."""
    values, tried = np.zeros(state_count(mdp)), set()
    evaluate_policy(mdp, policy, values)
    while (digest := hash(policy.tobytes())) not in tried:
        tried.add(digest)
        before = policy.copy()
        sweeps = next((n for n in range(_SWEEPS) if not _improve(mdp, allowed, policy, values)), _SWEEPS)
        while sweeps and (cycle := evaluate_policy(mdp, policy, values)) is not None:
            if mdp.rewards[policy[cycle]].max() > 0:
                raise UnboundedError("some policy collects reward for ever")
            policy[cycle] = before[cycle]  # Only rounding can make a cycle without reward look like a gain.
            values[policy == STOP] = 0
    return values


@entry
def _improve(mdp: Mdp, allowed: np.ndarray, policy: np.ndarray, values: np.ndarray) -> bool:
    """One Gauss-Seidel sweep from the far end of the graph. Tells whether the policy changed."""
    changed = False
    for state in range(len(policy) - 1, -1, -1):
        best = values[state] if policy[state] == STOP else _repeated(mdp, state, policy[state], values)[0]
        for choice in range(mdp.first_choice[state], mdp.first_choice[state + 1]):
            if allowed[choice] and choice != policy[state]:
                value, magnitude = _repeated(mdp, state, choice, values)
                if value > best + _ROUNDING * magnitude:
                    best, policy[state], changed = value, choice, True
        values[state] = best
    return changed


@inline
def _repeated(mdp: Mdp, state: int, choice: int, values: np.ndarray) -> tuple[float, float]:
    """The value of repeating a choice until the state changes, and the size of the terms that sum to it."""
    total, magnitude, leaving = mdp.rewards[choice], abs(mdp.rewards[choice]), 1 - mdp.discount
    for edge in range(mdp.first_edge[choice], mdp.first_edge[choice + 1]):
        if mdp.targets[edge] != state:
            weight = mdp.discount * mdp.probabilities[edge]
            total += weight * values[mdp.targets[edge]]
            magnitude += weight * abs(values[mdp.targets[edge]])
            leaving += weight
    if leaving == 0:
        return (values[state] + total if total > 0 else -np.inf), 0.0
    return total / leaving, magnitude / leaving
