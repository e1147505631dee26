"""Builds a circuit, block by block."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from relrl.concepts import operations as ops
from relrl.concepts.graph import Edges
from relrl.simulation.lanes import LANES, new_table


class Block(NamedTuple):
    """A static block is the same in every state, and is computed once."""

    row: int
    nodes: int
    static: bool = False

    def cell(self, lane: int, node: int = 0) -> int:
        return (self.row + node) * LANES + lane


class Wiring:
    """`static` and `changing` list the operations of the two kinds of block, and are run in that order."""

    def __init__(self) -> None:
        self.rows = 0
        self.static: list[tuple[float, ...]] = []
        self.changing: list[tuple[float, ...]] = []
        self._cells: list[tuple[int, int, float]] = []
        self._starts: list[int] = []
        self._edges: list[tuple[int, int]] = []

    def block(self, nodes: int, static: bool = False) -> Block:
        self.rows += nodes
        return Block(self.rows - nodes, nodes, static)

    def apply(
        self, kind: int, out: Block, source: int, other: int = 0, edges: Edges | None = None, number: float = 0.0
    ) -> Block:
        (self.static if out.static else self.changing).append(
            (kind, out.row, source, other, out.nodes, len(self._starts), number)
        )
        if edges:
            self._starts += (len(self._edges) + np.searchsorted(edges.starts, np.arange(out.nodes + 1))).tolist()
            self._edges += zip(edges.ends.tolist(), edges.guards.tolist(), strict=True)
        if edges and kind in (ops.DISTANCE, ops.DETOUR, ops.PATHS) and out.nodes:
            graph = csr_array((np.ones(len(edges.ends)), (edges.starts, edges.ends)), (out.nodes, out.nodes))
            self._starts += reverse_cuthill_mckee(graph).tolist()
        return out

    def copy(self, kind: int, out: Block, cells: Iterable[tuple[int, int, float]], bound: float = np.inf) -> Block:
        """A READ or a PICK."""
        first = len(self._cells)
        self._cells += cells
        return self.apply(kind, out, first, len(self._cells), number=bound)

    def tables(self) -> tuple[np.ndarray, ...]:
        """What every copy of the circuit shares."""
        return (
            np.array(self.static + self.changing, ops.OPERATION),
            np.array(self._starts, np.int64),
            np.array(self._edges, ops.EDGE),
            np.array(self._cells, ops.CELL),
        )


def new_circuit(tables: tuple[np.ndarray, ...], rows: int, values: np.ndarray, time_left: int) -> ops.Circuit:
    table = new_table(rows)
    return ops.Circuit(*tables, table, table.reshape(-1), values, time_left)  # type: ignore[call-arg,arg-type]
