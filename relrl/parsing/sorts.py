"""The static types of expressions.

A sort is the set of all types that an expression is sure to belong to. So it fits a type that is in the set, and
the sort of a choice between two expressions is the intersection of theirs. That covers numbers, type hierarchies and
an enum value that several types share.
"""

from typing import NamedTuple, TypeAlias

from relrl.model.expressions import Expression, Value

Sort: TypeAlias = frozenset[str]

# Worded for messages; the spaces keep them apart from declared types, one of which may be called `int`.
TRUTH = "a truth value"
INTEGER = "an integer"
POWER = "a power of integers"
"""A real number to the model, but one that may be rounded where an integer is needed."""
NUMBER = "a number"

_NARROWEST_FIRST = (TRUTH, INTEGER, POWER, NUMBER)
BOOL, INT, WHOLE, REAL = (frozenset(_NARROWEST_FIRST[start:]) for start in range(len(_NARROWEST_FIRST)))
PRIMITIVE = {"bool": BOOL, "int": INT, "real": REAL}


class Typed(NamedTuple):
    expression: Expression
    sort: Sort


def sort_of_value(value: Value) -> Sort:
    return BOOL if isinstance(value, bool) else INT if isinstance(value, int) else REAL


def in_words(type_name: str) -> str:
    return type_name if type_name in _NARROWEST_FIRST else f"an object of type '{type_name}'"
