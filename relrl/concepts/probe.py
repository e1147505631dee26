"""A program that measures a state: each symbol's values, and what each single action is expected to change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relrl.concepts.language import Language, Symbol
from relrl.concepts.symbols import Meanings, finite
from relrl.grounding import instructions as ops
from relrl.grounding.program import measuring_program
from relrl.grounding.terms import Term
from relrl.model.atoms import Action, GroundAtom
from relrl.simulation.derivation import Evaluator
from relrl.simulation.engine import Engine
from relrl.simulation.jit import kernel
from relrl.simulation.machine import Machine
from relrl.simulation.task import Task
from relrl.simulation.truth import Truth, update

MEASURE = ops.GUARDS
"""The route that measures the state. Part number n, a single action, has route FIRST_ACTION + n."""
CASE = np.dtype([("word", "u4"), ("slot", "u4"), ("value", "f8")])
"""The word takes the value if the slot's atom holds. A word's cases ascend."""


class Deduction(NamedTuple):
    truth: Truth
    cases: np.ndarray


@kernel
def deduce(deduction: Deduction, probe: Machine) -> None:
    """Fills the words of the derived symbols, from the state in the probe's frame."""
    update(deduction.truth, probe.words, probe.values)
    for number in range(len(deduction.cases)):
        probe.values[deduction.cases[number].word] = 0
    for number in range(len(deduction.cases)):
        case = deduction.cases[number]
        if deduction.truth.atoms[case.slot]:
            probe.values[case.word] = case.value


class Change(NamedTuple):
    """The word that the part's route fills, and the word with the same measure under the no-op."""

    word: int
    baseline: int


class Probe:
    """Everything is a word of the program's frame. `words` has each symbol's, by objects.

    `changes` has, for each part, those of the atoms that it can touch, and under None that of the reward. The kernel
    sets the word `time_left`, and from `touched` on it flags the nodes that some action on offer would change.
    """

    def __init__(self, task: Task, language: Language, parts: Sequence[Action], nodes: int) -> None:
        self._terms, self._first = task.ground.terms, task.ground.layout.size
        self._presets: list[float] = []
        self._measured: dict[Term, int] = {}
        self._results: list[int] = []
        self.time_left, self.touched = self._reserve(1), self._reserve(nodes)
        self.zero, self.one = self._word(self._terms.false), self._word(self._terms.true)
        meanings = Meanings(task)
        self.goals, self.stalls = meanings.goals, self._word(meanings.forecaster.stalls())
        self.words: dict[Symbol, dict[tuple[str, ...], int]] = {
            symbol: {objects: self._word(term) for objects, term in meanings.of(symbol).items()}
            for symbol in language.symbols
            if symbol.role != "derived"
        }
        derived = self._derive(task, [symbol for symbol in language.symbols if symbol.role == "derived"])
        self.changes: list[dict[GroundAtom | None, Change]] = []
        routes = [self._route(meanings, part) for part in parts]
        state = [self._terms.assign(self._terms.word(x), y) for y, x in self._measured.items() if y.op != "constant"]
        self.constants = {word for term, word in self._measured.items() if term.op == "constant"}
        self.measures = [word for word in self._measured.values() if word not in self.constants] + derived
        self.engine = Engine(task.ground, measuring_program(task.ground, state, routes, np.array(self._presets)))

    def _derive(self, task: Task, symbols: Sequence[Symbol]) -> list[int]:
        """Gives the symbols' atoms their words."""
        derivation, cases = task.derivation, []
        for symbol in symbols:
            atoms = derivation.cases[symbol.name]
            self.words[symbol] = words = {objects: self._reserve(1) for objects in atoms}
            cases += [(words[objects], number, finite(value)) for objects in atoms for value, number in atoms[objects]]
        self._evaluator = Evaluator(derivation.layout, derivation.program.needed_for(x for _, x, _ in cases))
        self._cases = np.array([(word, self._evaluator.slots[x], value) for word, x, value in cases], CASE)
        return [word for symbol in symbols for word in self.words[symbol].values()]

    def new_deduction(self) -> Deduction:
        return Deduction(self._evaluator.new_truth(), self._cases)

    def _reserve(self, count: int, value: float = 0.0) -> int:
        self._presets += [value] * count
        return self._first + len(self._presets) - count

    def _word(self, term: Term) -> int:
        if term not in self._measured:
            self._measured[term] = self._reserve(1, term.data if term.op == "constant" else 0.0)
        return self._measured[term]

    def _route(self, meanings: Meanings, part: Action) -> list[Term]:
        forecast, idle = meanings.forecaster.of(part), meanings.forecaster.idle
        pairs = {atom: (term, idle.atoms[atom]) for atom, term in forecast.atoms.items()}
        changes, statements = dict[GroundAtom | None, Change](), list[Term]()
        for atom, (term, baseline) in [*pairs.items(), (None, (forecast.reward, idle.reward))]:
            if atom is None:  # Most of the reward is the same under every action, and cancels here.
                term, baseline = self._terms.sum([(1.0, term), (-1.0, baseline)]), self._terms.false
            if term is baseline:
                continue
            if term.op == "constant" or term in self._measured:
                changes[atom] = Change(self._word(term), self._word(baseline))
            else:
                self._results += [self._reserve(1)] if len(statements) == len(self._results) else []
                changes[atom] = Change(self._results[len(statements)], self._word(baseline))
                statements.append(self._terms.assign(self._terms.word(changes[atom].word), term))
        self.changes.append(changes)
        return [self._terms.do(statements)] if statements else []
