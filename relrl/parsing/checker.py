"""What the expressions of both languages share: scopes, and the typing of atoms and operations."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager

from relrl import limits
from relrl.model.declarations import Fluent
from relrl.model.expressions import Atom, Expression, Operation, Parameter, Variable, apply
from relrl.model.operators import OPERATORS
from relrl.parsing import sorts
from relrl.parsing.faults import Faults
from relrl.parsing.names import unknown
from relrl.parsing.sorts import Typed
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary
from relrl.wording import counted

# It stands in for a faulty operand, and raises no further fault: it fits as a number, and has no known value.
_PLACEHOLDER = Typed(Variable("?"), sorts.BOOL)


def check_arity(name: Node, expected: int, arguments: Sized) -> None:
    if len(arguments) != expected:
        raise name.error(f"{name.quoted} takes {counted(expected, 'argument')}, not {len(arguments)}.")


class Checker(ABC):
    """Turns syntax into typed expressions. It records a faulty operand, and goes on to the next."""

    def __init__(self, vocabulary: Vocabulary, faults: Faults) -> None:
        self.vocabulary = vocabulary
        self.faults = faults
        self.scope: ChainMap[str, Typed] = ChainMap()
        self._copies = 1
        self._written_out = 0

    @abstractmethod
    def check(self, node: Node) -> Typed: ...

    @abstractmethod
    def argument(self, node: Node, type_name: str) -> Expression:
        """An argument of a fluent."""

    def expect(self, node: Node, type_name: str) -> Typed:
        with self.faults.recovering():
            return self.fitting(node, self.check(node), type_name)
        return _PLACEHOLDER

    def fitting(self, node: Node, typed: Typed, type_name: str) -> Typed:
        if type_name not in typed.sort:
            raise self.vocabulary.mismatch(node, sorts.in_words(type_name), typed.sort)
        return typed

    def condition(self, node: Node) -> Expression:
        return self.expect(node, sorts.TRUTH).expression

    def number(self, node: Node) -> Expression:
        return self.expect(node, sorts.NUMBER).expression

    @contextmanager
    def binding(self, declared: Iterable[tuple[Node, str]]) -> Iterator[tuple[Parameter, ...]]:
        """Brings variables with their types into scope. One that would shadow another gets a prime."""
        parameters, meanings = [], {}
        for variable, type_name in declared:
            key = self.vocabulary.fold(variable.text)
            if key in meanings:
                raise variable.error(f"the variable {variable.quoted} is declared twice.")
            name = variable.text + "'" * sum(key in level for level in self.scope.maps)
            parameters.append(Parameter(name, type_name))
            meanings[key] = Typed(Variable(name), self.vocabulary.supertypes[type_name])
        self.scope = self.scope.new_child(meanings)
        try:
            yield tuple(parameters)
        finally:
            self.scope = self.scope.parents

    @contextmanager
    def repeated(self, node: Node, times: int) -> Iterator[None]:
        """Counts the node as written out that often, since nested shorthands could grow without bound."""
        outer = self._copies
        self._written_out += outer * max(times - 1, 0) * (node.end - node.start)
        limits.FILE_SIZE.check(self._written_out, "written out for each object, this", node.position)
        self._copies *= max(times, 1)
        try:
            yield
        finally:
            self._copies = outer

    def variable(self, node: Node) -> Typed:
        meaning = self.scope.get(self.vocabulary.fold(node.text))
        if meaning is None:
            raise unknown("variable", node, self.scope)
        return meaning

    def atom(self, fluent: Fluent, node: Node, *, primed: bool = False) -> Atom:
        name, *arguments = node.children
        check_arity(name, len(fluent.types), arguments)
        checked = []
        for argument, type_name in zip(arguments, fluent.types, strict=True):
            with self.faults.recovering():
                checked.append(self.argument(argument, type_name))
        return Atom(fluent.name, tuple(checked), primed)

    def operation(self, operator: str, operands: Sequence[Node]) -> Typed:
        needed = sorts.TRUTH if OPERATORS[operator].takes == "bool" else sorts.NUMBER
        return applied(operator, [self.expect(operand, needed) for operand in operands])

    def implication(self, premise: Node, conclusion: Node) -> Typed:
        return Typed(apply("or", apply("not", self.condition(premise)), self.condition(conclusion)), sorts.BOOL)

    def equality(self, operator: str, left: Node, right: Node) -> Typed:
        first, second = self.check(left), self.check(right)
        if not first.sort & second.sort:
            describe = self.vocabulary.describe
            raise right.error(
                f"cannot compare {left.quoted}, which is {describe(first.sort)}, "
                f"with {right.quoted}, which is {describe(second.sort)}."
            )
        return applied(operator, [first, second])


def applied(operator: str, operands: Sequence[Typed]) -> Typed:
    """An operation on operands that are known to suit it."""
    gives = OPERATORS[operator].gives
    sort = sorts.INT.intersection(*(x.sort for x in operands)) if gives == "operands" else sorts.PRIMITIVE[gives]
    if operator == "pow" and all(sorts.POWER in operand.sort for operand in operands):
        sort = sorts.WHOLE
    return Typed(Operation(operator, tuple(operand.expression for operand in operands)), sort)
