"""Folding the constants out of lifted conditions and effects."""

from collections.abc import Iterable
from typing import Any

from relrl.model.effects import NOTHING, Effect, ForEach, Together, When
from relrl.model.expressions import Constant, Expression, Operation
from relrl.model.traversal import map_children


def conjunction(parts: Iterable[Expression]) -> Expression:
    return _fold(Operation("and", tuple(parts)))


def disjunction(parts: Iterable[Expression]) -> Expression:
    return _fold(Operation("or", tuple(parts)))


def negation(part: Expression) -> Expression:
    return _fold(Operation("not", (part,)))


def simplified(node: Any) -> Any:
    return _fold(map_children(node, simplified))


def _fold(node: Any) -> Any:
    match node:
        case Operation("not", (Constant(value),)):
            return Constant(not value)
        case Operation("==", (Constant(left), Constant(right))):
            return Constant(left == right)
        case Operation("and" | "or" as operator, operands):
            decisive = Constant(operator == "or")
            flat = [x for part in operands for x in operands_of(part, operator)]
            kept = tuple(part for part in flat if not isinstance(part, Constant))
            if decisive in flat:
                return decisive
            if not kept:
                return Constant(operator == "and")
            return kept[0] if len(kept) == 1 else Operation(operator, kept)
        case When(Constant(value), effect):
            return effect if value else NOTHING
        case When(_, Together(())) | ForEach(_, Together(())):
            return NOTHING
        case Together(parts):
            effects: list[Effect] = [
                x for part in parts for x in (part.effects if isinstance(part, Together) else (part,))
            ]
            return Together(tuple(effects))
    return node


def operands_of(expression: Expression, operator: str) -> tuple[Expression, ...]:
    """The operands of an `and` or an `or`; any other expression is its only operand."""
    if isinstance(expression, Operation) and expression.operator == operator:
        return expression.operands
    return (expression,)
