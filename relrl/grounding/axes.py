"""The axes of a table: what it reads from the frame, and the instructions that turn that into an index."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.literals import tallies, word_tests


class Axis(NamedTuple):
    """Either how many `literals` hold, each a bit address and a sign, or the number of the object in a `word`."""

    size: int
    literals: tuple[tuple[int, bool], ...] = ()
    word: int = 0
    first: int = 0

    @classmethod
    def counting(cls, literals: Collection[tuple[int, bool]]) -> Axis:
        return cls(len(literals) + 1, tuple(sorted(literals)))


def entries(axes: Iterable[Axis]) -> int:
    return math.prod([axis.size for axis in axes])


def bit_by_bit(axes: Iterable[Axis]) -> set[Axis]:
    """Axes that tell as much, with one for each bit. That takes more entries, but one row reads a word's bits."""
    bits = {Axis(2, ((address, True),)) for axis in axes for address, _ in axis.literals}
    return bits.union(axis for axis in axes if axis.word)


def coordinates(axes: Sequence[Axis]) -> dict[Axis, np.ndarray]:
    """The place on each axis of every entry. The first axis runs fastest."""
    return dict(zip(axes, _grid(tuple(axis.size for axis in axes)), strict=True))


@cache
def _grid(shape: tuple[int, ...]) -> list[np.ndarray]:
    return list(np.indices(shape[::-1], dtype=float).reshape(len(shape), -1)[::-1])


def rows(axes: Sequence[Axis]) -> Iterator[tuple[int, int, int, int, int, int]]:
    """The instructions that find an entry. The axes are sorted, so single bits come first, in ascending order."""
    bits = [axis.literals[0] for axis in axes if len(axis.literals) == 1]
    stride = 1
    for word, mask, _ in word_tests(bits):
        yield ops.BITS_ROW, word, stride, 0, mask, 0
        stride <<= (mask % 2**64).bit_count()
    for axis in axes[len(bits) :]:
        if axis.word:
            yield ops.OBJECT_ROW, axis.word, stride, 0, 0, axis.first
        for word, mask, want in tallies(axis.literals):
            yield ops.COUNT_ROW, word, stride, 0, mask, mask ^ want
        stride *= axis.size


def in_order(axes: Iterable[Axis]) -> tuple[Axis, ...]:
    return tuple(sorted(axes, key=lambda axis: (len(axis.literals) != 1, axis)))
