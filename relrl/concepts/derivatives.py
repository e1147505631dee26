"""Backpropagation through a circuit's learning operations. `slopes` has the derivative of each of its rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from relrl.concepts import operations as ops
from relrl.concepts.operations import (
    Circuit,
    add_products,
    best_neighbour,
    edge_range,
    magnitude,
    neighbour,
    swept_node,
)
from relrl.simulation.jit import index, inline, kernel
from relrl.simulation.lanes import LANES, add_to, any_greater, filled, if_greater, load, store


class Tape(NamedTuple):
    """`transposed` has each matrix of the weights transposed. Rows before `first_row` are concepts, and fixed."""

    slopes: np.ndarray
    transposed: np.ndarray
    gradient: np.ndarray
    first_row: int


@kernel
def run_back(circuit: Circuit, first: int, stop: int, tape: Tape) -> None:
    for number in range(stop - 1, first - 1, -1):
        op = circuit.operations[number]
        if op.kind == ops.MIX:
            _mix(circuit.rows, op, tape)
        elif op.kind == ops.POOL:
            _pool(circuit, op, tape.slopes)
        elif op.kind == ops.PEAK:
            _peak(circuit, op, tape.slopes)
        elif op.kind == ops.PATHS:
            _paths(circuit, op, tape.slopes)
        else:
            _transform(circuit.rows, op, tape.slopes)


@inline
def _mix(rows: np.ndarray, op: Any, tape: Tape) -> None:
    for lane in range(0, LANES, 4):  # Four sums at a time keep the multiplier busy.
        first = second = third = fourth = filled(0.0)
        for node in range(op.nodes):
            slope, row = load(tape.slopes, op.out + node), index(op.source + node)
            first, second = first + rows[row, lane] * slope, second + rows[row, lane + 1] * slope
            third, fourth = third + rows[row, lane + 2] * slope, fourth + rows[row, lane + 3] * slope
        add_to(tape.gradient, op.other + lane, first)
        add_to(tape.gradient, op.other + lane + 1, second)
        add_to(tape.gradient, op.other + lane + 2, third)
        add_to(tape.gradient, op.other + lane + 3, fourth)
    if op.source >= tape.first_row:
        add_products(tape.slopes, op.source, op.out, op.nodes, tape.transposed, op.other)


@inline
def _pool(circuit: Circuit, op: Any, slopes: np.ndarray) -> None:
    for node in range(op.nodes):
        degree = 0
        for edge in edge_range(circuit, op, node):
            degree += neighbour(circuit, edge) >= 0
        slope = load(slopes, op.out + node) * (1.0 / max(degree, op.number))
        for edge in edge_range(circuit, op, node):
            other = neighbour(circuit, edge)
            if other >= 0:
                add_to(slopes, op.source + other, slope)


@inline
def _peak(circuit: Circuit, op: Any, slopes: np.ndarray) -> None:
    for node in range(op.nodes):
        _pass_to_best(
            circuit, op, node, op.source, load(circuit.rows, op.out + node), load(slopes, op.out + node), slopes
        )


@inline
def _pass_to_best(circuit: Circuit, op: Any, node: int, block: int, best: Any, slope: Any, slopes: np.ndarray) -> None:
    """In each lane, the first neighbour that reaches the best value takes the slope."""
    for edge in edge_range(circuit, op, node):
        other = neighbour(circuit, edge)
        if other >= 0:
            row = load(circuit.rows, block + other)
            add_to(slopes, block + other, if_greater(best, row, 0.0, slope))
            slope = if_greater(best, row, slope, 0.0)


@inline
def _paths(circuit: Circuit, op: Any, slopes: np.ndarray) -> None:
    """Each slope travels along its best path, leaving its mark on the costs, until it arrives at the gain."""
    rows = circuit.rows
    for sweep in range(op.nodes + 1):
        moved = False
        for turn in range(op.nodes):
            node = swept_node(circuit, op, sweep, turn)
            slope = load(slopes, op.out + node)
            if not any_greater(magnitude(slope), 0.0):
                continue
            value, gain = load(rows, op.out + node), load(rows, op.source + node)
            onwards, moved = if_greater(value, gain, slope, 0.0), True
            store(slopes, op.out + node, filled(0.0))
            add_to(slopes, op.source + node, slope - onwards)
            add_to(slopes, op.other + node, if_greater(load(rows, op.other + node), 0.0, 0.0 - onwards, onwards))
            _pass_to_best(circuit, op, node, op.out, best_neighbour(circuit, op, node), onwards, slopes)
        if not moved:
            break


@inline
def _transform(rows: np.ndarray, op: Any, slopes: np.ndarray) -> None:
    for node in range(op.nodes):
        out, slope = load(rows, op.out + node), load(slopes, op.out + node)
        if op.kind == ops.RECTIFY:  # It works in place.
            store(slopes, op.out + node, if_greater(out, 0.0, slope, 0.0))
        else:
            slope = slope * (1.0 - magnitude(out)) * (1.0 - magnitude(out))
            add_to(slopes, op.source + node, slope)
            add_to(slopes, op.other, 0.0 - slope)
