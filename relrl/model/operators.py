"""The operators of expressions: what each takes, what it gives and where it is defined."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from relrl.model.expressions import Expression, apply

LARGEST_EXACT = 2**53


@dataclass(frozen=True)
class Operator:
    """`arity` None means any number of operands. A result of `operands` is `int` unless an operand is `real`.

    `defined` gives the condition on the operands, and `fault` is what an error calls its breach.
    """

    arity: int | None
    takes: Literal["bool", "number", "any"]
    gives: Literal["bool", "int", "real", "operands"]
    defined: Callable[..., Expression] | None = None
    fault: str = ""
    exact: bool = False
    """Whether the result hangs on the first operand's last digits, which a float loses past `LARGEST_EXACT`."""


def _division(gives: Literal["int", "real", "operands"]) -> Operator:
    return Operator(2, "number", gives, _nonzero_divisor, "division by zero", exact=gives != "real")


def _nonzero_divisor(_: Expression, divisor: Expression) -> Expression:
    return apply("!=", divisor, 0)


def _within_one(x: Expression) -> Expression:
    return apply("<=", apply("abs", x), 1)


def _positive(*operands: Expression) -> Expression:
    return apply("and", *(apply(">", x, 0) for x in operands))


def _real_power(base: Expression, exponent: Expression) -> Expression:
    whole = apply("==", exponent, apply("floor", exponent))
    finite = apply("or", apply(">=", exponent, 0), apply("!=", base, 0))
    return apply("and", finite, apply("or", whole, apply(">=", base, 0)))


OPERATORS: dict[str, Operator] = {
    "and": Operator(None, "bool", "bool"),
    "or": Operator(None, "bool", "bool"),
    "not": Operator(1, "bool", "bool"),
    **dict.fromkeys(["==", "!="], Operator(2, "any", "bool")),
    **dict.fromkeys(["<", "<=", ">", ">="], Operator(2, "number", "bool")),
    **dict.fromkeys(["+", "*"], Operator(None, "number", "operands")),
    **dict.fromkeys(["min", "max"], Operator(2, "number", "operands")),
    **dict.fromkeys(["neg", "abs"], Operator(1, "number", "operands")),
    **dict.fromkeys(["sgn", "round", "floor", "ceil"], Operator(1, "number", "int")),
    **dict.fromkeys(["cos", "sin", "tan", "atan", "cosh", "sinh", "tanh", "exp"], Operator(1, "number", "real")),
    **dict.fromkeys(["acos", "asin"], Operator(1, "number", "real", _within_one, "a sine or cosine beyond ±1")),
    **dict.fromkeys(
        ["ln", "lngamma", "gamma"], Operator(1, "number", "real", _positive, "an argument that is not positive")
    ),
    "/": _division("real"),
    "div": _division("int"),
    "mod": _division("operands"),
    "sqrt": Operator(1, "number", "real", lambda x: apply(">=", x, 0), "the square root of a negative number"),
    "pow": Operator(2, "number", "real", _real_power, "a power that is not a real number"),
    "hypot": Operator(2, "number", "real"),
}
"""`div` and `mod` round towards minus infinity, and `round` sends halves to the even neighbour."""
