"""Statements to instructions."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.calculation import Calculator
from relrl.grounding.costs import shared_terms
from relrl.grounding.layout import bit_mask
from relrl.grounding.listing import Listing
from relrl.grounding.literals import WordTest, word_tests
from relrl.grounding.tabulation import Table
from relrl.grounding.terms import Term, is_change


class Assembler:
    """Assembles routes, which are sequences of statements. A statement is emitted once, however many routes run it."""

    def __init__(self, width: int, routes: Sequence[Sequence[Term]], scratch: int) -> None:
        statements = dict.fromkeys(itertools.chain.from_iterable(routes))
        self._width, self._out, self._split = width, Listing(scratch), cache(_split)
        self._calculator = calculator = Calculator(self._out, shared_terms(statements))
        self._value, self._branching, self._tabulator = calculator.value, calculator.branching, calculator.tabulator
        spans = {statement: self._span(statement) for statement in statements}
        # A span ends when its last address is reached, so no subroutine may start there.
        self._out.emit(ops.JUMP)
        calculator.write_subroutines()
        self.code = self._out.code(map(spans.__getitem__, route) for route in routes)
        self.frame = self._out.frame()

    def _span(self, statement: Term) -> tuple[int, int]:
        start, self._branching.computed = self._out.here, {}
        self._run(statement)
        return start, self._out.here

    def _run(self, statement: Term) -> None:
        match statement.op:
            case "do":
                self._run_all(statement.args)
            case "assign":
                self._assign(statement)
            case "increase":
                self._calculator.accumulate(statement.data.data, statement.args[0])
            case "when":
                self._branching.fork(statement, self._run)
            case "one of":
                index, weights = self._out.allocate(), self._out.preset(statement.data)
                self._out.emit(ops.PICK, index, weights, len(statement.args), self._out.constant(1.0))
                self._branching.dispatch(index, 0, statement.args, self._run)
            case "for":
                with self._branching.own_epochs(), self._branching.passes(statement):
                    self._run(statement.args[0])
            case "save":
                self._save(statement)
            case "fetch":
                self._out.emit(ops.LOAD, *statement.data)
            case "copy":
                self._out.emit(ops.MOVE, *statement.data)
            case _:
                self._value(statement)

    def _run_all(self, statements: tuple[Term, ...]) -> None:
        changes, others = self._split(statements)
        for word, mask, want in changes:
            self._out.emit(ops.CHANGE, word, word + self._width, 0, mask, want)
        leading, tabulated = self._shared_tables(others) if len(others) > 1 else ({}, set())
        for place, statement in enumerate(others):
            if place in leading:
                self._out.look_up(ops.DECIDE, *leading[place])
            elif place not in tabulated:
                self._run(statement)

    def _shared_tables(self, statements: Sequence[Term]) -> tuple[dict[int, tuple[int, Table, int]], set[int]]:
        """Bits of a word that the same few bits decide share a table, which is read in the place of the first.

        This gives the word, the table and the mask for each such place, and the places of all that they cover.
        """
        decisions: dict[int, list[int]] = defaultdict(list)
        for place, statement in enumerate(statements):
            if statement.op == "assign" and statement.data[0].op == "bit" and statement.args[0].settled:
                decisions[statement.data[0].data >> 6].append(place)
        leading, tabulated = {}, set[int]()
        for word, places in decisions.items():
            masked = [(bit_mask(statements[n].data[0].data), statements[n].args[0]) for n in places]
            for table, members in self._tabulator.sums(masked):
                leading[places[min(members)]] = word, table, sum(masked[n][0] for n in members)
                tabulated.update(places[n] for n in members)
        return leading, tabulated

    def _assign(self, statement: Term) -> None:
        (target, fault), (value,) = statement.data, statement.args
        if is_change(statement):
            self._run_all((statement,))
        elif target.op == "bit":
            self._assign_bit(target.data >> 6, bit_mask(target.data), value)
        elif value.boolean or not value.args:
            self._calculator.into(target.data, value)
        else:
            self._store(target.data, self._value(value), fault)

    def _assign_bit(self, word: int, mask: int, value: Term) -> None:
        is_flip = value.op == "flip"
        table = self._tabulator.table(value.args[0] if is_flip else value)
        if is_flip and value.args[0].op == "constant":
            table = Table((), np.array([value.args[0].data]))
        if table is None or table.can_fail:
            self._out.emit(ops.PUT, word, self._value(value), 0, mask)
        elif is_flip:
            self._out.look_up(ops.CHANCE, word, table, mask)
        else:
            self._out.look_up(ops.DECIDE, word, Table(table.axes, -table.values.astype(np.int64)), mask)

    def _save(self, statement: Term) -> None:
        (start, is_bit), (value, place) = statement.data, map(self._value, statement.args)
        if is_bit:
            self._out.emit(ops.SAVE_BIT, 0, value, place, start)
        else:
            self._store(number := self._out.allocate(), value, 0)
            self._out.emit(ops.SAVE, start, number, place)

    def _store(self, target: int, source: int, fault: int) -> None:
        # Adding 0 turns -0.0 into 0.0, so that equal states have equal words.
        self._out.emit(ops.MULTIPLY_ADD, target, source, self._out.constant(1.0), self._out.constant(0.0))
        if fault:
            is_number = self._out.emit(ops.JUMP_IF_EQUAL, source, source)
            self._out.emit(ops.FAIL, fault, source)
            self._out.land([is_number])


def _split(statements: tuple[Term, ...]) -> tuple[list[WordTest], list[Term]]:
    """The outright changes, by word, and the other statements."""
    changes = word_tests((x.data[0].data, bool(x.args[0].data)) for x in statements if is_change(x))
    return changes, list(itertools.filterfalse(is_change, statements))
