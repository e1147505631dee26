"""iFDD+ (Geramifard, Dann and How 2013) on packed arrays: which features are active, and which to add.

A feature is a set of literals, kept as a bit mask, and belongs to one group: an action schema, or a ground action.
"""

from typing import NamedTuple

import numpy as np

from relrl.simulation.jit import entry, inline, kernel, lowest_bit, popcount
from relrl.simulation.randomness import mix

NONE = -1
FEATURES, CANDIDATES, CROWDED = range(3)
"""The entries of `counts`. With more candidates than `CROWDED`, a loop should return for the table to be grown."""

FEATURE = np.dtype(
    [
        ("weight", "f8"),
        ("key", "i8"),  # the sum of its literals' keys, by which a conjunction is found however it is put together
        ("size", "i4"),
        ("group", "i4"),
        ("first_parent", "i4"),
        ("second_parent", "i4"),
        ("child", "i4"),  # the newest feature that has this one as its first parent
        ("sibling", "i4"),  # the next newest with the same first parent
        ("earlier", "i8"),  # the conjunction that joined the group before this one
    ]
)
GROUP = np.dtype([("base", "i4"), ("newest", "i4")])
"""Literal n of a group is feature `base + n`."""
CANDIDATE = np.dtype([("key", "i8"), ("error", "f8"), ("visits", "i8")])
"""An open-addressed table. `visits` is 0 in an empty slot, and `ADDED` once the candidate is a feature."""
ADDED = -1
COVER = np.dtype([("key", "i8"), ("newest", "i4"), ("length", "i4")])

_POSITIVE_LITERALS = 0x5555555555555555
_LONGEST_RECHECK = 48


class Packed(NamedTuple):
    features: np.ndarray
    masks: np.ndarray
    groups: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray


class Covers(NamedTuple):
    """The active features of recently seen sets of literals, by hash. `true` is scratch."""

    entries: np.ndarray
    members: np.ndarray
    true: np.ndarray


@inline
def _is_true(packed: Packed, feature: int, situations: np.ndarray, first: int, stop: int) -> bool:
    """Whether any of the situations, each a mask of true literals, holds all of the feature's."""
    for situation in range(first, stop):
        missing = 0
        for word in range(situations.shape[1]):
            missing |= packed.masks[feature, word] & ~situations[situation, word]
        if not missing:
            return True
    return False


@inline
def cover(packed: Packed, covers: Covers, group: int, situations: np.ndarray, first: int, stop: int) -> int:
    """The slot of `covers` that holds a group's active features in some situations."""
    key = 0
    for situation in range(first, stop):
        part = group + 1
        for word in range(situations.shape[1]):
            part = mix(part) + situations[situation, word]
        key += mix(part)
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
        if feature == entry.newest or _is_true(packed, feature, situations, first, stop):
            break
        feature = packed.features[feature].earlier
    if entry.key != key or feature != entry.newest:
        count = _true_features(packed, covers.true, group, situations, first, stop)
        entry.length = _greedy_cover(packed, covers, slot, count)
    entry.key, entry.newest = key, packed.groups[group].newest


@inline
def _true_features(packed: Packed, true: np.ndarray, group: int, situations: np.ndarray, first: int, stop: int) -> int:
    """Walks down the lattice from the true literals, so it meets only the children of true features."""
    count = 0
    for word in range(situations.shape[1]):
        literals = 0
        for situation in range(first, stop):
            literals |= situations[situation, word]
        while literals:
            true[count] = packed.groups[group].base + word * 64 + lowest_bit(literals)
            count, literals = count + 1, literals & (literals - 1)
    visited = 0
    while visited < count:
        child = packed.features[true[visited]].child
        while child != NONE:
            true[count] = child
            count += _is_true(packed, child, situations, first, stop)
            child = packed.features[child].sibling
        visited += 1
    return count


@inline
def _greedy_cover(packed: Packed, covers: Covers, slot: int, count: int) -> int:
    """Takes the largest true feature, the oldest among equals, drops those that overlap it, and repeats."""
    true, length = covers.true, 0
    while count:
        best, rank = 0, 0
        for place in range(count):
            candidate = (np.int64(packed.features[true[place]].size) << 32) - true[place]
            if candidate > rank:
                best, rank = true[place], candidate
        if packed.features[best].size == 1:  # Only single literals are left, and those cannot overlap.
            for place in range(count):
                covers.members[slot, length + place] = true[place]
            return length + count
        covers.members[slot, length] = best
        length, kept = length + 1, 0
        for place in range(count):
            true[kept] = true[place]
            kept += not _overlap(packed, best, true[place])
        count = kept
    return length


@inline
def _overlap(packed: Packed, one: int, other: int) -> bool:
    shared = 0
    for word in range(packed.masks.shape[1]):
        shared |= packed.masks[one, word] & packed.masks[other, word]
    return shared != 0


@inline
def relevance(error: float, visits: int) -> float:
    """Equation 5 of Ng and Petrick (2021)."""
    return abs(error) / np.sqrt(visits)


@kernel
def discover(packed: Packed, active: np.ndarray, count: int, error: float, threshold: float) -> None:
    """Credits the TD error to the conjunction of each pair of active features, and adds those that become relevant."""
    for second in range(count):
        for first in range(second):
            if packed.counts[FEATURES] == len(packed.features):
                return
            key = _conjunction_key(packed, active[first], active[second])
            slot = _candidate_slot(packed, key) if key else NONE
            if slot != NONE and packed.candidates[slot].visits != ADDED:
                candidate = packed.candidates[slot]
                candidate.error += error
                candidate.visits += 1
                if relevance(candidate.error, candidate.visits) > threshold:
                    candidate.visits = ADDED
                    _add_conjunction(packed, active[first], active[second], key)


@inline
def _conjunction_key(packed: Packed, one: int, other: int) -> int:
    """0 if the conjunction is contradictory. Features that are active under different substitutions can be."""
    key, base = packed.features[one].key + packed.features[other].key, packed.groups[packed.features[one].group].base
    for word in range(packed.masks.shape[1]):
        union = packed.masks[one, word] | packed.masks[other, word]
        if union & union >> 1 & _POSITIVE_LITERALS:
            return 0
        shared = packed.masks[one, word] & packed.masks[other, word]
        while shared:
            key -= packed.features[base + word * 64 + lowest_bit(shared)].key
            shared &= shared - 1
    return key


@inline
def _candidate_slot(packed: Packed, key: int) -> int:
    """The candidate's slot, which is claimed if it is new. NONE if the table is too full for that."""
    candidates = packed.candidates
    slot = key & (len(candidates) - 1)
    while candidates[slot].visits and candidates[slot].key != key:
        slot = (slot + 1) & (len(candidates) - 1)
    if not candidates[slot].visits:
        if packed.counts[CANDIDATES] * 4 >= len(candidates) * 3:
            return NONE
        candidates[slot].key = key
        packed.counts[CANDIDATES] += 1
    return slot


@inline
def _add_conjunction(packed: Packed, one: int, other: int, key: int) -> None:
    """The new feature takes its parents' place in the cover, so it starts with the sum of their weights."""
    number = packed.counts[FEATURES]
    packed.counts[FEATURES] += 1
    # The larger parent is true less often, so the walk down the lattice meets the child less often under it.
    larger, smaller = (one, other) if packed.features[one].size >= packed.features[other].size else (other, one)
    feature, parent = packed.features[number], packed.features[larger]
    feature.weight, feature.key, feature.size = parent.weight + packed.features[smaller].weight, key, 0
    for word in range(packed.masks.shape[1]):
        packed.masks[number, word] = packed.masks[one, word] | packed.masks[other, word]
        feature.size += popcount(packed.masks[number, word])
    feature.group, feature.first_parent, feature.second_parent = parent.group, larger, smaller
    feature.child, feature.sibling, parent.child = NONE, parent.child, number
    feature.earlier, packed.groups[parent.group].newest = packed.groups[parent.group].newest, number


@entry
def rehash(old: np.ndarray, packed: Packed) -> None:
    """Moves candidates into the larger, empty table of `packed`."""
    packed.counts[CANDIDATES] = 0
    for slot in range(len(old)):
        if old[slot].visits:
            moved = packed.candidates[_candidate_slot(packed, old[slot].key)]
            moved.error, moved.visits = old[slot].error, old[slot].visits
