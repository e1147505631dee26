"""Lifted expressions. Truth values count as 0 and 1 wherever a number is expected."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

Value: TypeAlias = bool | int | float | str
"""What a fluent holds. A string is the name of an object, or of an enum value with its `@`."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """A typed variable. Its name starts with `?`, and never shadows another in scope."""

    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Atom:
    """The value of a fluent, in the next state if `primed`. An argument is any object-valued expression."""

    fluent: str
    arguments: tuple[Expression, ...] = ()
    primed: bool = False


@dataclass(frozen=True, slots=True)
class Operation:
    """One of `operators.OPERATORS`, applied."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Conditional:
    """Only the branch that is taken is evaluated."""

    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True, slots=True)
class Switch:
    """The branch at the place of the subject's value in `objects`, which lists the subject's whole type."""

    subject: Expression
    objects: tuple[str, ...]
    branches: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Aggregation:
    """The body over all bindings, joined by `and`, `or`, `+`, `*`, `min` or `max`, or by `argmin` or `argmax`.

    The last two take one parameter, and give the first object with the best value.
    """

    operator: str
    parameters: tuple[Parameter, ...]
    body: Expression


@dataclass(frozen=True, slots=True)
class Matrix:
    """The entry at (`row`, `column`) of the `cholesky`, `inverse` or `pinverse` of a matrix, or its `det`.

    The matrix is the body over all bindings of the two parameters. `det` binds them; the others find them in scope.
    """

    operator: str
    row: Parameter
    column: Parameter
    body: Expression


@dataclass(frozen=True, slots=True)
class Draw:
    """A choice point: a sample of one of `distributions.DISTRIBUTIONS`, independent for each binding in scope.

    Within a distribution's formula, and in a labelled model, it names one of the simulator's own samplers instead.
    """

    distribution: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Pick:
    """A choice point: one of the objects, in proportion to the weights, which must sum to 1 if `normalised`."""

    objects: tuple[str, ...]
    weights: tuple[Expression, ...]
    normalised: bool = True


Expression: TypeAlias = (
    Constant | Variable | Atom | Operation | Conditional | Switch | Aggregation | Matrix | Draw | Pick
)

TRUE = Constant(True)
FALSE = Constant(False)


def apply(operator: str, *operands: Expression | float) -> Operation:
    """An operation, with plain numbers taken as constants."""
    return Operation(operator, tuple(Constant(x) if isinstance(x, int | float) else x for x in operands))
