"""The substitutions of the state in view: every way to take one row from each factor, as its context allows."""

from typing import NamedTuple

import numpy as np

from relrl.simulation.jit import index, inline, kernel

NOWHERE = -(1 << 61)
"""The offset of an object that is missing or of the wrong type. It makes the atom false."""
GUARD = np.dtype([("slot", "i4"), ("truth", "i4"), ("first", "i4"), ("stop", "i4")])
"""Some rows, which hold while the atom in `slot` has this truth. A factor's last guard holds if no other does."""
FACTOR = np.dtype([("first", "i4"), ("last", "i4"), ("start", "i4"), ("count", "i4")])
"""Its guards, and its stretch of `chosen`."""


class Substitutions(NamedTuple):
    """`offsets` are by template, row and pattern. Row 0 holds the share of a place that no variable decides."""

    factors: np.ndarray
    guards: np.ndarray
    offsets: np.ndarray
    chosen: np.ndarray
    """The rows that hold in the state in view."""
    overflow: int


@kernel
def choose_rows(table: Substitutions, atoms: np.ndarray) -> bool:
    """Tells whether they differ from the last state's."""
    changed = False
    for number in range(len(table.factors)):
        factor = table.factors[number]
        place = np.int64(factor.start)
        for which in range(factor.first, factor.last + 1):
            guard = table.guards[which]
            holds = place == factor.start if which == factor.last else atoms[guard.slot] == guard.truth
            if holds:
                for row in range(guard.first, guard.stop):
                    changed |= table.chosen[place] != row
                    table.chosen[place], place = row, place + 1
        changed |= factor.count != place - factor.start
        factor.count = place - factor.start
    return changed


@inline
def count_substitutions(table: Substitutions) -> float:
    """A real number, since the product may not fit a word."""
    count = 1.0
    for number in range(len(table.factors)):
        count *= table.factors[number].count
    return count


@kernel
def expand(table: Substitutions, template: int, first: int, stop: int, sums: np.ndarray) -> None:
    """Adds up the offsets of some of a template's patterns, for each substitution. The last factor varies fastest."""
    offsets, count = table.offsets[template], 1
    for pattern in range(first, stop):
        sums[0, pattern] = offsets[0, pattern]
    for number in range(len(table.factors)):
        factor = table.factors[number]
        # Going backwards, a sum is overwritten only once all that extend it are made.
        for earlier in range(count - 1, -1, -1):
            for choice in range(factor.count - 1, -1, -1):
                row, extended = table.chosen[factor.start + choice], earlier * factor.count + choice
                for pattern in range(index(first), index(stop)):
                    sums[extended, pattern] = max(sums[earlier, pattern] + offsets[row, pattern], NOWHERE)
        count *= factor.count
