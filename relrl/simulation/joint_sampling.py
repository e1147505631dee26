"""Uniform samples of the joint actions that a diagram allows in a state."""

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.draws import fail
from relrl.simulation.jit import inline, kernel, shift_right
from relrl.simulation.machine import Machine, execute, holds
from relrl.simulation.randomness import mix, uniform

_CENSUS_BYTES = 1 << 21
_SPENT_PRECISION = 2.0**-20
_SAMPLING_ATTEMPTS = 2_000
_BOLD_ATTEMPTS = 16


class Census(NamedTuple):
    """For recently seen values of the guards, the open paths through each edge and in all. `paths` is scratch."""

    guards: np.ndarray
    weights: np.ndarray
    totals: np.ndarray
    paths: np.ndarray


def new_census(diagram: ops.Diagram) -> Census:
    edges = len(diagram.edges)
    rows = 1 << max(0, (_CENSUS_BYTES // (8 * edges + 64)).bit_length() - 1) if edges else 1
    guards = np.zeros((rows, diagram.last_guard + 1 - diagram.first_guard), np.int64)
    return Census(guards, np.zeros((rows, edges)), np.zeros(rows), np.zeros(diagram.nodes))


@inline
def count_paths(machine: Machine, diagram: ops.Diagram, census: Census) -> float:
    """The first guard is always true, so a row that was never filled matches no state."""
    execute(machine, ops.GUARDS)
    key, differing = 0, 0
    for word in range(diagram.first_guard, diagram.last_guard + 1):
        key = mix(key + machine.words[word])
    row = machine.words[ops.CENSUS] = key & (len(census.totals) - 1)
    for place in range(census.guards.shape[1]):
        differing |= census.guards[row, place] ^ machine.words[diagram.first_guard + place]
        census.guards[row, place] = machine.words[diagram.first_guard + place]
    if differing:
        census.totals[row] = _weigh_edges(machine.words, diagram.edges, census.paths, census.weights[row])
    return census.totals[row]


@kernel
def _weigh_edges(words: np.ndarray, edges: np.ndarray, paths: np.ndarray, weights: np.ndarray) -> float:
    paths[0], node, total = 1, np.uint32(0), 0.0
    for number in range(len(edges) - 1, -1, -1):
        edge = edges[np.uint32(number)]
        weight = weights[np.uint32(number)] = (shift_right(words[edge.guard >> 6], edge.guard & 63) & 1) * paths[
            edge.child
        ]
        total = (total if edge.node == node else 0.0) + weight
        paths[edge.node], node = total, edge.node
    return paths[1]


@inline
def sample_joint_action(machine: Machine, diagram: ops.Diagram, census: Census) -> None:
    """Rejects samples until one meets the constraints that the diagram does not, ever likelier to keep defaults."""
    row, attempt = machine.words[ops.CENSUS], 0
    while True:
        machine.values[ops.CAUTION] = 0.0 if attempt < _BOLD_ATTEMPTS else 1 - 0.5 ** (attempt % _BOLD_ATTEMPTS * 1.5)
        execute(machine, ops.FRESH_ACTION)
        if _walk(machine, diagram.edges, census.weights[row], census.totals[row]) and holds(machine, ops.CHECK_SAMPLE):
            break
        attempt += 1
        if attempt == _SAMPLING_ATTEMPTS or machine.words[ops.FAULT]:
            fail(machine.words, machine.values, ops.NO_LEGAL_SAMPLE, 0.0)
            break


@inline
def _walk(machine: Machine, edges: np.ndarray, weights: np.ndarray, scale: float) -> bool:
    """Follows the path that a random point falls on. It fails if rounding lets the point slip past a node's edges."""
    node, number, point = np.uint32(1), np.uint32(0), uniform(machine.words) * scale
    while node and number < len(edges) and edges[number].node == node:
        edge, weight = edges[number], weights[number]
        if point >= weight:
            point, number = point - weight, np.uint32(number + 1)
        else:
            if edge.route:
                execute(machine, edge.route)
            node, number = edge.child, edge.onwards
            if weight < scale * _SPENT_PRECISION:
                point, scale = uniform(machine.words) * weight, weight
    return not node
