"""iFDD+ (Geramifard, Dann and How 2013): which conjunctions of active features to add."""

import numpy as np

from relrl.features.covers import rank_of
from relrl.features.packed import ADDED, CANDIDATES, FEATURES, NONE, UPDATES, WATCHERS, Packed
from relrl.simulation.bits import lowest_bit, popcount
from relrl.simulation.jit import entry, inline, kernel

MOST_PAIRS = 4_096
"""Past this many pairs of active features, the pairs take turns, so that a step's cost stops growing."""

_POSITIVE_LITERALS = 0x5555555555555555


@inline
def relevance(error: float, visits: int) -> float:
    """Equation 5 of Ng and Petrick (2021)."""
    return abs(error) / np.sqrt(visits)


@kernel
def discover(packed: Packed, active: np.ndarray, count: int, error: float, threshold: float) -> None:
    """Credits the TD error to the conjunction of each pair of active features, and adds those that become relevant."""
    stride = 1 + count * (count - 1) // 2 // MOST_PAIRS
    packed.counts[UPDATES] += 1
    for second in range(count):
        for first in range((packed.counts[UPDATES] + second) % stride if stride > 1 else 0, second, stride):
            if packed.counts[FEATURES] == len(packed.features):
                return
            slot = _candidate_of(packed, active[first], active[second])
            if slot != NONE and packed.candidates[slot].visits != ADDED:
                candidate = packed.candidates[slot]
                candidate.error += error
                candidate.visits += 1
                if relevance(candidate.error, candidate.visits) > threshold:
                    candidate.visits = ADDED
                    _add_conjunction(packed, active[first], active[second], candidate.key)


@inline
def _candidate_of(packed: Packed, first: int, second: int) -> int:
    """The slot of two features' conjunction, or NONE."""
    key = _conjunction_key(packed, first, second)
    slot = _candidate_slot(packed, key) if key else NONE
    if slot != NONE and not packed.candidates[slot].visits:
        packed.candidates[slot].first_parent, packed.candidates[slot].second_parent = first, second
    return slot


@inline
def _conjunction_key(packed: Packed, first: int, second: int) -> int:
    """0 if the conjunction is contradictory. Features that are active under different substitutions can be."""
    one, other = packed.features[first], packed.features[second]
    key = one.key + other.key
    for word in range(packed.masks.shape[1]):
        union = packed.masks[one.mask, word] | packed.masks[other.mask, word]
        if union & union >> 1 & _POSITIVE_LITERALS:
            return 0
        shared = packed.masks[one.mask, word] & packed.masks[other.mask, word]
        while shared:
            key -= packed.features[packed.groups[one.group].base + word * 64 + lowest_bit(shared)].key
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


@kernel
def _add_conjunction(packed: Packed, first: int, second: int, key: int) -> None:
    """The new feature takes its parents' place in the cover, so it starts with the sum of their weights."""
    number, one, other = packed.counts[FEATURES], packed.features[first], packed.features[second]
    packed.counts[FEATURES] += 1
    feature, group, signature = packed.features[number], packed.groups[one.group], 0
    feature.weight, feature.key, feature.size = one.weight + other.weight, key, 0
    feature.group, feature.first_parent, feature.second_parent = one.group, first, second
    feature.mask = len(packed.masks) - len(packed.features) + number
    feature.earlier, group.newest = group.newest, number
    for word in range(packed.masks.shape[1]):
        union = packed.masks[one.mask, word] | packed.masks[other.mask, word]
        packed.masks[feature.mask, word], signature = union, signature | union
        feature.size += popcount(union)
    _file(packed, _rarest_literal(packed, feature.mask, group.base), signature, rank_of(number, feature.size))


@inline
def _rarest_literal(packed: Packed, row: int, base: int) -> int:
    """The literal of a new mask that the fewest conjunctions hold, and so is likely to be true least often."""
    rarest = NONE
    for word in range(packed.masks.shape[1]):
        literals = packed.masks[row, word]
        while literals:
            literal, literals = base + word * 64 + lowest_bit(literals), literals & (literals - 1)
            packed.literals[literal].uses += 1
            if rarest == NONE or packed.literals[literal].uses < packed.literals[rarest].uses:
                rarest = literal
    return rarest


@inline
def _file(packed: Packed, number: int, signature: int, rank: int) -> None:
    """A stretch is full when its length is a power of two, and then moves to one twice as long."""
    literal, watchers = packed.literals[number], packed.watchers
    if not literal.length & (literal.length - 1):
        for place in range(literal.length):
            watchers[packed.counts[WATCHERS] + place] = watchers[literal.start + place]
        literal.start = packed.counts[WATCHERS]
        packed.counts[WATCHERS] += max(1, 2 * literal.length)
    place = literal.start + literal.length
    while place > literal.start and watchers[place - 1].rank < rank:
        watchers[place], place = watchers[place - 1], place - 1
    watchers[place].signature, watchers[place].rank = signature, rank
    literal.length += 1


@entry
def rehash(old: np.ndarray, packed: Packed) -> None:
    """Moves candidates into the larger, empty table of `packed`."""
    packed.counts[CANDIDATES] = 0
    for slot in range(len(old)):
        if old[slot].visits:
            packed.candidates[_candidate_slot(packed, old[slot].key)] = old[slot]


@entry
def replay(records: np.ndarray, packed: Packed) -> bool:
    """Enters candidates by their parents, and adds those marked so. False if one could not have been discovered."""
    for number in range(len(records)):
        first, second = records[number].first_parent, records[number].second_parent
        if min(first, second) < 0 or max(first, second) >= packed.counts[FEATURES] or first == second:
            return False
        if packed.features[first].group != packed.features[second].group:
            return False
        slot = _candidate_of(packed, first, second)
        if slot == NONE or packed.candidates[slot].visits:
            return False
        candidate = packed.candidates[slot]
        candidate.error, candidate.visits = records[number].error, records[number].visits
        if candidate.visits == ADDED:
            _add_conjunction(packed, first, second, candidate.key)
    return True
