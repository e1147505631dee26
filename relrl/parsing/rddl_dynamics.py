"""RDDL's cpfs, reward and conditions, and the rules on what each may read."""

from collections.abc import Sequence
from enum import Enum

from relrl.errors import InputError
from relrl.model.declarations import Cpf, Fluent, Formula, Kind
from relrl.model.expressions import Expression, Parameter, apply
from relrl.parsing import sorts
from relrl.parsing.checker import check_arity
from relrl.parsing.names import in_dependency_order
from relrl.parsing.rddl_expressions import RddlChecker, Use
from relrl.parsing.rddl_vectors import VectorDraw
from relrl.parsing.sorts import Typed
from relrl.parsing.tree import Node

_COMPUTED = (Kind.STATE, Kind.INTERMEDIATE, Kind.OBSERVATION)


class Influence(Enum):
    """What a value may depend on, besides the current state."""

    ACTION = "an action"
    CHANCE = "a random draw"
    NEXT_STATE = "the next state"
    OBSERVATION = "an observation"


class Dynamics:
    """Call `define` for each cpf and then `ordered_cpfs`, before asking for any formula."""

    def __init__(self, checker: RddlChecker) -> None:
        self.generated: dict[str, Fluent] = {}
        self._checker = checker
        self._vocabulary = checker.vocabulary
        self._cpfs: dict[str, list[Cpf]] = {}
        """By declared fluent: the cpfs of any fluents generated for it, and then its own."""
        self._heads: dict[str, Node] = {}
        self._uses: dict[str, list[Use]] = {}
        self._influences: dict[str, set[Influence]] = {}

    def define(self, cpf: Node) -> None:
        head, body = cpf.children
        name, *variables = head.children
        fluent = self._vocabulary.fluents.find(name)
        if fluent.name in self._heads:
            raise name.error(f"{name.quoted} already has a cpf, on line {self._heads[fluent.name].position.line}.")
        self._heads[fluent.name] = head
        _check_head(fluent, head)
        self._checker.take_uses()
        with self._checker.binding(zip(variables, fluent.types, strict=True)) as parameters:
            expression = self._in_range(fluent, body, self._right_side(fluent, parameters, body))
        self._cpfs.setdefault(fluent.name, []).append(Cpf(fluent.name, parameters, expression, head.position))
        self._uses[fluent.name] = self._checker.take_uses()

    def ordered_cpfs(self) -> dict[str, Cpf]:
        for fluent in self._vocabulary.fluents.meanings.values():
            with self._checker.faults.recovering():
                if fluent.kind in _COMPUTED and fluent.name not in self._heads:
                    raise InputError(f"the {fluent.kind.value} '{fluent.name}' has no cpf.", fluent.position)
        needs = {name: self._computed_among(uses) for name, uses in self._uses.items()}
        order = in_dependency_order(needs, self._heads, "these cpfs read one another within one step")
        for name in order:
            self._influences[name] = self._influences_on(self._uses[name])
            if self._vocabulary.fluents.meanings[name].kind is not Kind.OBSERVATION:
                self._forbid(self._uses[name], f"the cpf of '{name}'", {Influence.OBSERVATION})
        return {cpf.fluent: cpf for name in order for cpf in self._cpfs[name]}

    def reward(self, node: Node) -> Formula:
        formula, uses = self._formula(node, sorts.NUMBER)
        self._forbid(uses, "the reward", {Influence.OBSERVATION})
        return formula

    def state_condition(self, node: Node, role: str) -> Formula:
        formula, uses = self._formula(node, sorts.TRUTH)
        self._forbid(uses, role, set(Influence))
        return formula

    def action_condition(self, node: Node, role: str) -> tuple[Formula, bool]:
        """The condition, and whether it does depend on the action."""
        formula, uses = self._formula(node, sorts.TRUTH)
        self._forbid(uses, role, set(Influence) - {Influence.ACTION})
        return formula, Influence.ACTION in self._influences_on(uses)

    def _formula(self, node: Node, type_name: str) -> tuple[Formula, list[Use]]:
        self._checker.take_uses()
        expression = self._checker.expect(node, type_name).expression
        return node.formula(expression), self._checker.take_uses()

    def _right_side(self, fluent: Fluent, parameters: tuple[Parameter, ...], body: Node) -> Typed:
        if body.kind != "vector":
            return self._checker.check(body)
        vector = VectorDraw(self._checker, fluent.name, parameters, body)
        entry = vector.entry()
        self.generated |= {generated.name: generated for generated, _ in vector.generated}
        self._cpfs[fluent.name] = [cpf for _, cpf in vector.generated]
        return entry

    def _in_range(self, fluent: Fluent, body: Node, value: Typed) -> Expression:
        expression, sort = value
        needed = self._vocabulary.narrowest(self._vocabulary.sort_of(fluent))
        if needed in sort:
            return expression
        if needed == sorts.INTEGER and sorts.POWER in sort:
            return apply("round", expression)
        hint = " Use round[...], floor[...] or ceil[...]." if needed == sorts.INTEGER and sorts.NUMBER in sort else ""
        found = self._vocabulary.describe(sort)
        raise body.error(f"'{fluent.name}' holds {sorts.in_words(needed)}, but its cpf gives {found}.{hint}")

    def _computed_among(self, uses: Sequence[Use]) -> list[str]:
        """The fluents whose cpfs must run first."""
        read = (use.fluent.name for use in uses if use.fluent and (use.primed or use.fluent.kind is not Kind.STATE))
        return [name for name in read if name in self._uses]

    def _influences_on(self, uses: Sequence[Use]) -> set[Influence]:
        return {influence for use in uses for influence in self._influences_of(use)}

    def _influences_of(self, use: Use) -> set[Influence]:
        if use.fluent is None:
            return {Influence.CHANCE}
        if use.primed:
            return {Influence.NEXT_STATE}
        match use.fluent.kind:
            case Kind.ACTION:
                return {Influence.ACTION}
            case Kind.OBSERVATION:
                return {Influence.OBSERVATION}
            case Kind.INTERMEDIATE:
                return self._influences.get(use.fluent.name, set())
        return set()

    def _forbid(self, uses: Sequence[Use], role: str, forbidden: set[Influence]) -> None:
        for use in uses:
            if found := sorted(influence.value for influence in self._influences_of(use) & forbidden):
                with self._checker.faults.recovering():
                    raise use.node.error(f"{role} cannot depend on {found[0]}, as it does through {use.node.quoted}.")


def _check_head(fluent: Fluent, head: Node) -> None:
    name, *variables = head.children
    if fluent.kind not in _COMPUTED:
        raise name.error(f"the {fluent.kind.value} {name.quoted} cannot have a cpf.")
    if fluent.kind is Kind.STATE and head.kind != "primed":
        raise name.error(f"the cpf of a state-fluent gives its next value: write {fluent.name}' with a prime.")
    if fluent.kind is not Kind.STATE and head.kind == "primed":
        raise name.error(f"the {fluent.kind.value} {name.quoted} has no next value: leave out the prime.")
    check_arity(name, len(fluent.types), variables)
    for variable in variables:
        if variable.kind != "VARIABLE":
            raise variable.error(f"expected a variable, but found {variable.quoted}. One cpf covers all objects.")
