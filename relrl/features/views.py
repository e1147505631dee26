"""The tables through which an approximation sees one task. Logic runs here, once; the kernel reads the result."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.features import evaluation
from relrl.features.lattice import Lattice
from relrl.features.patterns import Template
from relrl.features.places import Places
from relrl.logic.substitutions import Substitution
from relrl.reasoning.contexts import Context
from relrl.simulation.derivation import Derivation


class Part(NamedTuple):
    """A ground action atom, or the no-op: the numbers of its group and its template, and its parameters' objects."""

    group: int
    template: int
    objects: tuple[str, ...] = ()


class Grounding(NamedTuple):
    """How free variables get objects: the contexts, the substitutions of all states, and the choice among them."""

    contexts: Sequence[Context] = ()
    rows: Sequence[Substitution] = (Substitution({}, ()),)
    selection: int = evaluation.ANY


def build_view(
    derivation: Derivation, lattice: Lattice, templates: Sequence[Template], parts: Sequence[Part], grounding: Grounding
) -> evaluation.View:
    places = Places(derivation, (x for template in templates for x in template.patterns), grounding.contexts)
    rows, table = _substitution_table(places, grounding)
    splits = np.array([template.splits for template in templates], np.int64)
    entries = len(parts) * splits[:, 1].max() + len(templates) * len(rows) * splits.max()
    limits.FEATURE_TABLE.check(entries, f"With {len(parts):,} actions and {len(rows):,} substitutions, the task")
    return evaluation.View(
        places.truth(),
        table,
        np.array([(part.group, part.template, 0, 0.0) for part in parts], evaluation.PART),
        _part_offsets(places, templates, parts, splits[:, 1].max()),
        _free_offsets(places, templates, rows, splits.max()),
        splits,
        np.zeros((len(templates), len(rows), lattice.words), np.int64),
        np.zeros(len(templates), np.int64),
        np.zeros((len(rows) + 1, lattice.words), np.int64),
        np.zeros(len(lattice.packed.features), np.int64),
        np.zeros(3, np.int64),
        lattice.new_covers(),
        grounding.selection,
    )


def _substitution_table(places: Places, grounding: Grounding) -> tuple[list[Substitution], evaluation.Substitutions]:
    sizes = [len(context.anchors) for context in grounding.contexts]

    def guard_number(row: Substitution) -> int:
        number = 0
        for size, guard in zip(sizes, row.guards, strict=True):
            number = number * (size + 1) + guard
        return number

    ordered, guards = sorted(grounding.rows, key=guard_number), math.prod(size + 1 for size in sizes)
    anchors = [
        (slot, anchor.truth)
        for context, slots in zip(grounding.contexts, places.anchor_slots, strict=True)
        for anchor, slot in zip(context.anchors, slots, strict=True)
    ]
    return ordered, evaluation.Substitutions(
        np.array(anchors, evaluation.ANCHOR),
        np.cumsum([0, *sizes], dtype=np.int64),
        np.searchsorted([guard_number(row) for row in ordered], np.arange(guards + 1)),
        np.zeros(2 * guards, np.int64),
        np.zeros(len(ordered), np.int64),
    )


def _part_offsets(places: Places, templates: Sequence[Template], parts: Sequence[Part], width: int) -> np.ndarray:
    offsets = np.zeros((len(parts), width), np.int64)
    for number, template in enumerate(templates):
        own = [place for place, part in enumerate(parts) if part.template == number]
        bindings = {
            parameter.name: places.numbers(parts[place].objects[column] for place in own)
            for column, parameter in enumerate(template.parameters)
        }
        for column, pattern in enumerate(template.patterns[: template.splits[1]]):
            offsets[own, column] = places.offsets(pattern, bindings, with_base=True)
    return offsets


def _free_offsets(
    places: Places, templates: Sequence[Template], rows: Sequence[Substitution], width: int
) -> np.ndarray:
    offsets = np.zeros((len(templates), len(rows), width), np.int64)
    variables = {x for template in templates for pattern in template.patterns for x in pattern.arguments if x[0] == "!"}
    bindings = {name: places.numbers(row.objects.get(name[1:]) for row in rows) for name in variables}
    for table, template in zip(offsets, templates, strict=True):
        for column, pattern in enumerate(template.patterns):
            table[:, column] = places.offsets(pattern, bindings, with_base=not pattern.is_bound)
    return offsets
