"""A program while it is being written: its instructions, constants, tables and scratch words."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.axes import rows
from relrl.grounding.tabulation import Table

Jumps = list[list[int]]
"""Jump instructions that wait for their target."""
_TARGET = 3


class Listing:
    def __init__(self, frame_size: int) -> None:
        self._frame_size = frame_size
        self._code: list[list[int]] = []
        self._constants: dict[tuple[float, ...], int] = {}
        self._presets: dict[int, float] = {}
        self._tables: dict[bytes, int] = {}
        self._table_size = 0

    @property
    def here(self) -> int:
        return len(self._code)

    def code(self, routes: Iterable[Iterable[tuple[int, int]]]) -> ops.Code:
        """The finished code, given the spans of each route."""
        merged, flatten = list(map(_coalesce, routes)), chain.from_iterable
        return ops.Code(
            np.fromiter(map(tuple, self._code), ops.INSTRUCTION, len(self._code)),
            np.frombuffer(b"".join(self._tables), np.float64).copy(),
            np.cumsum([0, *map(len, merged)], dtype=np.int32),
            np.fromiter(flatten(flatten(merged)), np.int32).reshape(-1, 2),
            np.array(list(self._presets), np.int64),
        )

    def frame(self) -> np.ndarray:
        frame = np.zeros(self._frame_size)
        frame[list(self._presets)] = list(self._presets.values())
        return frame.view(np.int64)

    def emit(self, op: int, a: int = 0, b: int = 0, c: int = 0, mask: int = 0, want: int = 0) -> list[int]:
        self._code.append(instruction := [op, a, b, c, mask, want])
        return instruction

    def add(self, target: int, source: int, weight: float = 1.0) -> None:
        self.emit(ops.MULTIPLY_ADD, target, source, self.constant(weight), target)

    def land(self, jumps: Jumps, address: int | None = None) -> None:
        """Points jumps at an address; by default, that of the next instruction."""
        for jump in jumps:
            jump[_TARGET] = len(self._code) if address is None else address

    def allocate(self, count: int = 1) -> int:
        self._frame_size += count
        return self._frame_size - count

    def constant(self, number: float) -> int:
        return self._constants.get((number,)) or self.preset([number])

    def preset(self, numbers: Sequence[float]) -> int:
        """The address of a row of constants."""
        if (row := tuple(numbers)) not in self._constants:
            self._constants[row] = self.allocate(len(row))
            self._presets.update(enumerate(row, self._constants[row]))
        return self._constants[row]

    def look_up(self, op: int, target: int, table: Table, mask: int = 0) -> None:
        """Equal tables are kept once. One of chances comes twice: in whole lots, and then as probabilities."""
        key = table.values.tobytes()
        if op == ops.CHANCE:
            key = np.ceil(table.values.clip(0, 1) * ops.LOTS).astype(np.int64).tobytes() + key
        if key not in self._tables:
            self._tables[key] = self._table_size
            self._table_size += len(key) // 8
        finding = list(map(list, rows(table.axes)))
        self.emit(op, target, len(finding), self._tables[key], mask, len(table.values))
        self._code += finding

    def fix(self, address: int, number: float) -> None:
        """Makes an allocated word a constant."""
        self._presets[address] = number


def _coalesce(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in spans:
        if merged and merged[-1][1] == start:
            merged[-1] = merged[-1][0], stop
        elif start < stop:
            merged.append((start, stop))
    return merged
