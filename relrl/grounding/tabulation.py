"""Expressions over a few bits, counts and objects, as tables that the kernel reads without branching."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from relrl.grounding.axes import Axis, bit_by_bit, coordinates, entries, in_order
from relrl.grounding.literals import split_literals
from relrl.grounding.numerics import ELEMENTWISE
from relrl.grounding.terms import Term

_LARGEST_TABLE = 2048
_LARGEST_BY_BITS = 256
"""Up to this many entries, a table reads its bits one by one, and may serve several terms."""
_OPEN_GROUPS = 8
_WIDEST_RECOUNTED = 24
_TRUTHS = {True: np.array([0.0, 1.0]), False: np.array([1.0, 0.0])}
_TABULAR = {"constant", "bit", "word", "not", "and", "or", "<", "==", "sum", "*", "function", "if", "fail", "once"}


class Table(NamedTuple):
    axes: tuple[Axis, ...]
    values: np.ndarray

    @property
    def can_fail(self) -> bool:
        return math.isnan(self.values.max())


class Tabulator:
    """`shared` holds the terms that are computed once for several users. A wide one is not counted again."""

    def __init__(self, shared: Container[Term]) -> None:
        self._shared = shared
        self._known: dict[Term, frozenset[Axis] | None] = {}

    def table(self, term: Term) -> Table | None:
        """None if the term reads a number, draws, or needs too large a table. An entry is NaN where it fails."""
        if not (axes := self._axes(term)):
            return None
        if term.is_literal:
            return Table(tuple(axes), _TRUTHS[term.literal[1]])
        fine = bit_by_bit(axes) if len(axes) > 1 else axes
        ordered = in_order(fine if entries(fine) <= max(_LARGEST_BY_BITS, 2 * entries(axes)) else axes)
        with np.errstate(all="ignore"):
            values = _evaluate(term, coordinates(ordered), {})
        return None if np.isnan(values).all() else Table(ordered, values.astype(float))

    def is_small(self, term: Term) -> bool:
        """Whether the term reads so few bits that it can share a table."""
        return (axes := self._axes(term)) is not None and entries(bit_by_bit(axes)) <= _LARGEST_BY_BITS

    @np.errstate(all="ignore")
    def sums(self, weighted: Sequence[tuple[Any, Term]]) -> list[tuple[Table, list[int]]]:
        """Tables that each give the weighted sum of some terms that read the same few bits, with their places."""
        found = []
        for axes, places in self._groups([term for _, term in weighted]) if len(weighted) > 1 else ():
            grid, memo = coordinates(ordered := in_order(axes)), dict[Term, Any]()
            columns = {place: _evaluate(weighted[place][1], grid, memo) for place in places}
            if sound := [place for place in places if not np.isnan(columns[place]).any()]:
                parts = [weighted[n][0] * columns[n].astype(type(weighted[n][0])) for n in sound]
                found.append((Table(ordered, reduce(np.add, parts)), sound))
        return found

    def _groups(self, terms: Sequence[Term]) -> list[tuple[set[Axis], list[int]]]:
        """Each term joins the recent group to which it adds the fewest axes. One that stays alone is left out."""
        needs = {place: bit_by_bit(read) for place, term in enumerate(terms) if (read := self._axes(term))}
        groups: list[tuple[set[Axis], list[int]]] = []
        for place in sorted(needs, key=lambda place: min(needs[place])):
            need = needs[place]
            roomy = [group for group in groups[-_OPEN_GROUPS:] if entries(group[0] | need) <= _LARGEST_BY_BITS]
            if roomy:
                axes, places = min(roomy, key=lambda group: len(need - group[0]))
                axes |= need
                places.append(place)
            elif entries(need) <= _LARGEST_BY_BITS:
                groups.append((need, [place]))
        return [group for group in groups if len(group[1]) > 1]

    def _axes(self, term: Term) -> frozenset[Axis] | None:
        if term not in self._known:
            self._known[term] = self._find_axes(term) if term.op in _TABULAR else None
        return self._known[term]

    def _find_axes(self, term: Term) -> frozenset[Axis] | None:
        if term.op == "word":
            return frozenset([_object_axis(term)]) if term.high - term.low < _LARGEST_BY_BITS else None
        literals, others = _operands(term)
        axes = {_counter(group)[0] for group in literals.values()}
        for _, arg in others:
            inner = self._axes(arg) if arg.op != "word" or term.op in ("==", "<") else None
            if inner is None or entries(axes) > _LARGEST_TABLE:
                return None
            if arg in self._shared and sum(len(axis.literals) for axis in inner) > _WIDEST_RECOUNTED:
                return None
            axes |= inner
        return frozenset(axes) if entries(axes) <= _LARGEST_TABLE else None


def _operands(term: Term) -> tuple[dict[float, list[Term]], list[tuple[float, Term]]]:
    if term.is_literal:
        return {1.0: [term]}, []
    if term.op in ("and", "or", "sum"):
        return split_literals(term.args, term.data[1] if term.op == "sum" else [1.0] * len(term.args))
    return {}, [(1.0, arg) for arg in term.args]


def _counter(literals: Sequence[Term]) -> tuple[Axis, bool]:
    """The axis that literals share with their negations, and whether it counts those negations."""
    signs = [literal.literal for literal in literals]
    flipped = not min(signs)[1]
    return Axis.counting([(address, sign != flipped) for address, sign in signs]), flipped


def _object_axis(word: Term) -> Axis:
    """Only a word that holds an object, or counts through objects, has bounds."""
    return Axis(int(word.high - word.low) + 1, (), word.data, int(word.low))


def _count(literals: Sequence[Term], grid: dict[Axis, np.ndarray]) -> np.ndarray:
    axis, flipped = _counter(literals)
    if axis in grid:
        return len(literals) - grid[axis] if flipped else grid[axis]
    return reduce(np.add, [_count([literal], grid) for literal in literals])


def _evaluate(term: Term, grid: dict[Axis, np.ndarray], memo: dict[Term, Any]) -> Any:
    """The term at every entry of the table, with NaN where it fails."""
    if term.op in ("constant", "fail"):
        return term.data if term.op == "constant" else math.nan
    if term.op == "word":
        return grid[_object_axis(term)] + term.low
    if term not in memo:
        literals, others = _operands(term)
        tallies = [(weight, len(group), _count(group, grid)) for weight, group in literals.items()]
        args = [_evaluate(arg, grid, memo) for _, arg in others]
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
        case "once":
            return args[0]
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
