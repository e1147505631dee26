"""PPDDL's conditions and numeric expressions."""

from contextlib import AbstractContextManager
from fractions import Fraction

from relrl.model.expressions import Aggregation, Constant, Expression, Parameter
from relrl.parsing import sorts
from relrl.parsing.checker import Checker, applied
from relrl.parsing.faults import Faults
from relrl.parsing.names import unknown
from relrl.parsing.ppddl_declarations import typed_list
from relrl.parsing.sorts import Typed
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

_CONNECTIVES = {"conjunction": "and", "disjunction": "or"}
_OPERATIONS = _CONNECTIVES | {"negation": "not", "sum": "+", "product": "*", "minus": "neg", "quotient": "/"}
_QUANTIFIERS = {"forall": "and", "exists": "or"}


def fraction(node: Node) -> Fraction:
    try:
        value = Fraction(node.text)
        float(value)
    except ZeroDivisionError:
        raise node.error(f"{node.quoted} divides by zero.") from None
    except (OverflowError, ValueError):
        raise node.error(f"the number {node.quoted} is too long or too large.") from None
    return value


class PpddlChecker(Checker):
    """`rewards` holds the functions that stand for the reward, in lower case, each with the sign of its worth."""

    def __init__(self, vocabulary: Vocabulary, faults: Faults, rewards: dict[str, int]) -> None:
        super().__init__(vocabulary, faults)
        self.rewards = rewards

    def check(self, node: Node) -> Typed:
        parts = node.children
        match node.kind:
            case "atom":
                return self._application(node)
            case "VARIABLE":
                return self.variable(node)
            case "NAME":
                name = self.vocabulary.objects.resolve(node)
                return Typed(Constant(name), self.vocabulary.objects.meanings[name])
            case "NUMBER":
                return Typed(Constant(float(fraction(node))), sorts.REAL)
            case kind if kind in _CONNECTIVES and not parts:
                return Typed(Constant(kind == "conjunction"), sorts.BOOL)
            case kind if kind in _QUANTIFIERS:
                with self.parameters(parts[0]) as parameters:
                    return Typed(Aggregation(_QUANTIFIERS[kind], parameters, self.condition(parts[1])), sorts.BOOL)
            case "implication":
                return self.implication(*parts)
            case "equality":
                return self.equality("==", *map(self._object_first, parts))
            case "comparison":
                return self.operation(parts[0].text, parts[1:])
            case "difference":
                return applied("+", [self.expect(parts[0], sorts.NUMBER), self.operation("neg", parts[1:])])
        return self.operation(_OPERATIONS[node.kind], parts)

    def argument(self, node: Node, type_name: str) -> Expression:
        """A variable may have a wider type than the argument, so long as some of its objects could fit."""
        term = self.check(node)
        unsure = node.kind == "VARIABLE" and type_name not in term.sort
        if unsure and self.vocabulary.overlap(type_name, self.vocabulary.narrowest(term.sort)):
            return term.expression
        return self.fitting(node, term, type_name).expression

    def parameters(self, node: Node | None) -> AbstractContextManager[tuple[Parameter, ...]]:
        return self.binding(typed_list(node.children if node else [], self.vocabulary))

    def reward_sign(self, atom: Node) -> int | None:
        """None unless the atom stands for the reward."""
        return self.rewards.get(atom.children[0].text.lower()) if len(atom.children) == 1 else None

    def _application(self, node: Node) -> Typed:
        name = node.children[0]
        if self.reward_sign(node):
            raise name.error(f"{name.quoted} is not part of the state: effects can only increase or decrease it.")
        fluent = self.vocabulary.fluents.get(name.text)
        if fluent is None:
            others = self.vocabulary.objects.meanings if node.start == name.start else ()
            raise unknown(self.vocabulary.fluents.noun, name, [*self.vocabulary.fluents.meanings, *others])
        return Typed(self.atom(fluent, node), self.vocabulary.sort_of(fluent))

    def _object_first(self, node: Node) -> Node:
        """Beside `=`, a name without brackets is an object if there is one, and otherwise a function."""
        return node.children[0] if node.kind == "atom" and self.vocabulary.objects.spelling(node.text) else node
