"""The values of expressions that hold only numbers, so that a bad one is found at load."""

import math
import operator
from collections.abc import Callable

from relrl.model.expressions import Constant, Expression, Operation

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "/": lambda dividend, divisor: dividend / divisor if divisor else math.nan,
    "neg": operator.neg,
    "max": max,
    "<=": operator.le,
    ">=": operator.ge,
    ">": operator.gt,
    "and": lambda *conditions: all(conditions),
}


def constant_value(expression: Expression) -> float | None:
    """None unless the expression is plain arithmetic on numbers."""
    if isinstance(expression, Constant) and not isinstance(expression.value, str):
        return float(expression.value)
    if not isinstance(expression, Operation) or expression.operator not in _FUNCTIONS:
        return None
    values = [constant_value(operand) for operand in expression.operands]
    if expression.operator == "and" and 0 in values:
        return 0.0
    return None if None in values else float(_FUNCTIONS[expression.operator](*values))
