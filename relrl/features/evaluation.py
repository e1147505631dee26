"""The features that are active for an action in a state, under the substitutions that its contexts allow."""

from typing import NamedTuple

import numpy as np

from relrl.features.covers import Covers, cover, situation_key
from relrl.features.packed import Packed
from relrl.features.substitutions import Substitutions, choose_rows, count_substitutions, expand
from relrl.simulation.draws import fail
from relrl.simulation.jit import index, inline, kernel
from relrl.simulation.machine import Machine
from relrl.simulation.randomness import mix
from relrl.simulation.truth import Truth, is_true, update

SPECIFIC, OPTIMISTIC, ANY = range(3)
"""How substitutions are selected: by Equation 11, by Equation 10, or not at all."""

CLOCK = np.dtype([("visit", "i8"), ("changed", "i8"), ("substitutions", "i8"), ("mark", "i8")])
"""The number of the state in view, and of the last that changed the substitutions; their count; the last mark used."""
PART = np.dtype([("group", "i4"), ("template", "i4"), ("visit", "i8"), ("value", "f8")])
TEMPLATE = np.dtype([("own", "i4"), ("bound", "i4"), ("patterns", "i4"), ("visit", "i8")])
"""Where the three stages of its patterns end, and the state for which its `shared` literals stand."""

_PER_WORD = 32
"""How many patterns have their two literals in one word of a mask."""


class View(NamedTuple):
    """A task as one approximation sees it.

    A part is a ground action atom, or the no-op. The atom that a pattern stands for is at the place
    `part_offsets[part, pattern] + free_offsets[template, substitution, pattern]`.
    """

    truth: Truth
    substitutions: Substitutions
    parts: np.ndarray
    templates: np.ndarray
    part_offsets: np.ndarray
    free_offsets: np.ndarray
    shared: np.ndarray
    """By template and substitution, the literals that no action decides."""
    situations: np.ndarray
    recent: np.ndarray
    """Hashes of situations, salted anew for each part."""
    marks: np.ndarray
    clock: np.ndarray
    covers: Covers
    selection: int


@inline
def look(view: View, machine: Machine) -> None:
    """Takes in the state of a frame. If it has too many substitutions, a fault is left there, and it has none."""
    clock = view.clock[0]
    clock.visit += 1
    update(view.truth, machine.words, machine.values)
    if choose_rows(view.substitutions, view.truth.atoms):
        clock.changed = clock.visit
    count = count_substitutions(view.substitutions)
    clock.substitutions = count if count <= view.shared.shape[1] else 0
    if not clock.substitutions:
        fail(machine.words, machine.values, view.substitutions.overflow, count)


@inline
def _literal(truth: Truth, pattern: int, place: int) -> int:
    """The pattern's own bit or its negation's, within their word."""
    return (2 - is_true(truth.atoms, truth.far_places, place)) << 2 * (pattern & (_PER_WORD - 1))


@inline
def _in_word(word: int, first: int, stop: int) -> range:
    """Those of some patterns whose literals are in this word of a mask."""
    return range(index(max(first, word * _PER_WORD)), index(min(stop, (word + 1) * _PER_WORD)))


@inline
def _share(view: View, number: int) -> None:
    template, free, shared = view.templates[number], view.free_offsets[number], view.shared[number]
    if template.visit < view.clock[0].changed:
        expand(view.substitutions, number, template.own, template.patterns, free)
    for word in range(shared.shape[1]):
        for row in range(view.clock[0].substitutions):
            literals = 0
            for pattern in _in_word(word, template.bound, template.patterns):
                literals |= _literal(view.truth, pattern, free[row, pattern])
            shared[row, word] = literals
    template.visit = view.clock[0].visit


@inline
def _describe(view: View, part: int) -> None:
    """Fills `situations` with the true literals under each substitution."""
    number, offsets = view.parts[part].template, view.part_offsets[part]
    template, free, shared = view.templates[number], view.free_offsets[number], view.shared[number]
    if template.visit != view.clock[0].visit:
        _share(view, number)
    for word in range(shared.shape[1]):
        own = 0
        for pattern in _in_word(word, 0, template.own):
            own |= _literal(view.truth, pattern, offsets[pattern])
        for row in range(view.clock[0].substitutions):
            literals = own | shared[row, word]
            for pattern in _in_word(word, template.own, template.bound):
                literals |= _literal(view.truth, pattern, offsets[pattern] + free[row, pattern])
            view.situations[row, word] = literals


@inline
def _drop_repeats(situations: np.ndarray, count: int, recent: np.ndarray, salt: int) -> int:
    """Counts the situations that are left. The table of hashes may forget one, which only costs time."""
    kept = 0
    for row in range(count):
        key = situation_key(situations, row, salt)
        slot = index(key & (len(recent) - 1))
        if recent[slot] != key:
            for word in range(situations.shape[1]):
                situations[index(kept), word] = situations[row, word]
            recent[slot], kept = key, kept + 1
    return kept


@inline
def _merit(packed: Packed, members: np.ndarray, length: int, selection: int) -> float:
    """Equation 10 or 11."""
    merit = 0.0
    for place in range(length):
        feature = packed.features[members[place]]
        merit += feature.weight if selection == OPTIMISTIC else feature.size * feature.size
    return merit


@kernel
def active_features(packed: Packed, view: View, part: int, active: np.ndarray) -> int:
    """Lists the features that are active under any of the best substitutions (Equation 9), and counts them."""
    group, clock = view.parts[part].group, view.clock[0]
    if not clock.substitutions:
        return 0
    _describe(view, part)
    clock.mark += 1
    rows = _drop_repeats(view.situations, clock.substitutions, view.recent, mix(clock.mark))
    together = rows if view.selection == ANY else 1
    best, count = -np.inf, 0
    for first in range(0, rows, together):
        slot = cover(packed, view.covers, group, view.situations, first, first + together)
        members, length = view.covers.members[slot], view.covers.entries[slot].length
        merit = _merit(packed, members, length, view.selection)
        if merit > best:
            best, count = merit, 0
            clock.mark += 1
        for place in range(length if merit == best else 0):
            if view.marks[members[place]] != clock.mark:
                view.marks[members[place]], active[count] = clock.mark, members[place]
                count += 1
    return count


@inline
def part_value(packed: Packed, view: View, number: int, scratch: np.ndarray) -> float:
    """The sum of the weights of a part's active features."""
    part = view.parts[number]
    if part.visit != view.clock[0].visit:
        part.visit, part.value = view.clock[0].visit, 0.0
        for member in range(active_features(packed, view, number, scratch)):
            part.value += packed.features[scratch[member]].weight
    return part.value
