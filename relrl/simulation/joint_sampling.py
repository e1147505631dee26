"""Uniform samples of the joint actions that a diagram allows in a state."""

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.bits import folded_product, shift_right
from relrl.simulation.draws import fail
from relrl.simulation.jit import index, inline, kernel, whole
from relrl.simulation.machine import Machine, execute, holds
from relrl.simulation.randomness import below, uniform

_CENSUS_BYTES = 1 << 21
_FEW = 64
"""Up to this many actions, those that were walked to are remembered. A word has a bit for each."""
_SCRAMBLER = 0x9E3779B97F4A7C15 - 2**64
_SPENT_PRECISION = 2.0**-20
"""A walk draws a new point once its paths are this share of those that it drew the last one among."""
_SAMPLING_ATTEMPTS = 2_000
_BOLD_ATTEMPTS = 16
"""So many attempts go without caution. In each later round of as many, caution rises from 0 towards 1."""


class Census(NamedTuple):
    """A row for each of some recently seen values of the guards. No result depends on which those are.

    `paths` counts the open paths from each hop, or from a later one of its run. `actions` holds the words of the
    paths whose bits are set in `walked`.
    """

    guards: np.ndarray
    paths: np.ndarray
    walked: np.ndarray
    actions: np.ndarray


def new_census(diagram: ops.Diagram) -> Census:
    hops, guards, width = len(diagram.hops.table), diagram.last_guard + 1 - diagram.first_guard, len(diagram.hops.words)
    room = _CENSUS_BYTES // (8 * (hops + guards + _FEW * width)) if hops else 1
    rows = 1 << max(0, room.bit_length() - 1)  # A power of two, so that a mask picks the row.
    walked, actions = np.zeros(rows, np.int64), np.zeros((rows, _FEW, width), np.int64)
    return Census(np.zeros((rows, guards), np.int64), np.zeros((rows, hops)), walked, actions)


@inline
def count_paths(machine: Machine, diagram: ops.Diagram, census: Census) -> float:
    """The first guard is always true, so a row that was never filled matches no state."""
    execute(machine, ops.GUARDS)
    words, key, differing = machine.words, 0, 0
    for place in range(census.guards.shape[1]):
        key = folded_product(key + words[index(diagram.first_guard + place)], _SCRAMBLER)
    words[ops.CENSUS] = key & (len(census.paths) - 1)
    row = index(words[ops.CENSUS])
    for place in range(census.guards.shape[1]):
        differing |= census.guards[row, index(place)] ^ words[index(diagram.first_guard + place)]
        census.guards[row, index(place)] = words[index(diagram.first_guard + place)]
    if differing:
        _count(words, diagram.hops, census.paths[row])
        census.walked[row] = 0
    return census.paths[row, index(diagram.hops.first)]


@kernel
def _count(words: np.ndarray, hops: ops.Hops, paths: np.ndarray) -> None:
    paths[0] = 1.0
    for run in range(len(hops.blanks) - 1):
        total = 0.0
        for number in range(hops.blanks[run] + 1, hops.blanks[run + 1]):
            hop = hops.table[index(number)]
            total += (shift_right(words[hop.guard >> 6], hop.guard & 63) & 1) * paths[hop.onwards]
            paths[index(number)] = total


@inline
def sample_joint_action(machine: Machine, hops: ops.Hops, census: Census) -> None:
    """Leaves an action in the frame, for the state whose paths were counted last."""
    row = index(machine.words[ops.CENSUS])
    count = census.paths[row, index(hops.first)]
    if count <= _FEW and len(hops.words):
        _recall(machine, hops, census, row, below(machine.words, whole(count)))
    else:
        _search(machine, hops, census.paths[row])


@inline
def _recall(machine: Machine, hops: ops.Hops, census: Census, row: int, rank: int) -> None:
    action = census.actions[row, index(rank)]
    if shift_right(census.walked[row], rank) & 1:
        for place in range(len(action)):
            machine.words[hops.words[place]] = action[place]
    else:
        _walk(machine, hops, census.paths[row], float(rank))
        census.walked[row] |= 1 << rank
        for place in range(len(action)):
            action[place] = machine.words[hops.words[place]]


@inline
def _search(machine: Machine, hops: ops.Hops, paths: np.ndarray) -> None:
    """Rejects samples until one meets the constraints that the diagram does not, ever likelier to keep defaults."""
    attempt = 0
    while True:
        machine.values[ops.CAUTION] = 0.0 if attempt < _BOLD_ATTEMPTS else 1 - 0.5 ** (attempt % _BOLD_ATTEMPTS * 1.5)
        point = uniform(machine.words) * paths[index(hops.first)]
        if _walk(machine, hops, paths, point) and holds(machine, ops.CHECK_SAMPLE):
            break
        attempt += 1
        if attempt == _SAMPLING_ATTEMPTS or machine.words[ops.FAULT]:
            fail(machine.words, machine.values, ops.NO_LEGAL_SAMPLE, 0.0)
            break


@inline
def _walk(machine: Machine, hops: ops.Hops, paths: np.ndarray, point: float) -> bool:
    """Takes the path that a point falls on. It fails if rounding lets the point slip past a node's paths."""
    execute(machine, ops.FRESH_ACTION)
    number, scale = hops.first, paths[index(hops.first)]
    while number and point < paths[index(number)]:
        while point < paths[index(number - 1)]:
            number -= 1
        hop = hops.table[index(number)]
        machine.words[hop.word] = machine.words[hop.word] & ~hop.mask | hop.want
        if hop.route:
            execute(machine, hop.route)
        point, number = point - paths[index(number - 1)], whole(hop.onwards)
        if paths[index(number)] < scale * _SPENT_PRECISION:
            point, scale = uniform(machine.words) * paths[index(number)], paths[index(number)]
    return not number
