"""Lifted expressions and effects to ground terms.

Each lifted node is turned once into a function from a binding to a term, so that grounding does not walk the model.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from operator import itemgetter
from typing import Any

from relrl.errors import Position
from relrl.grounding import matrices
from relrl.grounding.bindings import Binding, Bindings, plain_arguments, required_atoms
from relrl.grounding.budget import Budget
from relrl.grounding.faults import Fault, Faults
from relrl.grounding.instructions import REWARD, SCRIPTED
from relrl.grounding.layout import Layout, Region
from relrl.grounding.operations import Maker, Operations
from relrl.grounding.terms import Term, Terms
from relrl.model import effects, expressions
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Formula, Kind
from relrl.model.expressions import Atom, Constant, Draw, Parameter, Pick, Variable
from relrl.model.traversal import Node, descendants, free_variables, is_random


class Instantiator:
    """Grounds one model. With `after`, unprimed state fluents read the next state, as goals and invariants do."""

    def __init__(self, layout: Layout, terms: Terms, faults: Faults, after: bool = False) -> None:
        self.layout, self.model, self.terms, self.faults = layout, layout.model, terms, faults
        self._after = after
        self.operations = Operations(terms, self.maker, self._fail)
        self.budget = Budget(terms)
        self._values: dict[tuple[str, bool], dict[tuple[str, ...], Term]] = {}
        self._changes: dict[tuple[tuple[str, Node], ...], dict[tuple[str, ...], Term]] = {}
        self._cpfs: dict[str, Maker] = {}

    def cpf(self, atom: GroundAtom) -> Term:
        """The value that its cpf gives the atom."""
        cpf = self.model.cpfs[atom.name]
        if atom.name not in self._cpfs:
            self._cpfs[atom.name] = self.maker(cpf.expression)
        binding = {parameter.name: name for parameter, name in zip(cpf.parameters, atom.arguments, strict=True)}
        return self.within("the cpf of ", atom, cpf.position, self._cpfs[atom.name], binding)

    def formula(self, role: str, formula: Formula) -> Term:
        return self.within(role, "", formula.position, self.maker(formula.expression), {})

    def within(self, role: str, subject: object, position: Position | None, make: Maker, binding: Binding) -> Term:
        """A term whose faults are laid at the door of `role` and `subject`."""
        outer, self.budget.place = self.budget.place, (role, subject, position)
        term = make(binding)
        self.budget.charge(1)
        self.budget.place = outer
        return term

    def leaf(self, region: Region, atom: GroundAtom, shift: int = 0) -> Term:
        """The term that reads the atom `shift` words on from its region. A pruned atom is false."""
        if (bit := region.bits.get(atom)) is not None:
            term = self.terms.bit((region.start + shift) * 64 + bit)
        elif (word := region.words.get(atom)) is not None:
            fluent = self.model.fluents[atom.name]
            numbers = [self.layout.numbers[x] for x in self.model.types[fluent.range]] if fluent.holds_objects else []
            term = self.terms.word(region.start + shift + word, *((min(numbers), max(numbers)) if numbers else ()))
        else:
            return self.terms.false
        term.settled = not shift
        if region is self.layout.action:
            term.actions = frozenset([term])
        return term

    def observing(self, statement: Term) -> Term:
        """Observations are no part of a successor, so listing successors skips their draws."""
        return self.terms.branch(self.terms.bit(SCRIPTED * 64), self.terms.nothing, statement)

    def maker(self, node: Node) -> Maker:
        terms = self.terms
        match node:
            case Constant(value):
                constant = terms.constant(self.layout.encode(value))
                return lambda _: constant
            case Variable(name):
                return lambda binding: self._term(binding[name])
            case Atom():
                return self._atom(node, node.primed)
            case expressions.Operation(operator, operands):
                make = self.operations.operation(operator, [self.maker(operand) for operand in operands])
                return self._remembered(node, make) if _is_fixed_test(node) else make
            case expressions.Conditional(condition, then, otherwise):
                return self.operations.conditional(self.maker(condition), self.maker(then), self.maker(otherwise))
            case expressions.Switch(subject, objects, branches):
                test, cases = self.maker(subject), dict(zip(objects, map(self.maker, branches), strict=True))
                return lambda binding: self._select(test(binding), objects, lambda name: cases[name](binding))
            case expressions.Aggregation():
                return self._remembered(node, self._aggregation(node), terms.once)
            case expressions.Matrix():
                return self._matrix(node)
            case Draw():
                return self.operations.draw(node)
            case Pick():
                return self.operations.pick(node)
        return self._effect(node)

    def _effect(self, effect: effects.Effect) -> Maker:
        terms = self.terms
        match effect:
            case effects.Assign(atom, value) | effects.Increase(atom, value):
                target, amount = self._atom(atom, primed=True), self.maker(value)
                change = terms.assign if isinstance(effect, effects.Assign) else terms.increase
                return lambda b: terms.nothing if (leaf := target(b)) is terms.false else change(leaf, amount(b))
            case effects.Reward(value):
                amount = self.maker(value)
                return lambda binding: terms.increase(terms.word(REWARD), amount(binding))
            case effects.Together(parts):
                makers = [self.maker(part) for part in parts]
                return self._shared(effect, lambda binding: terms.do([make(binding) for make in makers]))
            case effects.When(condition, body):
                return self.operations.conditional(self.maker(condition), self.maker(body), lambda _: terms.nothing)
            case effects.ForEach(parameters, body):
                each, make = self._bindings(parameters, body, required_atoms(body)), self.maker(body)
                return self._remembered(effect, lambda binding: terms.do([make(inner) for inner in each(binding)]))
            case effects.OneOf(probabilities, branches):
                makers = [self.maker(branch) for branch in branches]
                return lambda binding: terms.one_of(probabilities, [make(binding) for make in makers])

    def _term(self, value: str | Term) -> Term:
        return self.terms.constant(self.layout.numbers[value]) if isinstance(value, str) else value

    def _atom(self, atom: Atom, primed: bool) -> Maker:
        known = self._values.setdefault((atom.fluent, primed), {})

        def read(objects: tuple[str, ...]) -> Term:
            term = known.get(objects)
            if term is None:
                term = known[objects] = self._read(GroundAtom(atom.fluent, objects), primed)
            return term

        if (names := plain_arguments(atom)) is not None:
            objects_of = _getter(names, free_variables(atom))
            return lambda binding: known.get(objects := objects_of(binding)) or read(objects)
        makers, types = [self.maker(x) for x in atom.arguments], self.model.fluents[atom.fluent].types

        def resolve(arguments: list[Term], objects: tuple[str, ...]) -> Term:
            if len(objects) == len(arguments):
                return read(objects)
            choices = self.model.types[types[len(objects)]]
            return self._select(arguments[len(objects)], choices, lambda name: resolve(arguments, (*objects, name)))

        return lambda binding: resolve([self.terms.once(make(binding)) for make in makers], ())

    def _read(self, atom: GroundAtom, primed: bool) -> Term:
        layout = self.layout
        match self.model.fluents[atom.name].kind:
            case Kind.STATIC:
                return self.terms.constant(layout.encode(self.model.value(*atom)))
            case Kind.STATE:
                return self.leaf(layout.state, atom, layout.width if primed or self._after else 0)
            case Kind.ACTION:
                return self.leaf(layout.action, atom)
        return self.terms.once(self.cpf(atom))

    def _select(self, subject: Term, objects: Sequence[str], option: Callable[[str], Term]) -> Term:
        if subject.op == "constant":
            return option(self.layout.objects[int(subject.data)])
        self.budget.charge(len(objects))
        options = {self.layout.numbers[name]: option(name) for name in objects}
        first, last = min(options), max(options)
        return self.terms.select(subject, first, [options.get(n, options[first]) for n in range(first, last + 1)])

    def _aggregation(self, node: expressions.Aggregation) -> Maker:
        body, operator = self.maker(node.body), node.operator
        each = self.quantified(node)
        if not operator.startswith("arg"):
            return lambda binding: self.operations.join(operator, (body(inner) for inner in each(binding)))
        terms, variable = self.terms, node.parameters[0].name

        def best(binding: Binding) -> Term:
            values = {inner[variable]: terms.once(body(inner)) for inner in each(binding)}
            extreme = self.operations.join(operator.removeprefix("arg"), values.values())
            result = self._fail(f"{operator} over no numbers")
            for name, value in reversed(values.items()):
                result = terms.branch(terms.equal(value, extreme), self._term(name), result)
            return result

        return best

    def _matrix(self, node: expressions.Matrix) -> Maker:
        entry, rows, columns = self.maker(node.body), *(self.model.types[x.type] for x in (node.row, node.column))

        def solve(binding: Binding) -> Any:
            self.budget.charge(len(rows) * len(columns))
            cells = [[entry({**binding, node.row.name: r, node.column.name: c}) for c in columns] for r in rows]
            return matrices.solved(node.operator, cells, self.budget.place[2])

        solved = self._remembered(expressions.Aggregation("+", (node.row, node.column), node.body), solve)
        if node.operator == "det":
            return lambda binding: self.terms.constant(solved(binding))
        return lambda b: self.terms.constant(
            solved(b)[rows.index(b[node.row.name]), columns.index(b[node.column.name])]
        )

    def _remembered(self, node: Node, make: Callable[[Binding], Any], reused: Maker | None = None) -> Any:
        """`make`, run once for each binding of the node's free variables, unless each run must draw afresh.

        Later calls get what `reused` makes of the first result.
        """
        if is_random(node):
            return make
        names, results = sorted(free_variables(node)), dict[tuple[Any, ...], Any]()

        def recall(binding: Binding) -> Any:
            key = tuple(map(binding.get, names)) if names else ()
            if key in results:
                return results[key]
            result = make(binding)
            results[key] = reused(result) if reused else result
            return result

        return recall

    def _shared(self, effect: effects.Together, make: Maker) -> Maker:
        """A list of adds and deletes is made once for all that apply the same fluents to the same objects."""
        changes = [x for x in effect.effects if isinstance(x, effects.Assign) and isinstance(x.value, Constant)]
        arguments = [plain_arguments(change.target) for change in changes]
        if len(changes) < len(effect.effects) or None in arguments:
            return make
        known = self._changes.setdefault(tuple((change.target.fluent, change.value) for change in changes), {})
        objects_of = _getter([name for names in arguments for name in names or ()], free_variables(effect))
        return lambda binding: known.get(objects := objects_of(binding)) or known.setdefault(objects, make(binding))

    def quantified(self, node: expressions.Aggregation) -> Bindings:
        skips_zeros = node.operator in ("or", "+", "and")
        required = required_atoms(node.body, node.operator != "and") if skips_zeros else iter(())
        return self._bindings(node.parameters, node.body, required)

    def _bindings(self, parameters: Sequence[Parameter], body: Node, required: Iterator[Atom]) -> Bindings:
        nodes = sum(not isinstance(node, Variable) for node in descendants(body))
        return Bindings(
            self.layout, parameters, required, self._sparse, lambda count: self.budget.charge(count * nodes)
        )

    @cached_property
    def _sparse(self) -> Mapping[str, Sequence[tuple[str, ...]]]:
        relations: dict[str, list[tuple[str, ...]]] = {}
        for fluent in self.model.fluents.values():
            if fluent.kind is Kind.STATIC and fluent.default in (False, 0):
                facts = self.model.facts.get(fluent.name, {})
                relations[fluent.name] = self.layout.in_order(objects for objects, value in facts.items() if value)
            elif fluent.kind is Kind.STATE and fluent.range == "bool":
                relations[fluent.name] = []
        for atom in self.layout.state.bits:
            relations[atom.name].append(atom.arguments)
        return relations

    def _fail(self, problem: str, culprit: Term | None = None) -> Term:
        role, subject, position = self.budget.place
        return self.terms.fail(self.faults.number(Fault(f"{role}{subject}", problem, position)), culprit)


def _is_fixed_test(node: expressions.Operation) -> bool:
    """Whether it compares atoms and constants without variables, which many ground actions would do alike."""
    return node.operator == "==" and not free_variables(node)


def _getter(names: Sequence[str], variables: Set[str]) -> Callable[[Binding], tuple[str, ...]]:
    """The objects that a binding gives some names, of which those that are not variables stand for themselves."""
    if len(names) > 1 and variables >= set(names):
        return itemgetter(*names)
    return lambda binding: tuple(map(binding.get, names, names))
