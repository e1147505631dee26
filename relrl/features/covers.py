"""Which features are active, as in iFDD: the largest true ones that do not overlap.

A situation is a mask of true literals. Each conjunction is filed under one of its literals, so that only those
filed under a literal that is true, and not yet covered, are ever looked at.
"""

from typing import NamedTuple

import numpy as np

from relrl.features.packed import NONE, Packed
from relrl.simulation.bits import lowest_bit
from relrl.simulation.jit import inline, kernel
from relrl.simulation.randomness import mix

COVER = np.dtype([("key", "i8"), ("newest", "i4"), ("length", "i4")])
CURSOR = np.dtype([("literal", "i8"), ("place", "i8"), ("stop", "i8")])

_LONGEST_RECHECK = 32
_FEATURE_BITS = 32


class Covers(NamedTuple):
    """The active features of recently seen situations, by hash. `uncovered` and `cursors` are scratch."""

    entries: np.ndarray
    members: np.ndarray
    uncovered: np.ndarray
    cursors: np.ndarray


@inline
def rank_of(feature: int, size: int) -> int:
    """Larger features rank higher, and then older ones."""
    return (size << _FEATURE_BITS) - feature


@inline
def _ranked(rank: int) -> int:
    return -rank & (1 << _FEATURE_BITS) - 1


@inline
def situation_key(situations: np.ndarray, row: int, salt: int) -> int:
    key = salt
    for word in range(situations.shape[1]):
        key = mix(key + situations[row, word])
    return key


@inline
def cover(packed: Packed, covers: Covers, group: int, situations: np.ndarray, first: int, stop: int) -> int:
    """The slot of `covers` that holds a group's active features, where those of any of some situations are true."""
    key = 0
    for situation in range(first, stop):
        key += situation_key(situations, situation, mix(group + 1))
    slot = key & (len(covers.entries) - 1)
    if covers.entries[slot].key != key or covers.entries[slot].newest != packed.groups[group].newest:
        _refresh(packed, covers, slot, key, group, situations, first, stop)
    return slot


@kernel
def _refresh(
    packed: Packed, covers: Covers, slot: int, key: int, group: int, situations: np.ndarray, first: int, stop: int
) -> None:
    """A remembered cover still stands if none of the features added since is true."""
    entry, feature = covers.entries[slot], packed.groups[group].newest
    for _ in range(_LONGEST_RECHECK if entry.key == key else 0):
        if feature == entry.newest or _within(packed.masks, packed.features[feature].mask, situations, first, stop):
            break
        feature = packed.features[feature].earlier
    if entry.key != key or feature != entry.newest:
        entry.length = _greedy_cover(packed, covers, slot, packed.groups[group].base, situations, first, stop)
    entry.key, entry.newest = key, packed.groups[group].newest


@inline
def _within(masks: np.ndarray, row: int, situations: np.ndarray, first: int, stop: int) -> bool:
    """Whether any of the situations holds all the literals of a mask."""
    for situation in range(first, stop):
        missing = 0
        for word in range(situations.shape[1]):
            missing |= masks[row, word] & ~situations[situation, word]
        if not missing:
            return True
    return False


@inline
def _greedy_cover(
    packed: Packed, covers: Covers, slot: int, base: int, situations: np.ndarray, first: int, stop: int
) -> int:
    """Takes the true conjunction of the highest rank among the uncovered literals, repeats, and then the rest."""
    uncovered, length = covers.uncovered, 0
    for word in range(situations.shape[1]):
        uncovered[0, word] = 0
        for situation in range(first, stop):
            uncovered[0, word] |= situations[situation, word]
    cursors = _open_cursors(packed, covers, base)
    while cursors:
        best, cursors = _best_conjunction(packed, covers, cursors, situations, first, stop)
        if best != NONE:
            covers.members[slot, length], length = best, length + 1
            for word in range(situations.shape[1]):
                uncovered[0, word] &= ~packed.masks[packed.features[best].mask, word]
    for word in range(situations.shape[1]):
        literals = uncovered[0, word]
        while literals:
            covers.members[slot, length] = base + word * 64 + lowest_bit(literals)
            length, literals = length + 1, literals & (literals - 1)
    return length


@inline
def _open_cursors(packed: Packed, covers: Covers, base: int) -> int:
    count = 0
    for word in range(covers.uncovered.shape[1]):
        literals = covers.uncovered[0, word]
        while literals:
            cursor, number = covers.cursors[count], word * 64 + lowest_bit(literals)
            literal = packed.literals[base + number]
            cursor.literal, cursor.place, cursor.stop = number, literal.start, literal.start + literal.length
            count, literals = count + (literal.length > 0), literals & (literals - 1)
    return count


@inline
def _best_conjunction(
    packed: Packed, covers: Covers, count: int, situations: np.ndarray, first: int, stop: int
) -> tuple[int, int]:
    """Also counts the cursors that are left. What one passes over can never fit again, as literals only get covered."""
    uncovered, lacking, best, kept = covers.uncovered, -1, 0, 0
    for word in range(uncovered.shape[1]):
        lacking &= ~uncovered[0, word]
    for number in range(count):
        literal, place, end = covers.cursors[number].literal, covers.cursors[number].place, covers.cursors[number].stop
        if not uncovered[0, literal >> 6] >> (literal & 63) & 1:
            continue
        while place < end and packed.watchers[place].rank > best:
            if not packed.watchers[place].signature & lacking:
                row = packed.features[_ranked(packed.watchers[place].rank)].mask
                if _within(packed.masks, row, uncovered, 0, 1) and _within(packed.masks, row, situations, first, stop):
                    best = packed.watchers[place].rank
                    break
            place += 1
        covers.cursors[kept].literal, covers.cursors[kept].place, covers.cursors[kept].stop = literal, place, end
        kept += place < end
    return _ranked(best) if best else NONE, kept
