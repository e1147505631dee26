"""What one step is expected to do to each atom and to the reward: with no action, and with each single action."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from relrl import limits
from relrl.errors import LimitError
from relrl.grounding.chances import chance
from relrl.grounding.cpf_dynamics import CpfDynamics
from relrl.grounding.expectations import Expectations
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.instructions import REWARD
from relrl.grounding.terms import Term
from relrl.grounding.usefulness import differs
from relrl.model.atoms import Action, GroundAtom


class Forecast(NamedTuple):
    """Expected next values, and the expected reward. An atom that holds an object gets it as a last argument."""

    atoms: dict[GroundAtom, Term]
    reward: Term


class Forecaster:
    """`now` has every atom's present value, and `idle` its expected next one if nothing is done."""

    def __init__(self, task: GroundTask) -> None:
        self._task, self._terms, self._expectations = task, task.terms, Expectations(task.terms)
        layout, leaf = task.layout, task.instantiator.leaf
        self._atoms = {leaf(layout.state, atom, layout.width): atom for atom in layout.state.atoms}
        self._present = {target: leaf(layout.state, atom) for target, atom in self._atoms.items()}
        self.now = self._forecast(self._present)
        self.idle = self.now
        if task.cpfs:
            self._values = self._flattened(task.cpfs)
            self.idle = self._forecast({target: task.cpfs.under_noop(x) for target, x in self._values.items()})
            self._fluents = {fluent.atom: fluent for fluent in task.cpfs.fluents}
            pairs = sum(len(value.actions) for value in self._values.values())
            limits.CONCEPT_EDGES.check(pairs, "Forecasting what each action changes")
            self._readers: dict[Term, list[Term]] = defaultdict(list)
            for target, value in self._values.items():
                for action_leaf in value.actions:
                    self._readers[action_leaf].append(target)
        else:
            self._statements = {option.action: option.statements or () for option in task.options(False)}

    def of(self, action: Action) -> Forecast:
        """Of the atoms that the action touches. It sets at most one fluent."""
        if not action.settings:
            return Forecast({}, self.idle.reward)
        if not (cpfs := self._task.cpfs):
            return self._of_schema(action)
        ((atom, value),) = action.settings
        fluent, reward = self._fluents[atom], self._terms.word(REWARD)
        settings = {fluent: self._task.layout.encode(value)}
        touched = dict.fromkeys([*self._readers[fluent.leaf], reward])
        return self._forecast({target: cpfs.under_action(self._values[target], settings) for target in touched})

    def stalls(self) -> Term:
        """A condition under which the no-op changes nothing and earns the least that any step can.

        Any other action is then at least as good, since it leaves one more step at the end, which earns no less.
        """
        terms, cpfs, model = self._terms, self._task.cpfs, self._task.model
        if not cpfs or model.concurrency != 1 or model.selectors or cpfs.reward.low > 0:
            return terms.false
        idle = {target: cpfs.under_noop(value) for target, value in self._values.items()}
        pairs = [(idle.pop(terms.word(REWARD)), terms.constant(cpfs.reward.low))]
        pairs += [(chance(terms, x) if target.op == "bit" else x, self._present[target]) for target, x in idle.items()]
        return self._expectations.mean(terms.negate(terms.any(differs(terms, *pair) for pair in pairs)))

    def _flattened(self, cpfs: CpfDynamics) -> dict[Term, Term]:
        """Each cpf and the reward, with the next values that they read written out."""
        if cpfs.looped:
            raise LimitError(f"the cpfs of '{self._task.model.problem}' are too large to write out and forecast.")
        values: dict[Term, Term] = {}
        memo: dict[Term, Term] = {}
        updates = [(update.target, update.value) for update in cpfs.updates if not update.observed]
        for target, value in [*updates, (self._terms.word(REWARD), cpfs.reward)]:
            values[target] = self._terms.substitute(value, lambda x: x if x.settled else values.get(x), memo)
        return values

    def _forecast(self, values: dict[Term, Term]) -> Forecast:
        layout, mean, atoms = self._task.layout, self._expectations.mean, {}
        for target, value in values.items():
            if atom := self._atoms.get(target):
                if (fluent := layout.model.fluents[atom.name]).holds_objects:
                    for name in layout.model.types[fluent.range]:
                        atoms[GroundAtom(atom.name, (*atom.arguments, name))] = mean(value, layout.encode(name))
                else:
                    atoms[atom] = mean(value)
        return Forecast(atoms, mean(values.get(self._terms.word(REWARD), self._terms.false)))

    def _of_schema(self, action: Action) -> Forecast:
        terms, moves = self._terms, defaultdict[Term, list[tuple[float, Term]]](list)
        for statement in self._statements[action]:
            for target, move in self._moves(statement, terms.true):
                moves[target].append((1.0, move))
        return self._forecast({x: terms.sum([(1.0, self._present.get(x, terms.false)), *moves[x]]) for x in moves})

    def _moves(self, statement: Term, odds: Term) -> Iterator[tuple[Term, Term]]:
        """How far each assignment and increase is expected to move its target."""
        terms = self._terms
        match statement.op, statement.args:
            case "do", parts:
                for part in parts:
                    yield from self._moves(part, odds)
            case "one of", branches:
                for probability, branch in zip(statement.data, branches, strict=True):
                    yield from self._moves(branch, terms.sum([(probability, odds)]))
            case "when", (condition, then, otherwise):
                yield from self._moves(then, terms.product([odds, condition]))
                yield from self._moves(otherwise, terms.product([odds, terms.negate(condition)]))
            case "increase", (amount,):
                yield statement.data, terms.product([odds, amount])
            case "assign", (value,):
                target = statement.data[0]
                yield target, terms.product([odds, terms.sum([(1.0, value), (-1.0, self._present[target])])])
