"""Numbers for a task's ground atoms, such that an atom's place is a sum of one offset for each argument."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from relrl import limits
from relrl.errors import LimitError
from relrl.features.patterns import NEVER, Pattern
from relrl.features.substitutions import NOWHERE
from relrl.grounding.instructions import STATE
from relrl.logic.rule_program import ALWAYS, Program, Rule
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind
from relrl.reasoning.contexts.context import Context
from relrl.reasoning.relations import feature_fluents, relation_types
from relrl.simulation import truth
from relrl.simulation.derivation import Derivation

_LARGEST_NEAR = 1 << 22
NO_OBJECT = -1

Relation = tuple[str, float | None]
"""A fluent, with a threshold if it is numeric."""


class Places:
    """Covers the patterns' relations and what the contexts read. `anchor_slots` has a list for each context."""

    def __init__(self, derivation: Derivation, patterns: Iterable[Pattern], contexts: Sequence[Context]) -> None:
        self._derivation, self._layout, self._model = derivation, derivation.layout, derivation.model
        layout = self._layout
        self._index = {name: np.full(len(layout.objects) + 1, -1) for name in self._model.types}
        for name, objects in self._model.types.items():
            self._index[name][self.numbers(objects)] = np.arange(len(objects))
        relations: list[Relation] = [(x.name, None) for x in feature_fluents(self._model) if x.kind is Kind.STATE]
        relations += [(pattern.fluent, pattern.threshold) for pattern in patterns if pattern != NEVER]
        self._bases, self._near, self._far = dict[Relation, int](), truth.FIRST_FREE, truth.FAR
        for relation in dict.fromkeys(relations):
            self._lay_out(relation)
        derived = dict(self._derived_places())
        knowledge = derivation.program.needed_for(number for numbers in derived.values() for number in numbers)
        programs = [(x, self._head_slots(x)) for x in (knowledge, *(context.program for context in contexts))]
        self._tests = list(self._value_tests())
        self._statics = np.concatenate([np.zeros(0, np.int64), *self._static_places()])
        self._bits = np.array([self._place(atom) for atom in layout.state.booleans], np.int64)
        held = np.concatenate([self._statics, self._bits, np.array([*(x[-1] for x in self._tests), *derived], int)])
        self._far_places = np.unique(held[held >= truth.FAR])
        self._table = truth.RuleTable()
        known, *slots = [self._add_rules(*pair) for pair in programs]
        self._add_derived(derived, known)
        self.anchor_slots = [self._anchor_slots(*pair) for pair in zip(contexts, slots, strict=True)]

    def _lay_out(self, relation: Relation) -> None:
        fluent = self._model.fluents[relation[0]]
        size = self._layout.count(relation_types(fluent))
        if size <= _LARGEST_NEAR:
            self._bases[relation], self._near = self._near, self._near + size
        else:
            self._bases[relation], self._far = self._far, self._far + size
        limits.FEATURE_TABLE.check(self._near, f"With '{fluent.name}', the table of atoms", fluent.position)
        if self._far >= -NOWHERE:
            raise LimitError(f"'{fluent.name}' has too many ground atoms to number in 61 bits.", fluent.position)

    def numbers(self, objects: Iterable[str | None]) -> np.ndarray:
        return np.array([self._layout.numbers.get(name or "", NO_OBJECT) for name in objects], np.int64)

    def offsets(self, pattern: Pattern, bindings: Mapping[str, np.ndarray], with_base: bool) -> np.ndarray:
        """The share of a pattern's place that some variables decide, for columns of their objects' numbers.

        The base includes the arguments that are objects already. An atom of a type without objects is false.
        """
        if pattern == NEVER:
            return np.zeros(1, np.int64)
        offsets, known = np.zeros(1, np.int64), np.ones(1, bool)
        for argument, name in zip(pattern.arguments, relation_types(self._model.fluents[pattern.fluent]), strict=True):
            offsets, known = offsets * len(self._model.types[name]), known & bool(self._model.types[name])
            if argument in bindings or (with_base and argument[0] not in "?!"):
                index = self._index[name][bindings[argument] if argument in bindings else self.numbers([argument])]
                offsets, known = offsets + index, known & (index >= 0)
        return np.where(known, offsets + with_base * self._bases[pattern.fluent, pattern.threshold], NOWHERE)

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
        for objects, value in self._model.listed(fluent):
            if isinstance(value, str):
                yield GroundAtom(fluent.name, (*objects, value))
            elif value >= (1 if threshold is None else threshold):
                yield GroundAtom(fluent.name, objects)

    def _value_tests(self) -> Iterator[tuple[int, float, float, int]]:
        yield from ((word, value, value, self._place(atom)) for atom, word, value in self._layout.value_relations())
        for atom, word in self._layout.state.words.items():
            for name, threshold in self._bases:
                if name == atom.name and threshold is not None:
                    yield STATE + word, threshold, math.inf, self._place(atom, threshold)

    def _derived_places(self) -> Iterator[tuple[int, list[int]]]:
        """Each place that rules may make true, with the numbers of their atoms that would."""
        for name, threshold in self._bases:
            for objects, cases in self._derivation.cases.get(name, {}).items():
                if numbers := [number for value, number in cases if threshold is None or value >= threshold]:
                    yield self._place(GroundAtom(name, objects), threshold), numbers

    def _head_slots(self, program: Program | None) -> dict[int, int]:
        heads = truth.heads(program) if program else []
        first, self._near = self._near, self._near + len(heads)
        return {head: slot for slot, head in enumerate(heads, first)}

    def _add_rules(self, program: Program | None, heads: dict[int, int]) -> dict[int, int]:
        """Gives the slots of all the program's atoms."""
        if program is None:
            return {}
        inputs = self._slots([self._place(atom) for atom in program.inputs.values()]).tolist()
        slots = {ALWAYS: truth.TRUE} | heads | dict(zip(program.inputs, inputs, strict=True))
        self._table.add(program.strata, slots)
        return slots

    def _add_derived(self, derived: Mapping[int, list[int]], slots: dict[int, int]) -> None:
        """A place that always holds is set once. Each other gets a rule, whose head needs a number of its own."""
        fixed = [place for place, numbers in derived.items() if ALWAYS in numbers]
        self._statics = np.concatenate([self._statics, np.array(fixed, np.int64)])
        changing = dict(enumerate((x for x in derived if ALWAYS not in derived[x]), max(slots) + 1))
        strata = [[Rule(head, 1, [(number, 1) for number in derived[place]])] for head, place in changing.items()]
        self._table.add(strata, slots | dict(zip(changing, self._slots([*changing.values()]).tolist(), strict=True)))

    def _anchor_slots(self, context: Context, slots: dict[int, int]) -> list[int]:
        if context.program:
            return [slots[context.program.outputs[anchor.atom]] for anchor in context.anchors]
        return self._slots([self._place(anchor.atom) for anchor in context.anchors]).tolist()

    def truth(self) -> truth.Truth:
        tests = np.array(self._tests, truth.VALUE_TEST)
        tests["slot"] = self._slots(tests["slot"])
        slots = self._near + len(self._far_places)
        fresh = truth.new_truth(self._layout, slots, self._slots(self._bits), tests, self._table)
        fresh.atoms[self._slots(self._statics)] = 1
        return fresh._replace(far_places=self._far_places)
