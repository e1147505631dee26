"""RDDL's expressions: checked, and reduced to the model's few forms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from relrl.model.declarations import Fluent, Kind
from relrl.model.distributions import DISTRIBUTIONS
from relrl.model.expressions import (
    Aggregation,
    Conditional,
    Constant,
    Expression,
    Matrix,
    Parameter,
    Switch,
    Variable,
    apply,
)
from relrl.model.operators import OPERATORS
from relrl.parsing import sorts
from relrl.parsing.checker import Checker, applied, check_arity
from relrl.parsing.faults import Faults
from relrl.parsing.names import unknown
from relrl.parsing.rddl_draws import compact_discrete, discrete, draw
from relrl.parsing.rddl_values import KEYWORD_VALUES, case_labels, literal, object_of, spellings
from relrl.parsing.sorts import Sort, Typed
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary
from relrl.wording import listing

_OPERATIONS = {"disjunction": "or", "conjunction": "and", "negation": "not", "product": "*", "quotient": "/"}
_NUMERIC = [name for name, operator in OPERATORS.items() if operator.takes == "number"]
_FUNCTIONS = {name: name for name in _NUMERIC if name.isalpha() and name != "neg"} | {"fmod": "mod", "log": "/"}
_AGGREGATIONS = {"exists": "or", "forall": "and", "sum": "+", "prod": "*", "avg": "+"}
_AGGREGATIONS |= {name: name for name in ("min", "max", "argmin", "argmax", "det")}
_WITH_NEUTRAL_VALUE = ("exists", "forall", "sum", "prod")
_DELTAS = ("KronDelta", "DiracDelta")


class Use(NamedTuple):
    """A place that reads a fluent or, with no fluent, makes a random draw."""

    node: Node
    fluent: Fluent | None = None
    primed: bool = False


class RddlChecker(Checker):
    def __init__(self, vocabulary: Vocabulary, faults: Faults) -> None:
        super().__init__(vocabulary, faults)
        self.uses: list[Use] = []
        self.slots: list[Typed] = []
        """What the coming `_` marks stand for."""

    def take_uses(self) -> list[Use]:
        """The uses since the last call."""
        uses, self.uses = self.uses, []
        return uses

    def check(self, node: Node) -> Typed:
        parts = node.children
        match node.kind:
            case "atom" | "primed":
                return self._application(node)
            case "VARIABLE":
                return self.variable(node)
            case "ENUM" | "OBJECT":
                return self._object(node)
            case kind if kind == "NUMBER" or kind in KEYWORD_VALUES:
                value = literal(node)
                return Typed(Constant(value), sorts.sort_of_value(value))
            case "group":
                return self.check(parts[0])
            case kind if kind in _OPERATIONS:
                return self.operation(_OPERATIONS[kind], parts)
            case "equivalence":
                return applied("==", [self.expect(part, sorts.TRUTH) for part in parts])
            case "implication":
                return self.implication(*parts)
            case "comparison":
                return self._comparison(*parts)
            case "sum":
                rest = [self._signed(sign, term) for sign, term in zip(parts[1::2], parts[2::2], strict=True)]
                return applied("+", [self.expect(parts[0], sorts.NUMBER), *rest])
            case "sign":
                return self._signed(*parts)
            case "function":
                return self._function(parts[0], parts[1:])
            case "conditional":
                return self._conditional(*parts)
            case "switch":
                return self._switch(parts[0], parts[1:])
            case "aggregation":
                return self._aggregation(*parts)
            case "matrix":
                return self._matrix(*parts)
            case "discrete" | "compact_discrete":
                self.uses.append(Use(parts[0]))
                return (discrete if node.kind == "discrete" else compact_discrete)(self, *parts)
            case "vector":
                raise parts[0].error(f"{parts[0].quoted} must be the whole right-hand side of a cpf.")
        return self._slot(node)

    def argument(self, node: Node, type_name: str) -> Expression:
        if node.kind in ("ENUM", "OBJECT") or (_is_bare(node) and not self._holds_object(node.text)):
            return Constant(object_of(type_name, node, self.vocabulary))
        return self.fitting(node, self.check(node), type_name).expression

    def parameter(self, node: Node) -> Parameter:
        """A variable in scope, with its type."""
        variable, sort = self.variable(node)
        assert isinstance(variable, Variable)
        return Parameter(variable.name, self.vocabulary.narrowest(sort))

    def _slot(self, node: Node) -> Typed:
        if not self.slots:
            raise node.error("'_' has a meaning only in the arguments of a multivariate distribution.")
        return self.slots.pop(0)

    def _holds_object(self, name: str) -> bool:
        fluent = self.vocabulary.fluents.get(name)
        return fluent is not None and not fluent.types and fluent.range not in sorts.PRIMITIVE

    def _object(self, node: Node) -> Typed:
        objects = self.vocabulary.objects
        candidates = spellings(node, self.vocabulary)
        if not candidates:
            raise unknown("enum value" if node.kind == "ENUM" else "object", node, objects.meanings)
        return Typed(Constant(candidates[0]), objects.meanings[candidates[0]])

    def _application(self, node: Node) -> Typed:
        """A name with any arguments: a fluent, or else an object or a distribution."""
        name, *arguments = node.children
        fluent = self.vocabulary.fluents.get(name.text)
        if _is_bare(node) and (fluent is None or fluent.types) and spellings(name, self.vocabulary):
            return self._object(name)
        if fluent is not None:
            return self._read(fluent, node)
        if node.kind == "atom" and name.text in _DELTAS:
            check_arity(name, 1, arguments)
            return self.check(arguments[0])
        if node.kind == "atom" and name.text in DISTRIBUTIONS:
            self.uses.append(Use(name))
            return draw(self, name, *arguments)
        if name.text in _FUNCTIONS and arguments:
            raise name.error(f"unknown fluent {name.quoted}. The function takes square brackets: {name.text}[...].")
        left, _, right = name.text.partition("-")
        if left in self.vocabulary.fluents.meanings and (right.isdigit() or right in self.vocabulary.fluents.meanings):
            raise name.error(f"unknown fluent {name.quoted}. For a difference, write '{left} - {right}'.")
        others = [*DISTRIBUTIONS, *_DELTAS] if arguments else ["true", "false", *self.vocabulary.objects.meanings]
        raise unknown("fluent", name, [*self.vocabulary.fluents.meanings, *others])

    def _read(self, fluent: Fluent, node: Node) -> Typed:
        primed = node.kind == "primed"
        if primed and fluent.kind is not Kind.STATE:
            raise node.error(
                f"only a state-fluent has a next value, and '{fluent.name}' is declared {fluent.kind.value}."
            )
        self.uses.append(Use(node, fluent, primed))
        return Typed(self.atom(fluent, node, primed=primed), self.vocabulary.sort_of(fluent))

    def _signed(self, sign: Node, operand: Node) -> Typed:
        return self.operation("neg", [operand]) if sign.text == "-" else self.expect(operand, sorts.NUMBER)

    def _comparison(self, left: Node, comparator: Node, right: Node) -> Typed:
        if comparator.text in ("==", "~="):
            return self.equality(comparator.text.replace("~", "!"), left, right)
        return self.operation(comparator.text, [left, right])

    def _function(self, name: Node, arguments: Sequence[Node]) -> Typed:
        if name.text not in _FUNCTIONS:
            if name.text in DISTRIBUTIONS or name.text in self.vocabulary.fluents.meanings:
                raise name.error(f"{name.quoted} takes round brackets: {name.text}(...).")
            raise unknown("function", name, _FUNCTIONS)
        operator = _FUNCTIONS[name.text]
        check_arity(name, OPERATORS[operator].arity or 0, arguments)
        if name.text == "log":
            return applied(operator, [self.operation("ln", [argument]) for argument in arguments])
        return self.operation(operator, arguments)

    def _shared_sort(self, nodes: Sequence[Node], branches: Sequence[Typed]) -> Sort:
        shared = branches[0].sort
        for node, branch in zip(nodes, branches, strict=True):
            if not shared & branch.sort:
                wanted = f"{self.vocabulary.describe(shared)}, as in the branch before"
                raise self.vocabulary.mismatch(node, wanted, branch.sort)
            shared &= branch.sort
        return shared

    def _conditional(self, condition: Node, *nodes: Node) -> Typed:
        test = self.condition(condition)
        then, otherwise = self.check(nodes[0]), self.check(nodes[1])
        sort = self._shared_sort(nodes, [then, otherwise])
        return Typed(Conditional(test, then.expression, otherwise.expression), sort)

    def _switch(self, subject: Node, cases: Sequence[Node]) -> Typed:
        value, subject_sort = self.check(subject)
        if sorts.NUMBER in subject_sort:
            raise self.vocabulary.mismatch(subject, "an object or an enum value", subject_sort)
        type_name = self.vocabulary.narrowest(subject_sort)
        objects = self.vocabulary.inhabitants(type_name, subject)
        places = case_labels(type_name, cases, self.vocabulary)
        missing = [name for name in objects if name not in places]
        if missing and None not in places:
            raise subject.error(f"this switch has no case for {listing(missing)}, and no default.")
        nodes, branches = [case.children[-1] for case in cases], []
        for label, node in zip(places, nodes, strict=True):
            with self.repeated(node, len(missing) if label is None else 1):
                branches.append(self.check(node))
        by_object = tuple(branches[places[name if name in places else None]].expression for name in objects)
        return Typed(Switch(value, objects, by_object), self._shared_sort(nodes, branches))

    def _aggregation(self, name: Node, variables: Node, body: Node) -> Typed:
        if name.text not in _AGGREGATIONS:
            raise unknown("aggregation", name, [*_AGGREGATIONS, "Discrete", "UnnormDiscrete"])
        operator = _AGGREGATIONS[name.text]
        pairs = [parameter.children for parameter in variables.children]
        with self.binding((variable, self.vocabulary.types.resolve(of)) for variable, of in pairs) as parameters:
            term, sort = self.expect(body, sorts.TRUTH if operator in ("and", "or") else sorts.NUMBER)
        total = Aggregation(operator, parameters, term)
        if name.text not in _WITH_NEUTRAL_VALUE:
            sizes = [float(len(self.vocabulary.inhabitants(parameter.type, name))) for parameter in parameters]
        match name.text:
            case "exists" | "forall":
                return Typed(total, sorts.BOOL)
            case "avg":
                return Typed(apply("/", total, math.prod(sizes)), sorts.REAL)
            case "det":
                check_arity(name, 2, pairs)
                return self._square(name, parameters[0], parameters[1], term)
            case "argmin" | "argmax":
                check_arity(name, 1, pairs)
                return Typed(total, self.vocabulary.supertypes[parameters[0].type])
        return Typed(total, sort & sorts.INT)

    def _matrix(self, name: Node, row: Node, column: Node, body: Node) -> Typed:
        if row.text == column.text:
            raise column.error("the row and the column need different variables.")
        return self._square(name, self.parameter(row), self.parameter(column), self.number(body))

    def _square(self, name: Node, row: Parameter, column: Parameter, entry: Expression) -> Typed:
        rows, columns = (len(self.vocabulary.members[parameter.type]) for parameter in (row, column))
        if rows != columns:
            raise name.error(f"{name.quoted} needs a square matrix, but this one is {rows} by {columns}.")
        return Typed(Matrix(name.text, row, column, entry), sorts.REAL)


def _is_bare(node: Node) -> bool:
    return node.kind == "atom" and node.end == node.children[0].end
