"""Hash tables that number rows of words, and the growth of arrays, which kernels leave to Python."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.simulation.jit import entry, inline
from relrl.simulation.randomness import mix

FIRST_CAPACITY = 1024
_ORDINARY_WIDTH = 8


class Table(NamedTuple):
    """Rows are numbered as they arrive. A slot holds a row's number plus 1, and `size[0]` counts the rows."""

    rows: np.ndarray
    slots: np.ndarray
    size: np.ndarray


def new_table(width: int) -> Table:
    rows = np.zeros((FIRST_CAPACITY, width), np.int64)
    return Table(rows, np.zeros(2 * FIRST_CAPACITY, np.int32), np.zeros(1, np.int64))


def table_of(rows: np.ndarray) -> Table:
    """A table that numbers these rows as they stand."""
    room = with_room(new_table(rows.shape[1]).rows, len(rows))
    room[: len(rows)] = rows
    table = Table(room, np.zeros(2 * len(room), np.int32), np.array([len(rows)], np.int64))
    _rehash(table)
    return table


def with_room(array: np.ndarray, needed: int) -> np.ndarray:
    """The array, doubled with zeros until it has `needed` entries. The zeros take no memory until they are written."""
    if needed <= len(array):
        return array
    larger = np.zeros((len(array) << (int(needed - 1) // len(array)).bit_length(), *array.shape[1:]), array.dtype)
    copy_start(larger, array)
    return larger


def copy_start(target: np.ndarray, start: np.ndarray) -> None:
    """As bytes, since numpy would copy records a field at a time."""
    target[: len(start)].view(np.uint8)[:] = start.view(np.uint8)


def table_with_room(table: Table, more: int) -> Table:
    rows = with_room(table.rows, table.size[0] + more)
    if rows is table.rows:
        return table
    larger = Table(rows, np.zeros(2 * len(rows), np.int32), table.size)
    _rehash(larger)
    return larger


def check_states(count: int, width: int, subject: str) -> None:
    """A state of over 512 bits counts as several, so that the limit bounds memory."""
    limits.STATES.check(count * max(1, width / _ORDINARY_WIDTH), subject)


@inline
def _slot(table: Table, words: np.ndarray, start: int) -> int:
    """The slot that holds the row at `words[start:]`, or else the empty one where it belongs."""
    width, digest = table.rows.shape[1], 0
    for offset in range(width):
        if words[start + offset]:  # A wide state is mostly zeros.
            digest = mix(mix(digest + offset + 1) + words[start + offset])
    slot = digest & len(table.slots) - 1
    while table.slots[slot]:
        difference = 0
        for offset in range(width):
            difference |= table.rows[table.slots[slot] - 1, offset] ^ words[start + offset]
        if not difference:
            break
        slot = slot + 1 & len(table.slots) - 1
    return slot


@entry
def find(table: Table, words: np.ndarray, start: int) -> int:
    """The number of the row at `words[start:]`, or -1."""
    return table.slots[_slot(table, words, start)] - 1


@entry
def intern(table: Table, words: np.ndarray, start: int) -> int:
    """The number of the row at `words[start:]`, which is added if it is new. The table must have room."""
    slot = _slot(table, words, start)
    if not table.slots[slot]:
        for offset in range(table.rows.shape[1]):
            table.rows[table.size[0], offset] = words[start + offset]
        table.size[0] += 1
        table.slots[slot] = table.size[0]
    return table.slots[slot] - 1


@entry
def _rehash(table: Table) -> None:
    for number in range(table.size[0]):
        table.slots[_slot(table, table.rows[number], 0)] = number + 1
