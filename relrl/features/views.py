"""The tables through which an approximation sees one task. Logic runs here, once; the kernel reads the result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.features import evaluation
from relrl.features.factors import Grounding
from relrl.features.lattice import Lattice
from relrl.features.patterns import Template
from relrl.features.places import Places
from relrl.features.substitutions import FACTOR, GUARD, Substitutions
from relrl.simulation.derivation import Derivation

_RECENT_SITUATIONS = 1 << 10


class Part(NamedTuple):
    """A ground action atom, or the no-op: the numbers of its group and its template, and its parameters' objects."""

    group: int
    template: int
    objects: tuple[str, ...] = ()


def build_view(
    derivation: Derivation, lattice: Lattice, templates: Sequence[Template], parts: Sequence[Part], grounding: Grounding
) -> evaluation.View:
    contexts = [factor.context for factor in grounding.factors if factor.context]
    places = Places(derivation, (x for template in templates for x in template.patterns), contexts)
    splits = np.array([template.splits for template in templates])
    _, bound, patterns = splits.max(axis=0).tolist()
    rows = sum(factor.size for factor in grounding.factors)
    entries = len(parts) * bound + len(templates) * rows * patterns
    limits.FEATURE_TABLE.check(entries, f"With {len(parts):,} actions and {rows:,} bindings of variables, the task")
    # Zeroed pages cost nothing until they are written, and most states have far fewer substitutions than they might.
    capacity = min(grounding.capacity, limits.FEATURE_TABLE.value // (len(templates) * patterns))
    return evaluation.View(
        truth=places.truth(),
        substitutions=_substitutions(places, templates, grounding, patterns),
        parts=np.array([(part.group, part.template, 0, 0.0) for part in parts], evaluation.PART),
        templates=np.array([(*stages, -1) for stages in splits], evaluation.TEMPLATE),
        part_offsets=_part_offsets(places, templates, parts, bound),
        free_offsets=np.zeros((len(templates), capacity, patterns), np.int64),
        shared=np.zeros((len(templates), capacity, lattice.words), np.int64),
        situations=np.zeros((capacity, lattice.words), np.int64),
        recent=np.zeros(_RECENT_SITUATIONS, np.int64),
        marks=np.zeros(len(lattice.packed.features), np.int64),
        clock=np.zeros(1, evaluation.CLOCK),
        covers=lattice.new_covers(),
        selection=grounding.selection,
    )


def _substitutions(places: Places, templates: Sequence[Template], grounding: Grounding, width: int) -> Substitutions:
    factors, guards = list[tuple[int, ...]](), list[tuple[int, ...]]()
    blocks, stop = [_free_offsets(places, templates, [{}], width, with_base=True)], 1
    anchor_slots = iter(places.anchor_slots)
    for context, rows in grounding.factors:
        tests = list(zip(next(anchor_slots), (x.truth for x in context.anchors), strict=True)) if context else []
        factors.append((len(guards), len(guards) + len(tests), stop, 0))
        for test, guarded in zip([*tests, (0, False)], rows, strict=True):
            guards.append((*test, stop, stop + len(guarded)))
            stop += len(guarded)
        blocks.append(_free_offsets(places, templates, [row for x in rows for row in x], width, with_base=False))
    offsets, chosen = np.concatenate(blocks, axis=1), np.zeros(stop, np.int32)
    return Substitutions(np.array(factors, FACTOR), np.array(guards, GUARD), offsets, chosen, grounding.overflow)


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
    places: Places, templates: Sequence[Template], rows: Sequence[dict[str, str]], width: int, with_base: bool
) -> np.ndarray:
    """The share of the variables that the rows bind. The base of a pattern that an action binds is that action's."""
    offsets = np.zeros((len(templates), len(rows), width), np.int64)
    bindings = {f"!{name}": places.numbers(row[name] for row in rows) for name in rows[0]}
    for table, template in zip(offsets, templates, strict=True):
        for column, pattern in enumerate(template.patterns):
            if (with_base and not pattern.is_bound) or not bindings.keys().isdisjoint(pattern.arguments):
                table[:, column] = places.offsets(pattern, bindings, with_base)
    return offsets
