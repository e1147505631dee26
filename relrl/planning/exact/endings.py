"""What the graph alone decides: where a policy can idle for free, and where it can be sure to stop."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from relrl.planning.exact.mdp import STOP, Mdp, owners, state_count
from relrl.simulation.jit import entry, inline


class Reverse(NamedTuple):
    """The choices that may lead to state s are `choices[starts[s] : starts[s + 1]]`."""

    starts: np.ndarray
    choices: np.ndarray
    owners: np.ndarray


def reverse(mdp: Mdp) -> Reverse:
    shape = len(mdp.rewards), state_count(mdp)
    columns = sparse.csr_array((np.ones(len(mdp.targets), bool), mdp.targets, mdp.first_edge), shape).tocsc()
    return Reverse(columns.indptr, columns.indices, owners(mdp))


def idle_choices(mdp: Mdp, into: Reverse) -> np.ndarray:
    """The choices from which the reward can stay 0 for ever."""
    free = mdp.rewards == 0
    _keep_closed(into, free, np.diff(mdp.first_choice) == 0)
    return free


def stopping_policy(mdp: Mdp, into: Reverse, allowed: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A policy that is sure to reach a stop, and the states from which it is. Bars the choices that risk otherwise."""
    while True:
        policy, reached = np.full(len(stops), STOP, np.int32), stops.copy()
        _attract(mdp, into, allowed, reached, _queue(stops), int(stops.sum()), policy)
        if reached[into.owners[allowed]].all() and not _keep_closed(into, allowed, stops):
            return policy, reached
        allowed &= reached[into.owners]
        _keep_closed(into, allowed, stops)


def _queue(first: np.ndarray) -> np.ndarray:
    return np.argsort(~first, kind="stable")


def _keep_closed(into: Reverse, allowed: np.ndarray, stops: np.ndarray) -> bool:
    """Bars each choice that may lead to a state with neither a stop nor an allowed choice. Tells if there was one."""
    options = np.bincount(into.owners[allowed], minlength=len(stops)) + stops
    return _bar(into, allowed, options, _queue(options == 0), int((options == 0).sum()))


@entry
def _bar(into: Reverse, allowed: np.ndarray, options: np.ndarray, queue: np.ndarray, end: int) -> bool:
    head, barred = 0, False
    while head < end:
        for place in range(into.starts[queue[head]], into.starts[queue[head] + 1]):
            choice = into.choices[place]
            if allowed[choice]:
                allowed[choice], barred = False, True
                options[into.owners[choice]] -= 1
                if not options[into.owners[choice]]:
                    queue[end] = into.owners[choice]
                    end += 1
        head += 1
    return barred


@entry
def _attract(
    mdp: Mdp, into: Reverse, allowed: np.ndarray, reached: np.ndarray, queue: np.ndarray, end: int, policy: np.ndarray
) -> None:
    head = 0
    while head < end:
        for place in range(into.starts[queue[head]], into.starts[queue[head] + 1]):
            choice = into.choices[place]
            state = into.owners[choice]
            if allowed[choice] and not reached[state]:
                policy[state] = _likeliest_to_arrive(mdp, state, allowed, reached)
                reached[state], queue[end] = True, state
                end += 1
        head += 1


@inline
def _likeliest_to_arrive(mdp: Mdp, state: int, allowed: np.ndarray, reached: np.ndarray) -> int:
    """Any choice that may arrive is sure to stop in the end, but a poor one can take longer than a double can count."""
    best, highest = STOP, -1.0
    for choice in range(mdp.first_choice[state], mdp.first_choice[state + 1]):
        chance = 0.0
        for edge in range(mdp.first_edge[choice], mdp.first_edge[choice + 1]):
            chance += mdp.probabilities[edge] * reached[mdp.targets[edge]]
        if allowed[choice] and chance > highest:
            best, highest = choice, chance
    return best
