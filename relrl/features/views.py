"""The tables through which an approximation sees one task. Logic runs here, once; the kernel reads the result."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.features import evaluation
from relrl.features.lattice import Lattice
from relrl.features.patterns import Pattern, Template, values_of
from relrl.grounding.instructions import STATE
from relrl.grounding.layout import Layout
from relrl.logic.substitutions import Anchors, Substitution
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Kind
from relrl.model.expressions import Value
from relrl.reasoning.substitutions import feature_fluents

_NOWHERE = -(1 << 48)
"""The offset of an object that is missing or of the wrong type. It makes the atom false."""


class Part(NamedTuple):
    """A ground action atom: the numbers of its group and its template, and its parameters' objects."""

    group: int
    template: int
    binding: tuple[tuple[str, str], ...]


class Places:
    """Numbers the ground atoms of the feature fluents, so that a place is a sum of one offset for each argument."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._model = layout, layout.model
        self._index = {name: {x: n for n, x in enumerate(objects)} for name, objects in self._model.types.items()}
        self._bases: dict[tuple[str, Value], int] = {}
        self.size = 1
        for fluent in feature_fluents(self._model):
            for value in values_of(self._model, fluent):
                self._bases[fluent.name, value] = self.size
                self.size += layout.count(fluent.types)
            limits.FEATURE_TABLE.check(self.size, f"With '{fluent.name}', the table of atoms", fluent.position)

    def offset(self, pattern: Pattern, binding: Mapping[str, str | None], with_base: bool) -> int:
        """The share of a pattern's place that the bound variables decide."""
        offset = 0
        for argument, name in zip(pattern.arguments, self._model.fluents[pattern.fluent].types, strict=True):
            offset *= len(self._index[name])
            if argument in binding:
                if (index := self._index[name].get(binding[argument] or "")) is None:
                    return _NOWHERE
                offset += index
        return offset + with_base * self._bases.get((pattern.fluent, pattern.value), _NOWHERE)

    def of(self, atom: GroundAtom, value: Value = True) -> int:
        return self.offset(Pattern(*atom, value), {name: name for name in atom.arguments}, True)

    def truth(self) -> evaluation.Truth:
        model, state, atoms = self._model, self._layout.state, np.zeros(self.size, np.uint8)
        for (name, value), base in self._bases.items():
            if (fluent := model.fluents[name]).kind is Kind.STATIC:
                atoms[base : base + self._layout.count(fluent.types)] = fluent.default == value
                for objects, given in model.facts.get(name, {}).items():
                    atoms[self.of(GroundAtom(name, objects), value)] = given == value
        tests = [
            (STATE + word, np.float64(self._layout.encode(value)).view(np.int64), self.of(atom, value))
            for atom, word in state.words.items()
            for value in values_of(model, model.fluents[atom.name])
            if (atom.name, value) in self._bases
        ]
        bit_places = np.array([self.of(atom) for atom in state.booleans], np.int64)
        return evaluation.Truth(
            atoms, bit_places, np.array(tests, evaluation.VALUE_TEST), np.zeros(state.bit_words, np.int64)
        )


def build_view(
    layout: Layout,
    lattice: Lattice,
    templates: Sequence[Template],
    actions: Sequence[Sequence[Part]],
    contexts: Sequence[Anchors],
    rows: Sequence[Substitution],
    selection: int,
) -> evaluation.View:
    """`actions` gives the parts of each of the engine's actions, and `rows` the substitutions of all states."""
    places = Places(layout)
    rows, table = _substitution_table(places, contexts, rows)
    parts = {part: number for number, part in enumerate(dict.fromkeys(part for action in actions for part in action))}
    splits = np.array([template.splits for template in templates], np.int64)
    limits.FEATURE_TABLE.check(len(parts) * splits[:, 1].max() + len(templates) * len(rows) * splits.max(), "The task")
    return evaluation.View(
        places.truth(),
        table,
        np.array([[parts[part] for part in action] for action in actions] or np.zeros((0, 1)), np.int32),
        np.array([(part.group, part.template, 0, 0.0) for part in parts], evaluation.PART),
        _part_offsets(places, templates, list(parts), splits[:, 1].max()),
        _free_offsets(places, templates, rows, splits.max()),
        splits,
        np.zeros((len(templates), len(rows), lattice.words), np.int64),
        np.zeros(len(templates), np.int64),
        np.zeros((len(rows) + 1, lattice.words), np.int64),
        np.zeros(len(lattice.packed.features), np.int64),
        np.zeros(3, np.int64),
        lattice.new_covers(),
        selection,
    )


def _substitution_table(
    places: Places, contexts: Sequence[Anchors], rows: Sequence[Substitution]
) -> tuple[list[Substitution], evaluation.Substitutions]:
    numbers = [{atom: n for n, atom in enumerate([*anchors, None])} for anchors in contexts]

    def guard_number(row: Substitution) -> int:
        number = 0
        for choices, guard in zip(numbers, row.guards, strict=True):
            number = number * len(choices) + choices[guard]
        return number

    ordered, guards = sorted(rows, key=guard_number), math.prod(map(len, numbers))
    anchors = [(places.of(atom), truth) for context in contexts for atom, truth in context.items()]
    return ordered, evaluation.Substitutions(
        np.array(anchors, evaluation.ANCHOR),
        np.cumsum([0, *map(len, contexts)], dtype=np.int64),
        np.searchsorted([guard_number(row) for row in ordered], np.arange(guards + 1)),
        np.zeros(2 * guards, np.int64),
        np.zeros(len(rows), np.int64),
    )


def _part_offsets(places: Places, templates: Sequence[Template], parts: Sequence[Part], width: int) -> np.ndarray:
    offsets = np.zeros((len(parts), width), np.int64)
    for row, part in zip(offsets, parts, strict=True):
        binding, bound = dict(part.binding), [x for x in templates[part.template].patterns if x.is_bound]
        row[: len(bound)] = [places.offset(pattern, binding, True) for pattern in bound]
    return offsets


def _free_offsets(
    places: Places, templates: Sequence[Template], rows: Sequence[Substitution], width: int
) -> np.ndarray:
    offsets = np.zeros((len(templates), len(rows), width), np.int64)
    for table, template in zip(offsets, templates, strict=True):
        for column, pattern in enumerate(template.patterns):
            # An argument that is neither a parameter nor a free variable is an object, as in a ground feature.
            fixed = {name: name for name in pattern.arguments if name[0] not in "?!"}
            free = [name for name in pattern.arguments if name.startswith("!")]
            bindings = [tuple(row.objects.get(name[1:]) for name in free) for row in rows]
            known = {
                x: places.offset(pattern, fixed | dict(zip(free, x, strict=True)), not pattern.is_bound)
                for x in set(bindings)
            }
            table[:, column] = [known[binding] for binding in bindings]
    return offsets
