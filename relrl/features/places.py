"""Numbers for a task's ground atoms, such that an atom's place is a sum of one offset for each argument."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from relrl import limits
from relrl.errors import LimitError
from relrl.features import truth
from relrl.features.patterns import NEVER, Pattern
from relrl.grounding.instructions import STATE
from relrl.grounding.layout import Layout
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind
from relrl.reasoning.contexts import Context
from relrl.reasoning.relations import feature_fluents, relation_types

_NOWHERE = -(1 << 61)
"""The offset of an object that is missing or of the wrong type. It makes the atom false."""
_LARGEST_NEAR = 1 << 22
NO_OBJECT = -1

Relation = tuple[str, float | None]
"""A fluent, with a threshold if it is numeric."""


class Places:
    """Covers the patterns' relations and what the contexts read. `anchor_slots` has a list for each context."""

    def __init__(self, layout: Layout, patterns: Iterable[Pattern], contexts: Sequence[Context]) -> None:
        self._layout, self._model = layout, layout.model
        self._index = {name: np.full(len(layout.objects) + 1, -1) for name in self._model.types}
        for name, objects in self._model.types.items():
            self._index[name][self.numbers(objects)] = np.arange(len(objects))
        relations: list[Relation] = [(x.name, None) for x in feature_fluents(self._model) if x.kind is Kind.STATE]
        relations += [(pattern.fluent, pattern.threshold) for pattern in patterns if pattern != NEVER]
        self._bases, self._near, self._far = dict[Relation, int](), 1, truth.FAR
        for relation in dict.fromkeys(relations):
            self._lay_out(relation)
        self._rules: list[tuple[int, ...]] = []
        self._conditions: list[tuple[int, int, int]] = []
        programs = [(context, self._derived_slots(context)) for context in contexts]
        self._tests = list(self._value_tests())
        self._statics = np.concatenate([np.zeros(0, np.int64), *self._static_places()])
        self._bits = np.array([self._place(atom) for atom in layout.state.booleans], np.int64)
        held = np.concatenate([self._statics, self._bits, np.array([test[-1] for test in self._tests], np.int64)])
        self._far_places = np.unique(held[held >= truth.FAR])
        self.anchor_slots = [self._anchor_slots(*pair) for pair in programs]

    def _lay_out(self, relation: Relation) -> None:
        fluent = self._model.fluents[relation[0]]
        size = self._layout.count(relation_types(fluent))
        if size <= _LARGEST_NEAR:
            self._bases[relation], self._near = self._near, self._near + size
        else:
            self._bases[relation], self._far = self._far, self._far + size
        limits.FEATURE_TABLE.check(self._near, f"With '{fluent.name}', the table of atoms", fluent.position)
        if self._far >= -_NOWHERE:
            raise LimitError(f"'{fluent.name}' has too many ground atoms to number in 61 bits.", fluent.position)

    def numbers(self, objects: Iterable[str | None]) -> np.ndarray:
        return np.array([self._layout.numbers.get(name or "", NO_OBJECT) for name in objects], np.int64)

    def offsets(self, pattern: Pattern, bindings: Mapping[str, np.ndarray], with_base: bool) -> np.ndarray:
        """The share of a pattern's place that some variables decide, for columns of their objects' numbers.

        The base includes the arguments that are objects already.
        """
        if pattern == NEVER:
            return np.zeros(1, np.int64)
        offsets, known = np.zeros(1, np.int64), np.ones(1, bool)
        for argument, name in zip(pattern.arguments, relation_types(self._model.fluents[pattern.fluent]), strict=True):
            offsets = offsets * len(self._model.types[name])
            if argument in bindings or (with_base and argument[0] not in "?!"):
                index = self._index[name][bindings[argument] if argument in bindings else self.numbers([argument])]
                offsets, known = offsets + index, known & (index >= 0)
        return np.where(known, offsets + with_base * self._bases[pattern.fluent, pattern.threshold], _NOWHERE)

    def _place(self, atom: GroundAtom, threshold: float | None = None) -> int:
        place = 0
        for argument, name in zip(atom.arguments, relation_types(self._model.fluents[atom.name]), strict=True):
            place = place * len(self._model.types[name]) + int(self._index[name][self._layout.numbers[argument]])
        return self._bases[atom.name, threshold] + place

    def _slots(self, places: np.ndarray | Sequence[int]) -> np.ndarray:
        places = np.asarray(places, np.int64)
        return np.where(places < truth.FAR, places, self._near + np.searchsorted(self._far_places, places))

    def _static_places(self) -> Iterator[np.ndarray]:
        for name, threshold in self._bases:
            if (fluent := self._model.fluents[name]).kind is Kind.STATIC:
                yield np.array([self._place(x, threshold) for x in self._true_statics(fluent, threshold)], np.int64)

    def _true_statics(self, fluent: Fluent, threshold: float | None) -> Iterator[GroundAtom]:
        tuples: Iterable[tuple[str, ...]] = self._model.facts.get(fluent.name, {})
        if fluent.default is not False:
            limits.GROUND_ATOMS.check(self._layout.count(fluent.types), f"Listing '{fluent.name}'", fluent.position)
            tuples = self._layout.tuples(fluent.types)
        for objects in tuples:
            value = self._model.value(fluent.name, objects)
            if isinstance(value, str):
                yield GroundAtom(fluent.name, (*objects, value))
            elif value is not None and value >= (1 if threshold is None else threshold):
                yield GroundAtom(fluent.name, objects)

    def _value_tests(self) -> Iterator[tuple[int, float, float, int]]:
        for atom, word in self._layout.state.words.items():
            fluent = self._model.fluents[atom.name]
            for value in self._model.types[fluent.range] if fluent.holds_objects else ():
                number = self._layout.encode(value)
                yield STATE + word, number, number, self._place(GroundAtom(atom.name, (*atom.arguments, value)))
            for name, threshold in self._bases:
                if name == atom.name and threshold is not None:
                    yield STATE + word, threshold, math.inf, self._place(atom, threshold)

    def _derived_slots(self, context: Context) -> dict[int, int]:
        strata = context.program.strata if context.program else []
        heads = dict.fromkeys(rule.head for stratum in strata for rule in stratum)
        first, self._near = self._near, self._near + len(heads)
        return {head: slot for slot, head in enumerate(heads, first)}

    def _anchor_slots(self, context: Context, slots: dict[int, int]) -> list[int]:
        """Adds the context's rules on the way. An atom that is neither an input nor a head is false."""
        if not (program := context.program):
            return self._slots([self._place(anchor.atom) for anchor in context.anchors]).tolist()
        inputs = self._slots([self._place(atom) for atom in program.inputs.values()]).tolist()
        slots = slots | dict(zip(program.inputs, inputs, strict=True))
        for stratum in program.strata:
            start = len(self._rules)
            for rule in stratum:
                first, again = len(self._conditions), start if rule is stratum[-1] else -1
                self._conditions += [(slots.get(abs(literal), 0), literal > 0, weight) for literal, weight in rule.body]
                self._rules.append((slots[rule.head], first, len(self._conditions), again, rule.bound))
        return [slots.get(program.outputs[anchor.atom], 0) for anchor in context.anchors]

    def truth(self) -> truth.Truth:
        atoms = np.zeros(self._near + len(self._far_places), np.uint8)
        atoms[self._slots(self._statics)] = 1
        tests = np.array(self._tests, truth.VALUE_TEST)
        tests["slot"] = self._slots(tests["slot"])
        return truth.Truth(
            atoms,
            self._far_places,
            self._slots(self._bits),
            tests,
            np.array(self._rules, truth.RULE),
            np.array(self._conditions, truth.CONDITION),
            np.zeros(self._layout.state.bit_words, np.int64),
        )
