"""The operations of a circuit, which computes concepts and the layers above them, a row of lanes for each node.

A block is a run of rows, one for each node of a sort. An operation reads the blocks at `source` and `other`, and
writes the block at `out`. Those that can learn have their derivative in `derivatives`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from relrl.simulation.jit import entry, index, inline, whole
from relrl.simulation.lanes import LANES, add_to, any_greater, filled, if_greater, load, store

(
    READ,  # cells `source` to `other` take their numbers from the probe's frame, cut off at ±`number`
    PICK,  # cells `source` to `other` take theirs from other blocks, for every node
    QUANTIFY,  # four blocks: whether some neighbour has each property, all do, how many (up to `other`), what share
    DISTANCE,  # minus the number of steps to the nearest node with each property
    DETOUR,  # minus the steps to the nearest node with property `number`, through nodes with each property of `other`
    SLACK,  # the share of the time left that the distance spares
    MIX,  # adds the source times the matrix at `other`
    RECTIFY,
    POOL,  # adds the neighbours' sum, divided by their number or by `number`, whichever is larger
    PEAK,  # the highest of the neighbours' rows, and of `number`
    PATHS,  # the best gain (`source`) within reach, less the costs (`other`) of the nodes on the way
    REGRET,  # how far each row is above the single row at `other`, squashed
) = range(12)

OPERATION = np.dtype(
    [(name, "i4") for name in ("kind", "out", "source", "other", "nodes", "edges")] + [("number", "f4")]
)
"""Node n's neighbours are the edges from `starts[edges + n]` to `starts[edges + n + 1]`. Paths' order follows."""
EDGE = np.dtype([("node", "u4"), ("guard", "u4")])
CELL = np.dtype([("out", "u4"), ("source", "u4"), ("scale", "f4")])

FAR = 1e4
_LEAST_COST = 0.01


class Circuit(NamedTuple):
    """`values` is the probe's frame, which holds the edges' guards."""

    operations: np.ndarray
    starts: np.ndarray
    edges: np.ndarray
    cells: np.ndarray
    rows: np.ndarray
    flat: np.ndarray
    values: np.ndarray
    time_left: int


@entry
def run(circuit: Circuit, first: int, stop: int, weights: np.ndarray) -> None:
    for number in range(first, stop):
        op = circuit.operations[number]
        if op.kind == MIX:
            add_products(circuit.rows, op.out, op.source, op.nodes, weights, op.other)
        elif op.kind == READ:
            _read(circuit, op)
        elif op.kind == PICK:
            _pick(circuit, op)
        elif op.kind in (POOL, PEAK, QUANTIFY):
            _aggregate(circuit, op)
        elif op.kind in (DISTANCE, DETOUR, PATHS):
            _find_paths(circuit, op)
        else:
            _transform(circuit, op)


@inline
def product(rows: np.ndarray, row: int, matrices: np.ndarray, matrix: int) -> Any:
    even = odd = filled(0.0)
    for lane in range(0, LANES, 2):
        even += rows[index(row), lane] * load(matrices, matrix + lane)
        odd += rows[index(row), lane + 1] * load(matrices, matrix + lane + 1)
    return even + odd


@inline
def add_products(rows: np.ndarray, out: int, source: int, nodes: int, matrices: np.ndarray, matrix: int) -> None:
    """Four nodes at a time share each row of the matrix that is loaded."""
    for node in range(0, nodes - 3, 4):
        first = second = third = fourth = filled(0.0)
        for lane in range(LANES):
            weights, row = load(matrices, matrix + lane), source + node
            first, second = first + rows[index(row), lane] * weights, second + rows[index(row + 1), lane] * weights
            third, fourth = third + rows[index(row + 2), lane] * weights, fourth + rows[index(row + 3), lane] * weights
        add_to(rows, out + node, first)
        add_to(rows, out + node + 1, second)
        add_to(rows, out + node + 2, third)
        add_to(rows, out + node + 3, fourth)
    for node in range(nodes - nodes % 4, nodes):
        add_to(rows, out + node, product(rows, source + node, matrices, matrix))


@inline
def swept_node(circuit: Circuit, op: Any, sweep: int, turn: int) -> int:
    """Sweeps go up and down an order in which neighbours are close, so that few are needed."""
    return circuit.starts[index(op.edges + op.nodes + 1 + (turn if sweep & 1 else op.nodes - 1 - turn))]


@inline
def magnitude(row: Any) -> Any:
    return if_greater(row, 0.0, row, 0.0 - row)


@inline
def edge_range(circuit: Circuit, op: Any, node: int) -> range:
    return range(circuit.starts[index(op.edges + node)], circuit.starts[index(op.edges + node + 1)])


@inline
def neighbour(circuit: Circuit, edge: int) -> int:
    """-1 while the edge is not there."""
    entry = circuit.edges[index(edge)]
    return whole(entry.node) if circuit.values[entry.guard] != 0 else -1


@inline
def best_neighbour(circuit: Circuit, op: Any, node: int) -> Any:
    """The highest of the neighbours' rows in the block that the operation writes."""
    best = filled(-FAR)
    for edge in edge_range(circuit, op, node):
        other = neighbour(circuit, edge)
        if other >= 0:
            row = load(circuit.rows, op.out + other)
            best = if_greater(row, best, row, best)
    return best


@inline
def _read(circuit: Circuit, op: Any) -> None:
    bound = np.float64(op.number)
    for number in range(op.source, op.other):
        cell = circuit.cells[index(number)]
        value = circuit.values[cell.source] * cell.scale
        circuit.flat[cell.out] = 0.0 if np.isnan(value) else min(max(value, -bound), bound)


@inline
def _pick(circuit: Circuit, op: Any) -> None:
    for number in range(op.source, op.other):
        out, source = circuit.cells[index(number)].out, circuit.cells[index(number)].source
        for offset in range(0, op.nodes * LANES, LANES):
            circuit.flat[index(out + offset)] = circuit.flat[index(source + offset)]


@inline
def _aggregate(circuit: Circuit, op: Any) -> None:
    rows = circuit.rows
    for node in range(op.nodes):
        highest, lowest, summed, degree = filled(op.number), filled(1.0), filled(0.0), np.float32(0)
        for edge in edge_range(circuit, op, node):
            other = neighbour(circuit, edge)
            if other >= 0:
                row = load(rows, op.source + other)
                highest, lowest = if_greater(row, highest, row, highest), if_greater(lowest, row, row, lowest)
                summed, degree = summed + row, degree + np.float32(1)
        if op.kind == POOL:
            add_to(rows, op.out + node, summed * (np.float32(1) / max(degree, op.number)))
        else:
            store(rows, op.out + node, highest)
        if op.kind == QUANTIFY:
            store(rows, op.out + op.nodes + node, lowest)
            count = if_greater(summed, op.other, op.other, summed)
            store(rows, op.out + 2 * op.nodes + node, 2.0 * count / (3.0 + magnitude(count)))
            store(rows, op.out + 3 * op.nodes + node, summed / max(degree, np.float32(1)))


@inline
def _find_paths(circuit: Circuit, op: Any) -> None:
    """Bellman and Ford's relaxation in every lane at once."""
    rows = circuit.rows
    for node in range(op.nodes):
        store(rows, op.out + node, _gain(rows, op, node))
    for sweep in range(op.nodes):
        improved = False
        for turn in range(op.nodes):
            node = swept_node(circuit, op, sweep, turn)
            offer, known = best_neighbour(circuit, op, node) - _cost(rows, op, node), load(rows, op.out + node)
            improved |= any_greater(offer, known)
            store(rows, op.out + node, if_greater(offer, known, offer, known))
        if not improved:
            break


@inline
def _gain(rows: np.ndarray, op: Any, node: int) -> Any:
    """What a path earns by ending at the node."""
    row = filled(rows[index(op.source + node), index(op.number)]) if op.kind == DETOUR else load(rows, op.source + node)
    return row if op.kind == PATHS else if_greater(row, 0.5, 0.0, -FAR)


@inline
def _cost(rows: np.ndarray, op: Any, node: int) -> Any:
    """What a path pays to go on from the node."""
    if op.kind == DISTANCE:
        return filled(1.0)
    row = load(rows, op.other + node)
    return if_greater(row, 0.5, 1.0, FAR) if op.kind == DETOUR else magnitude(row) + _LEAST_COST


@inline
def _transform(circuit: Circuit, op: Any) -> None:
    rows = circuit.rows
    for node in range(op.nodes):
        row = load(rows, op.source + node)
        if op.kind == RECTIFY:
            row = if_greater(row, 0.0, row, 0.0)
        elif op.kind == SLACK:
            row = 1.0 + row / circuit.values[circuit.time_left]
            row = if_greater(row, -1.0, row, -1.0)
        else:
            row = row - load(rows, op.other)
            row = row / (1.0 + magnitude(row))
        store(rows, op.out + node, row)
