"""Where each of a policy's weights lies in one table, by name. The names do not depend on the instance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from relrl.simulation.lanes import LANES, new_table


class Directory:
    """An entry is one row, or a square matrix that starts at a multiple of `LANES`."""

    def __init__(self) -> None:
        self.entries: dict[str, slice] = {}
        self._starts: dict[str, tuple[float, np.ndarray]] = {}
        self._spare = range(0)
        self.rows = 0

    def matrix(self, name: str, spread: float = 0.1, identity: bool = False) -> int:
        """`spread` is the standard deviation that its weights start with."""
        if name not in self.entries:
            self.entries[name] = slice(self.rows, self.rows + LANES)
            self._starts[name] = spread, identity * np.eye(LANES)
            self.rows += LANES
        return self.entries[name].start

    def vector(self, name: str, spread: float = 0.1, lead: Sequence[float] = ()) -> int:
        """`lead` is where its first lanes start from."""
        if name not in self.entries:
            if not self._spare:
                self._spare, self.rows = range(self.rows, self.rows + LANES), self.rows + LANES
            self.entries[name] = slice(self._spare[0], self._spare[0] + 1)
            self._starts[name] = spread, np.pad(np.array(lead, float), (0, LANES - len(lead)))
            self._spare = self._spare[1:]
        return self.entries[name].start

    def fresh(self, random: np.random.Generator) -> np.ndarray:
        table = new_table(self.rows)
        for name, (spread, mean) in self._starts.items():
            block = table[self.entries[name]]
            block[:] = random.normal(mean, spread, block.shape)
        return table

    def named(self, table: np.ndarray) -> dict[str, np.ndarray]:
        return {name: table[rows] for name, rows in self.entries.items()}

    def table(self, named: Mapping[str, np.ndarray]) -> np.ndarray:
        table = new_table(self.rows)
        for name, rows in self.entries.items():
            table[rows] = named[name]
        return table


def stacked(tables: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    stack = new_table(len(tables) * len(tables[0])).reshape(len(tables), -1, LANES)
    stack[:] = tables
    return stack


def transposed(table: np.ndarray) -> np.ndarray:
    """Each matrix is transposed where it lies."""
    return stacked(table.reshape(-1, LANES, LANES).transpose(0, 2, 1)).reshape(table.shape)
