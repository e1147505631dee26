"""Cpfs as loops over dense arrays, for tasks whose quantifiers are too large to write out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from relrl import limits
from relrl.grounding.faults import Faults
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import REWARD
from relrl.grounding.layout import Layout
from relrl.grounding.operations import Maker
from relrl.grounding.terms import Term, Terms
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Cpf, Fluent, Kind
from relrl.model.expressions import Aggregation, Atom, Matrix, Parameter
from relrl.model.traversal import Node, children, descendants, free_variables, is_random

_LARGEST_WRITTEN_OUT = 150_000
"""Bindings. Writing out more would take many seconds."""


def needs_loops(instantiator: Instantiator) -> bool:
    """Whether the cpfs and the reward have too many bindings to write out. It refuses what loops cannot run either."""
    model = instantiator.model
    roots = [(Aggregation("+", cpf.parameters, cpf.expression), cpf.position) for cpf in model.cpfs.values()]
    roots += [(Aggregation("+", (), model.reward.expression), model.reward.position)] if model.reward else []
    if model.schemas is not None or any(isinstance(node, Matrix) for root, _ in roots for node in descendants(root)):
        return False
    written_out, rounds = 0.0, 0
    for root, _ in roots:
        atoms = instantiator.layout.count([parameter.type for parameter in root.parameters])
        written_out += atoms + _written_out(instantiator, root.body, atoms, _types(root.parameters))
    if written_out <= _LARGEST_WRITTEN_OUT:
        return False
    for root, position in roots:
        rounds += _rounds(instantiator.layout, root)
        limits.LOOP_ROUNDS.check(rounds, "One step", position)
    return True


def _written_out(instantiator: Instantiator, node: Node, runs: float, types: Mapping[str, str]) -> float:
    """The bindings in so many copies of a node. A quantifier that does not draw is shared where it can be."""
    if not isinstance(node, Aggregation):
        return sum(_written_out(instantiator, child, runs, types) for child in children(node))
    if not is_random(node):
        runs = min(runs, instantiator.layout.count([types[name] for name in free_variables(node)]))
    runs *= instantiator.quantified(node).expected
    return runs + _written_out(instantiator, node.body, runs, {**types, **_types(node.parameters)})


def _rounds(layout: Layout, node: Node) -> int:
    inside = sum(_rounds(layout, child) for child in children(node))
    if isinstance(node, Aggregation):
        return layout.count([parameter.type for parameter in node.parameters]) * (1 + inside)
    return inside


def _types(parameters: Sequence[Parameter]) -> dict[str, str]:
    return {parameter.name: parameter.type for parameter in parameters}


class LoopInstantiator(Instantiator):
    """Binds each variable to a loop's counter. It needs a layout from which no atom was pruned."""

    def __init__(self, layout: Layout, terms: Terms, faults: Faults) -> None:
        super().__init__(layout, terms, faults)
        self._sparse = {}
        self._arrays: dict[str, int] = {}

    def step(self) -> Term:
        model, terms = self.model, self.terms
        statements = [
            self.within("the cpf of ", x.fluent, x.position, self._update(x), {}) for x in model.cpfs.values()
        ]
        reward = self.formula("the reward", model.reward) if model.reward else terms.false
        return terms.do([*statements, terms.increase(terms.word(REWARD), reward)])

    def _update(self, cpf: Cpf) -> Maker:
        fluent, terms, value = self.model.fluents[cpf.fluent], self.terms, self.maker(cpf.expression)

        def save(binding: dict[str, Term]) -> Term:
            place = self._place_of(fluent, [binding[parameter.name] for parameter in cpf.parameters])
            number = terms.once(value(binding))
            checked = number if number.boolean else terms.checked(number, self._fail("the value is not a number"))
            statement = terms.make("save", (checked, place), self._array(fluent, primed=True))
            return self.observing(statement) if fluent.kind is Kind.OBSERVATION else statement

        return self._nest("do", cpf.parameters, save)

    def _aggregation(self, node: Aggregation) -> Maker:
        if node.operator.startswith("arg"):
            return super()._aggregation(node)
        return self._nest(node.operator, node.parameters, self.maker(node.body))

    def _nest(self, operator: str, parameters: Sequence[Parameter], body: Maker) -> Maker:
        if not parameters:
            return body
        objects, inner = self.model.types[parameters[0].type], self._nest(operator, parameters[1:], body)

        def make(binding: dict[str, Term]) -> Term:
            if not objects:
                return self.terms.nothing if operator == "do" else self.operations.join(operator, [])
            counter = self.terms.word(self.layout.reserve(np.zeros(1)), 0, len(objects) - 1)
            value = self.terms.select(counter, 0, [self._term(name) for name in objects])
            return self.terms.loop(operator, counter, len(objects), inner({**binding, parameters[0].name: value}))

        return make

    def _atom(self, atom: Atom, primed: bool) -> Maker:
        fluent, makers = self.model.fluents[atom.fluent], [self.maker(argument) for argument in atom.arguments]

        def make(binding: dict[str, Term]) -> Term:
            if not self.layout.count(fluent.types):
                return self.terms.false
            place = self._place_of(fluent, [make(binding) for make in makers])
            return self.terms.make("load", (place,), self._array(fluent, primed), fluent.range == "bool")

        return super()._atom(atom, primed) if fluent.kind is Kind.STATIC and not makers else make

    def _place_of(self, fluent: Fluent, objects: Sequence[Term]) -> Term:
        """An atom's place in its fluent's array."""
        strides = [self.layout.count(fluent.types[n + 1 :]) for n in range(len(objects))]
        places = [
            self._select(x, self.model.types[name], self._index_in(name))
            for x, name in zip(objects, fluent.types, strict=True)
        ]
        return self.terms.sum(zip(strides, places, strict=True))

    def _index_in(self, type_name: str) -> Callable[[str], Term]:
        indices = {name: index for index, name in enumerate(self.model.types[type_name])}
        return lambda name: self.terms.constant(indices[name])

    def _array(self, fluent: Fluent, primed: bool) -> tuple[int, bool]:
        """Where a fluent's array starts, and whether that is the address of a bit."""
        layout = self.layout
        regions = {Kind.STATE: layout.state, Kind.ACTION: layout.action, Kind.OBSERVATION: layout.observation}
        if region := regions.get(fluent.kind):
            first = GroundAtom(fluent.name, next(layout.tuples(fluent.types)))
            leaf = self.leaf(region, first, layout.width * (primed and fluent.kind is Kind.STATE))
            return leaf.data, leaf.op == "bit"
        if fluent.name not in self._arrays:
            limits.GROUND_ATOMS.check(layout.count(fluent.types), f"The array of '{fluent.name}'", fluent.position)
            values = (layout.encode(self.model.value(fluent.name, objects)) for objects in layout.tuples(fluent.types))
            is_static = fluent.kind is Kind.STATIC
            self._arrays[fluent.name] = layout.reserve(
                np.fromiter(values, float) if is_static else np.zeros(layout.count(fluent.types))
            )
        return self._arrays[fluent.name], False
