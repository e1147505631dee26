"""The features that are active for an action in a state, under the substitutions that its contexts allow."""

from typing import NamedTuple

import numpy as np

from relrl.features.covers import Covers, cover
from relrl.features.packed import Packed
from relrl.simulation.jit import inline, kernel
from relrl.simulation.machine import Machine
from relrl.simulation.truth import Truth, is_true, update

SPECIFIC, OPTIMISTIC, ANY = range(3)
"""How substitutions are selected: by Equation 11, by Equation 10, or not at all."""

VISIT, ROWS, MARK = range(3)
"""The entries of `clock`: the number of the state in view, its count of substitutions, and the last mark used."""

ANCHOR = np.dtype([("slot", "i8"), ("truth", "i8")])
PART = np.dtype([("group", "i4"), ("template", "i4"), ("visit", "i8"), ("value", "f8")])


class Substitutions(NamedTuple):
    """clingo's table. Its rows are sorted by their guards: one anchor of each context, or past the last for none."""

    anchors: np.ndarray
    anchor_starts: np.ndarray
    row_starts: np.ndarray
    guards: np.ndarray
    rows: np.ndarray
    """Those that hold in the state in view."""


class View(NamedTuple):
    """A task as one approximation sees it.

    A part is a ground action atom, or the no-op. The atom that a pattern stands for is at the place
    `part_offsets[part, pattern] + free_offsets[template, row, pattern]`.
    """

    truth: Truth
    substitutions: Substitutions
    parts: np.ndarray
    part_offsets: np.ndarray
    free_offsets: np.ndarray
    splits: np.ndarray
    shared: np.ndarray
    """By template and substitution, the literals that no action decides."""
    shared_visits: np.ndarray
    situations: np.ndarray
    marks: np.ndarray
    clock: np.ndarray
    covers: Covers
    selection: int


@inline
def look(view: View, machine: Machine) -> None:
    """Takes in the state of a frame."""
    update(view.truth, machine.words, machine.values)
    view.clock[ROWS] = _select_rows(view.substitutions, view.truth.atoms)
    view.clock[VISIT] += 1


@inline
def _counts(anchors: np.ndarray, anchor: int, atoms: np.ndarray) -> bool:
    return atoms[anchors[anchor].slot] == anchors[anchor].truth


@kernel
def _select_rows(table: Substitutions, atoms: np.ndarray) -> int:
    """Combines the anchors that count, context by context, and gathers the rows that they guard."""
    guards, count = table.guards, 1
    guards[0] = 0
    for context in range(len(table.anchor_starts) - 1):
        first, size = table.anchor_starts[context], table.anchor_starts[context + 1] - table.anchor_starts[context]
        extended = count
        for choice in range(size + 1):
            if _counts(table.anchors, first + choice, atoms) if choice < size else extended == count:
                for place in range(count):
                    guards[extended + place] = guards[place] * (size + 1) + choice
                extended += count
        for place in range(count, extended):
            guards[place - count] = guards[place]
        count = extended - count
    rows = 0
    for place in range(count):
        for row in range(table.row_starts[guards[place]], table.row_starts[guards[place] + 1]):
            table.rows[rows] = row
            rows += 1
    return rows


@inline
def _add_literal(situations: np.ndarray, row: int, pattern: int, truth: Truth, place: int) -> None:
    literal = 2 * pattern + 1 - is_true(truth.atoms, truth.far_places, place)
    situations[row, literal >> 6] |= 1 << (literal & 63)


@inline
def _share(view: View, template: int) -> None:
    shared = view.shared[template]
    for place in range(view.clock[ROWS]):
        offsets = view.free_offsets[template, view.substitutions.rows[place]]
        for word in range(shared.shape[1]):
            shared[place, word] = 0
        for pattern in range(view.splits[template, 1], view.splits[template, 2]):
            _add_literal(shared, place, pattern, view.truth, offsets[pattern])
    view.shared_visits[template] = view.clock[VISIT]


@inline
def _describe(view: View, part: int) -> None:
    """Fills `situations` with the true literals under each substitution. Its last row holds the action's own."""
    template, situations, truth = view.parts[part].template, view.situations, view.truth
    if view.shared_visits[template] != view.clock[VISIT]:
        _share(view, template)
    own, offsets = len(situations) - 1, view.part_offsets[part]
    for word in range(situations.shape[1]):
        situations[own, word] = 0
    for pattern in range(view.splits[template, 0]):
        _add_literal(situations, own, pattern, truth, offsets[pattern])
    for place in range(view.clock[ROWS]):
        free = view.free_offsets[template, view.substitutions.rows[place]]
        for word in range(situations.shape[1]):
            situations[place, word] = situations[own, word] | view.shared[template, place, word]
        for pattern in range(view.splits[template, 0], view.splits[template, 1]):
            _add_literal(situations, place, pattern, truth, offsets[pattern] + free[pattern])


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
    _describe(view, part)
    group, rows = view.parts[part].group, view.clock[ROWS]
    together = rows if view.selection == ANY else 1
    best, count = -np.inf, 0
    for first in range(0, rows, together):
        slot = cover(packed, view.covers, group, view.situations, first, first + together)
        members, length = view.covers.members[slot], view.covers.entries[slot].length
        merit = _merit(packed, members, length, view.selection)
        if merit > best:
            best, count = merit, 0
            view.clock[MARK] += 1
        for place in range(length if merit == best else 0):
            if view.marks[members[place]] != view.clock[MARK]:
                view.marks[members[place]], active[count] = view.clock[MARK], members[place]
                count += 1
    return count


@inline
def part_value(packed: Packed, view: View, number: int, scratch: np.ndarray) -> float:
    """The sum of the weights of a part's active features."""
    part = view.parts[number]
    if part.visit != view.clock[VISIT]:
        part.visit, part.value = view.clock[VISIT], 0.0
        for member in range(active_features(packed, view, number, scratch)):
            part.value += packed.features[scratch[member]].weight
    return part.value
