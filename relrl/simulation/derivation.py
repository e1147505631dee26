"""The atoms that a task's rules derive."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from relrl.grounding.instructions import STATE
from relrl.grounding.layout import Layout
from relrl.logic.rule_program import ALWAYS, Program, ground_knowledge
from relrl.logic.spelling import Spelling, spelling_of
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Model
from relrl.model.expressions import Value

if TYPE_CHECKING:
    from relrl.simulation.truth import Truth

Cases: TypeAlias = list[tuple[float, int]]
"""The values that an atom of a fluent may take, ascending, each with the number of the program's atom that says so."""

_EXTREMES = {"#sup": math.inf, "#inf": -math.inf}


class Derivation:
    """`model` is the layout's own, or one with further rules. They are ground when they are first needed."""

    def __init__(self, layout: Layout, model: Model) -> None:
        self.layout, self.model = layout, model
        self._latest: tuple[bytes, frozenset[int]] | None = None

    @cached_property
    def program(self) -> Program:
        return ground_knowledge(self.model, self.layout.state_relations())

    @cached_property
    def spelling(self) -> Spelling:
        return spelling_of(self.model)

    @cached_property
    def cases(self) -> Mapping[str, Mapping[tuple[str, ...], Cases]]:
        """By derived fluent, the tuples of objects that some state may make it true of, or give a value."""
        model, by_signature = self.model, defaultdict(list)
        for (name, terms), number in self.program.outputs.items():
            by_signature[name, len(terms)].append((terms, number))
        members = {name: set(objects) for name, objects in model.types.items()}
        found: dict[str, dict[tuple[str, ...], Cases]] = {name: {} for name in model.rules.fluents}
        for name, text in model.rules.fluents.items():
            types, is_numeric = model.fluents[name].types, model.fluents[name].range == "int"
            for terms, number in by_signature[text, len(types) + is_numeric]:
                objects = self.objects(terms[: len(types)])
                value = _number(terms[-1]) if is_numeric else True
                if value is not None and all(x in members[y] for x, y in zip(objects, types, strict=True)):
                    found[name].setdefault(objects, []).append((value, number))
        return {name: {objects: sorted(x) for objects, x in atoms.items()} for name, atoms in found.items()}

    def objects(self, terms: Iterable[str]) -> tuple[str, ...]:
        """In the file's spelling. A term that is no object stays as it is."""
        return tuple(self.spelling.object_names.get(text, text) for text in terms)

    def true_atoms(self, words: np.ndarray) -> frozenset[int]:
        """The numbers of the program's atoms that hold in a state."""
        latest = self._latest
        if latest is None or latest[0] != words.tobytes():
            latest = self._latest = words.tobytes(), self._evaluator.true_atoms(words)
        return latest[1]

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.layout, self.program)

    def value(self, atom: GroundAtom, words: np.ndarray) -> Value:
        """The largest that the rules derive for an atom of a fluent, or false if there is none."""
        true, cases = self.true_atoms(words), self.cases[atom.name].get(atom.arguments, [])
        return next((value for value, number in reversed(cases) if number in true), False)

    def holds(self, atom: GroundAtom, words: np.ndarray) -> bool:
        """For an atom of any derived predicate, whose arguments are objects or the text of other terms."""
        terms = tuple(self.spelling.objects.get(x, x) for x in atom.arguments)
        return self.program.outputs.get(GroundAtom(atom.name, terms)) in self.true_atoms(words)

    def facts(self, words: np.ndarray) -> Iterator[GroundAtom]:
        """In ASP's spelling."""
        true = self.true_atoms(words) if self.program.outputs else ()
        return (atom for atom, number in self.program.outputs.items() if number in true)

    def values_met(self, name: str, states: np.ndarray) -> list[float]:
        """A numeric fluent's finite values in some states, one a row."""
        distinct = states[:1] if name in self.model.rules.static else np.unique(states, axis=0)
        found = list[float]()
        for words in distinct:
            values = [self.value(GroundAtom(name, objects), words) for objects in self.cases[name]]
            found += [float(x) for x in values if x is not False and math.isfinite(float(x))]
        return found


def _number(text: str) -> float | None:
    return int(text) if re.fullmatch(r"-?\d+", text) else _EXTREMES.get(text)


class Evaluator:
    """A program on its own, with a slot for each of its atoms."""

    def __init__(self, layout: Layout, program: Program) -> None:
        from relrl.simulation import truth  # Importing numba is slow, and loading a task does not need it.

        numbers = [*program.inputs, *truth.heads(program)]
        self.slots = {ALWAYS: truth.TRUE} | {number: slot for slot, number in enumerate(numbers, truth.FIRST_FREE)}
        spare = truth.FIRST_FREE + len(numbers)  # The slot of all the state bits that no rule reads.
        inputs = {atom: self.slots[number] for number, atom in program.inputs.items()}
        tests = [(word, value, value, inputs[atom]) for atom, word, value in layout.value_relations() if atom in inputs]
        self._truth = truth.new_truth(
            layout,
            spare + 1,
            [inputs.get(atom, spare) for atom in layout.state.booleans],
            tests,
            truth.RuleTable().add(program.strata, self.slots),
        )

    def new_truth(self) -> Truth:
        return self._truth._replace(atoms=self._truth.atoms.copy(), seen=self._truth.seen.copy())

    def true_atoms(self, words: np.ndarray) -> frozenset[int]:
        from relrl.simulation.truth import update

        truth, frame = self.new_truth(), np.concatenate([np.zeros(STATE, np.int64), words])
        update(truth, frame, frame.view(np.float64))
        holds = truth.atoms.tolist()
        return frozenset(number for number, slot in self.slots.items() if holds[slot])
