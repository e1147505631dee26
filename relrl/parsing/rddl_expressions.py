"""RDDL's expressions: checked, and reduced to the model's few forms."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from relrl import limits
from relrl.model.declarations import Fluent, Kind
from relrl.model.distributions import DISTRIBUTIONS
from relrl.model.expressions import (
    Aggregation,
    Conditional,
    Constant,
    Draw,
    Expression,
    Matrix,
    Parameter,
    Pick,
    Switch,
    Variable,
    apply,
)
from relrl.model.operators import OPERATORS
from relrl.model.traversal import substitute
from relrl.parsing import sorts
from relrl.parsing.checker import Checker, applied, check_arity
from relrl.parsing.constants import constant_value
from relrl.parsing.faults import Faults, listing
from relrl.parsing.names import unknown
from relrl.parsing.rddl_values import KEYWORD_VALUES, literal, object_of, spellings
from relrl.parsing.sorts import Sort, Typed
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

_OPERATIONS = {"disjunction": "or", "conjunction": "and", "negation": "not", "product": "*", "quotient": "/"}
_FUNCTIONS = {
    name: name
    for name, operator in OPERATORS.items()
    if name.isalpha() and operator.takes == "number" and name != "neg"
} | {"fmod": "mod", "log": "/"}
_AGGREGATIONS = {"exists": "or", "forall": "and", "sum": "+", "prod": "*", "avg": "+"} | {
    name: name for name in ("min", "max", "argmin", "argmax", "det")
}
_DELTAS = ("KronDelta", "DiracDelta")
_SUM_TOLERANCE = 1e-5


class Use(NamedTuple):
    """A place that reads a fluent or, with no fluent, makes a random draw."""

    node: Node
    fluent: Fluent | None = None
    primed: bool = False


class RddlChecker(Checker):
    def __init__(self, vocabulary: Vocabulary, faults: Faults) -> None:
        super().__init__(vocabulary, faults)
        self.uses: list[Use] = []
        self._copies = 1
        self._written_out = 0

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
            case "discrete":
                return self._discrete(parts[0], parts[1], parts[2:])
            case "compact_discrete":
                return self._compact_discrete(*parts)
            case "vector":
                raise parts[0].error(f"{parts[0].quoted} must be the whole right-hand side of a cpf.")
        raise node.error("'_' can only be an argument of a fluent that a multivariate distribution takes.")

    def argument(self, node: Node, type_name: str) -> Expression:
        if node.kind in ("ENUM", "OBJECT") or (_is_bare(node) and not self._holds_object(node.text)):
            return Constant(object_of(type_name, node, self.vocabulary))
        return self.fitting(node, self.check(node), type_name).expression

    def parameter(self, node: Node) -> Parameter:
        """A variable in scope, with its type."""
        variable, sort = self.variable(node)
        if not isinstance(variable, Variable):
            raise node.error(f"{node.quoted} is bound by a Discrete, so it cannot index a matrix.")
        return Parameter(variable.name, self.vocabulary.narrowest(sort))

    @contextmanager
    def repeated(self, node: Node, times: int) -> Iterator[None]:
        """Counts the node as written out that often, since nested shorthands could grow without bound."""
        outer = self._copies
        self._copies *= max(times, 1)
        self._written_out += (self._copies - outer) * (node.end - node.start)
        try:
            limits.FILE_SIZE.check(self._written_out, "written out for each object, this", node.position)
            yield
        finally:
            self._copies = outer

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
            return self._draw(name, arguments)
        if name.text in _FUNCTIONS and arguments:
            raise name.error(f"unknown fluent {name.quoted}. The function takes square brackets: {name.text}[...].")
        others = [*DISTRIBUTIONS, *_DELTAS] if arguments else ["true", "false", *self.vocabulary.objects.meanings]
        raise unknown("fluent", name, [*others, *self.vocabulary.fluents.meanings])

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

    def _branches(self, nodes: Sequence[Node], copies: Sequence[int]) -> tuple[list[Expression], Sort]:
        """Alternatives, and the sort that they share."""
        expressions: list[Expression] = []
        shared: Sort | None = None
        for node, times in zip(nodes, copies, strict=True):
            with self.repeated(node, times):
                expression, sort = self.check(node)
            if shared and not shared & sort:
                describe = self.vocabulary.describe
                raise node.error(f"{node.quoted} is {describe(sort)}, but an earlier branch is {describe(shared)}.")
            expressions.append(expression)
            shared = shared & sort if shared else sort
        return expressions, shared or sorts.BOOL

    def _conditional(self, condition: Node, then: Node, otherwise: Node) -> Typed:
        test = self.condition(condition)
        branches, sort = self._branches([then, otherwise], [1, 1])
        return Typed(Conditional(test, *branches), sort)

    def _switch(self, subject: Node, cases: Sequence[Node]) -> Typed:
        value, subject_sort = self.check(subject)
        if sorts.NUMBER in subject_sort:
            raise subject.error(
                f"expected an object, but {subject.quoted} is {self.vocabulary.describe(subject_sort)}."
            )
        type_name = self.vocabulary.narrowest(subject_sort)
        objects = self._inhabitants(type_name, subject)
        places = self._labels(type_name, cases)
        missing = [name for name in objects if name not in places]
        if missing and None not in places:
            raise subject.error(f"this switch has no case for {listing(missing)}, and no default.")
        copies = [len(missing) if label is None else 1 for label in places]
        branches, sort = self._branches([case.children[-1] for case in cases], copies)
        return Typed(Switch(value, objects, tuple(branches[places[x if x in places else None]] for x in objects)), sort)

    def _labels(self, type_name: str, cases: Sequence[Node]) -> dict[str | None, int]:
        """The place of each object's case; None stands for the default."""
        places: dict[str | None, int] = {}
        for case in cases:
            label = None if case.kind == "default_case" else object_of(type_name, case.children[0], self.vocabulary)
            if label in places:
                raise case.error(f"there is already a case for {label or 'the default'}.")
            places[label] = len(places)
        return places

    def _inhabitants(self, type_name: str, node: Node) -> tuple[str, ...]:
        if not self.vocabulary.members[type_name]:
            raise node.error(f"{node.quoted} needs an object of type '{type_name}', but the instance has none.")
        return tuple(self.vocabulary.members[type_name])

    def _aggregation(self, name: Node, variables: Node, body: Node) -> Typed:
        if name.text not in _AGGREGATIONS:
            raise unknown("aggregation", name, [*_AGGREGATIONS, "Discrete", "UnnormDiscrete"])
        operator = _AGGREGATIONS[name.text]
        pairs = [parameter.children for parameter in variables.children]
        with self.binding((variable, self.vocabulary.types.resolve(of)) for variable, of in pairs) as parameters:
            term, sort = self.expect(body, sorts.TRUTH if operator in ("and", "or") else sorts.NUMBER)
        total = Aggregation(operator, parameters, term)
        if name.text in ("exists", "forall"):
            return Typed(total, sorts.BOOL)
        if name.text in ("sum", "prod"):
            return Typed(total, sort & sorts.INT)
        count = math.prod(float(len(self._inhabitants(parameter.type, name))) for parameter in parameters)
        if name.text == "avg":
            return Typed(apply("/", total, count), sorts.REAL)
        if name.text == "det":
            check_arity(name, 2, variables.children)
            return self._square(name, parameters[0], parameters[1], term)
        if name.text in ("argmin", "argmax"):
            check_arity(name, 1, variables.children)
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

    def _draw(self, name: Node, arguments: Sequence[Node]) -> Typed:
        distribution = DISTRIBUTIONS[name.text]
        check_arity(name, len(distribution.parameters), arguments)
        self.uses.append(Use(name))
        known_faults = len(self.faults)
        values = tuple([self.number(argument) for argument in arguments])
        if len(self.faults) == known_faults and constant_value(distribution.valid(*values)) == 0:
            given = listing([argument.quoted for argument in arguments])
            raise name.error(f"{name.text} needs {distribution.needs}, but is given {given}.")
        return Typed(Draw(name.text, values), sorts.PRIMITIVE[distribution.gives])

    def _discrete(self, name: Node, of: Node, outcomes: Sequence[Node]) -> Typed:
        type_name = self.vocabulary.types.resolve(of)
        objects = tuple(label for label in self._labels(type_name, outcomes) if label)
        rest = [outcome for outcome in outcomes if outcome.kind == "last_outcome"]
        if rest and (len(rest) > 1 or name.text != "Discrete"):
            raise rest[-1].error(
                "'otherwise' is what the other probabilities leave of 1, so only one Discrete outcome can have it."
            )
        known_faults = len(self.faults)
        weights = []
        for outcome in outcomes:
            if outcome.kind == "outcome":
                with self.repeated(outcome, 1 + len(rest)):
                    weights.append(self.number(outcome.children[1]))
        if rest:
            leftover = apply("+", 1, *(apply("neg", weight) for weight in weights))
            weights.insert(outcomes.index(rest[0]), apply("max", 0, leftover))
        return self._pick(name, type_name, objects, weights, check=len(self.faults) == known_faults)

    def _compact_discrete(self, name: Node, parameter: Node, body: Node) -> Typed:
        variable, of = parameter.children
        type_name = self.vocabulary.types.resolve(of)
        objects = self._inhabitants(type_name, name)
        known_faults = len(self.faults)
        with self.repeated(body, len(objects)), self.binding([(variable, type_name)]) as (bound,):
            weight = self.number(body)
        weights = [substitute(weight, {bound.name: Constant(member)}) for member in objects]
        return self._pick(name, type_name, objects, weights, check=len(self.faults) == known_faults)

    def _pick(
        self, name: Node, type_name: str, objects: tuple[str, ...], weights: Sequence[Expression], *, check: bool
    ) -> Typed:
        self.uses.append(Use(name))
        pick = Pick(objects, tuple(weights), normalised=name.text == "Discrete")
        if check:
            _check_constant_weights(name, pick)
        return Typed(pick, self.vocabulary.supertypes[type_name])


def _is_bare(node: Node) -> bool:
    return node.kind == "atom" and node.end == node.children[0].end


def _check_constant_weights(name: Node, pick: Pick) -> None:
    known = [value for value in map(constant_value, pick.weights) if value is not None]
    complete, total = len(known) == len(pick.weights), sum(known)
    if min(known, default=0) < -_SUM_TOLERANCE:
        raise name.error(f"{name.text} is given the negative weight {min(known):g}.")
    if pick.normalised and (total > 1 + _SUM_TOLERANCE or (complete and total < 1 - _SUM_TOLERANCE)):
        raise name.error(f"the probabilities of this Discrete sum to {total:g}, not 1.")
    if complete and total == 0:
        raise name.error(f"the weights of this {name.text} are all 0.")
