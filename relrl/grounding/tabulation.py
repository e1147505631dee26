"""Expressions over a few counts of literals, as tables that the kernel reads without branching."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from relrl.grounding.literals import split_literals
from relrl.grounding.terms import ELEMENTWISE, Term

Counter = frozenset[tuple[int, bool]]
"""Literals, by bit address and sign, of which a table's axis counts the true ones."""

_LARGEST_TABLE = 2048
_WIDEST_RECOUNTED = 24
_TABULAR = {"constant", "bit", "not", "and", "or", "<", "==", "sum", "*", "function", "if", "fail"}


class Table(NamedTuple):
    counters: tuple[Counter, ...]
    values: np.ndarray


def _operands(term: Term) -> tuple[dict[float, list[Term]], list[tuple[float, Term]]]:
    if term.is_literal:
        return {1.0: [term]}, []
    if term.op in ("and", "or", "sum"):
        return split_literals(term.args, term.data[1] if term.op == "sum" else [1.0] * len(term.args))
    return {}, [(1.0, arg) for arg in term.args]


def _counter(literals: Sequence[Term]) -> tuple[Counter, bool]:
    """The counter that literals share with their negations, and whether it counts those negations."""
    signs = [literal.literal for literal in literals]
    flipped = not min(signs)[1]
    return frozenset((address, sign != flipped) for address, sign in signs), flipped


def _size(counters: Iterable[Counter]) -> int:
    return math.prod(len(counter) + 1 for counter in counters)


class Tabulator:
    """`shared` holds the terms that are computed once for several users. A wide one is not counted again."""

    def __init__(self, shared: Container[Term]) -> None:
        self._shared = shared
        self._axes: dict[Term, tuple[Counter, ...] | None] = {}

    def table(self, term: Term) -> Table | None:
        """None if the term reads a number, draws, can fail, or needs too large a table."""
        counters = self._counters(term)
        if not counters:
            return None
        shape = [len(counter) + 1 for counter in counters]
        counts = dict(zip(counters, np.indices(shape, dtype=float).reshape(len(shape), -1), strict=True))
        with np.errstate(all="ignore"):
            values = np.broadcast_to(_evaluate(term, counts, {}), _size(counters)).astype(float)
        return None if np.isnan(values).any() else Table(counters, values)

    def _counters(self, term: Term) -> tuple[Counter, ...] | None:
        if term not in self._axes:
            self._axes[term] = self._find_counters(term) if term.op in _TABULAR else None
        return self._axes[term]

    def _find_counters(self, term: Term) -> tuple[Counter, ...] | None:
        literals, others = _operands(term)
        counters = {_counter(group)[0]: None for group in literals.values()}
        for _, arg in others:
            inner = self._counters(arg)
            if inner is None or _size(counters) > _LARGEST_TABLE:
                return None
            if arg in self._shared and sum(map(len, inner)) > _WIDEST_RECOUNTED:
                return None
            counters.update(dict.fromkeys(inner))
        return tuple(counters) if _size(counters) <= _LARGEST_TABLE else None


def _evaluate(term: Term, counts: dict[Counter, np.ndarray], memo: dict[Term, Any]) -> Any:
    """The term at every entry of the table, with NaN where it fails."""
    if term.op in ("constant", "fail"):
        return term.data if term.op == "constant" else math.nan
    if term not in memo:
        literals, others = _operands(term)
        tallies = []
        for weight, group in literals.items():
            counter, flipped = _counter(group)
            tallies.append((weight, len(group), len(group) - counts[counter] if flipped else counts[counter]))
        args = [_evaluate(arg, counts, memo) for _, arg in others]
        memo[term] = _combine(term, tallies, [weight for weight, _ in others], args)
    return memo[term]


def _combine(term: Term, tallies: list[tuple[float, int, np.ndarray]], weights: list[float], args: list[Any]) -> Any:
    if term.is_literal:
        return tallies[0][2]
    match term.op:
        case "and":
            return reduce(lambda x, y: np.where(x == 1, y, x), [(n == size) * 1.0 for _, size, n in tallies] + args)
        case "or":
            return reduce(lambda x, y: np.where(x == 0, y, x), [(n > 0) * 1.0 for _, _, n in tallies] + args)
        case "not":
            return 1.0 - args[0]
        case "sum":
            return sum(
                [w * n for w, _, n in tallies] + [w * x for w, x in zip(weights, args, strict=True)], term.data[0]
            )
        case "*":
            return args[0] * args[1]
        case "if":
            return np.where(args[0] == 1, args[1], args[2]) + 0 * args[0]
    function = ELEMENTWISE[term.data] if term.op == "function" else np.less if term.op == "<" else np.equal
    return np.where(np.isnan(args[0]) | np.isnan(args[-1]), math.nan, function(*args))
