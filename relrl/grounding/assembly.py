"""Terms to instructions."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.costs import EAGER_BUDGET, EagerCosts, is_cheap, shared_terms
from relrl.grounding.layout import Layout, bit_mask
from relrl.grounding.listing import Jumps, Listing
from relrl.grounding.literals import split_literals, tallies, word_tests
from relrl.grounding.tabulation import Table, Tabulator
from relrl.grounding.terms import Term

Result = TypeVar("Result")
_MOST_COUNTED = 32
_COMPARISONS = {"<": ops.LESS, "==": ops.EQUAL}
_LOOP_STARTS = {"and": 0.0, "or": 1.0, "+": 0.0, "*": 1.0, "min": math.inf, "max": -math.inf}
"""What a loop's result starts as. For `and` and `or`, that is its value if the loop is left early."""
_ARITHMETIC = {"*": ops.MULTIPLY, "/": ops.DIVIDE, "min": ops.MINIMUM, "max": ops.MAXIMUM}


class Assembler:
    """Assembles routes, which are sequences of statements. A statement is emitted once, however many routes run it.

    A costly expression with several users becomes a subroutine that runs at most once per step, at its first use.
    """

    def __init__(self, layout: Layout, routes: Sequence[Sequence[Term]], reserved: int) -> None:
        self._width, self._out = layout.width, Listing(layout.size + reserved)
        self._cells: dict[Term, int] = {}
        self._calls: dict[Term, Jumps] = {}
        self._written_out: set[Term] = set()
        self._unwritten: list[Term] = []
        self._eager, self._split = EagerCosts(), cache(_split)
        statements = dict.fromkeys(itertools.chain.from_iterable(routes))
        self._shared = shared_terms(statements)
        self._tabulator = Tabulator(self._shared)
        self._computed: dict[Term, int] = {}
        """The shared terms that are sure to have been computed when the next instruction runs, in that order."""
        self._is_certain = True
        """Whether the next instruction runs whenever its statement does."""
        self._is_failing = False
        """Whether the next instruction runs only to find the fault that a table foretold."""
        spans = {statement: self._span(statement) for statement in statements}
        # A span ends when its last address is reached, so no subroutine may start there.
        self._out.emit(ops.JUMP)
        self._write_subroutines()
        self.code = self._out.code(map(spans.__getitem__, route) for route in routes)
        self.frame = self._out.frame()

    def _span(self, statement: Term) -> tuple[int, int]:
        start, self._computed = self._out.here, {}
        self._run(statement)
        return start, self._out.here

    def _offset(self, term: Term, origin: int) -> int:
        if not origin:
            return self._value(term)
        self._out.emit(
            ops.MULTIPLY_ADD,
            offset := self._out.allocate(),
            self._value(term),
            self._out.constant(1.0),
            self._out.constant(-origin),
        )
        return offset

    def _run(self, statement: Term) -> None:
        match statement.op:
            case "do":
                changes, others = self._split(statement.args)
                self._change(changes)
                self._run_all(others)
            case "assign":
                self._assign(statement)
            case "increase":
                self._accumulate(statement.data.data, statement.args[0])
            case "fetch":
                self._out.emit(ops.LOAD, *statement.data)
            case "for":
                self._loop(statement, 0)
            case "save":
                (start, is_bit), (value, place) = statement.data, map(self._value, statement.args)
                if is_bit:
                    self._out.emit(ops.SAVE_BIT, 0, value, place, start)
                else:
                    self._store(number := self._out.allocate(), value, 0)
                    self._out.emit(ops.SAVE, start, number, place)
            case "copy":
                self._out.emit(ops.MOVE, *statement.data)
            case "when":
                self._fork(statement, None)
            case "one of":
                weights = self._out.preset(statement.data)
                self._out.emit(
                    ops.PICK, index := self._out.allocate(), weights, len(statement.args), self._out.constant(1.0)
                )
                self._dispatch(index, 0, statement.args, None)
            case _:
                self._value(statement)

    def _run_all(self, statements: Sequence[Term]) -> None:
        """Bits of one word that the same few bits decide share a table, which is read in the place of the first."""
        decisions: dict[int, list[int]] = defaultdict(list)
        for place, statement in enumerate(statements):
            if statement.op == "assign" and statement.data[0].op == "bit" and statement.args[0].settled:
                decisions[statement.data[0].data >> 6].append(place)
        leading, joined = {}, set[int]()
        for word, places in decisions.items():
            masked = [(bit_mask(statements[n].data[0].data), statements[n].args[0]) for n in places]
            for table, members in self._tabulator.sums(masked):
                leading[places[min(members)]] = word, table, sum(masked[n][0] for n in members)
                joined.update(places[n] for n in members)
        for place, statement in enumerate(statements):
            if place in leading:
                self._out.look_up(ops.DECIDE, *leading[place])
            elif place not in joined:
                self._run(statement)

    def _change(self, changes: Sequence[tuple[int, int, int]]) -> None:
        for word, mask, want in changes:
            self._out.emit(ops.CHANGE, word, word + self._width, 0, mask, want)

    def _assign(self, statement: Term) -> None:
        (target, fault), (value,) = statement.data, statement.args
        if is_change(statement):
            self._change(self._split((statement,))[0])
        elif target.op == "word" and (value.boolean or not value.args):
            self._into(value, target.data)
        elif target.op == "word":
            self._store(target.data, self._value(value), fault)
        else:
            word, mask = target.data >> 6, bit_mask(target.data)
            random = value.op == "flip"
            if (table := self._tabulator.table(value.args[0] if random else value)) and not table.can_fail:
                entries = table.values if random else -table.values.astype(np.int64)
                self._out.look_up(ops.CHANCE if random else ops.DECIDE, word, Table(table.axes, entries), mask)
            elif random and value.args[0].op == "constant":
                self._out.look_up(ops.CHANCE, word, Table((), np.array([value.args[0].data])), mask)
            else:
                self._out.emit(ops.PUT, word, self._value(value), 0, mask)

    def _store(self, target: int, source: int, fault: int) -> None:
        # Adding 0 turns -0.0 into 0.0, so that equal states have equal words.
        self._out.emit(ops.MULTIPLY_ADD, target, source, self._out.constant(1.0), self._out.constant(0.0))
        if fault:
            is_number = self._out.emit(ops.JUMP_IF_EQUAL, source, source)
            self._out.emit(ops.FAIL, fault, source)
            self._out.land([is_number])

    def _perhaps(self, emit: Callable[..., Result], *args: Any) -> Result:
        """Emits code that a jump may skip."""
        was_certain, self._is_certain, computed = self._is_certain, False, len(self._computed)
        result = emit(*args)
        self._is_certain = was_certain
        while len(self._computed) > computed:
            self._computed.popitem()
        return result

    def _value(self, term: Term) -> int:
        """Emits what computes the term, and gives the address of the result."""
        if term.op == "constant":
            return self._out.constant(term.data)
        if term.op == "word":
            return term.data
        if term not in self._shared:
            self._compute(term, target := self._out.allocate())
            return target
        if term not in self._computed:
            self._computed[term] = self._recall(term)
        return self._computed[term]

    def _recall(self, term: Term) -> int:
        if term not in self._cells:
            self._cells[term] = self._out.allocate(3)
        cell = self._cells[term]
        if self._is_certain and term.settled and term not in self._written_out:
            self._written_out.add(term)
            self._compute(term, cell)
            self._out.emit(ops.MOVE, cell + 1, ops.EPOCH)
        else:
            if term not in self._calls:
                self._unwritten.append(term)
            self._calls.setdefault(term, []).append(self._out.emit(ops.CALL, cell))
        return cell

    def _write_subroutines(self) -> None:
        starts, self._is_certain = {}, False
        while self._unwritten:
            term = self._unwritten.pop()
            starts[term], self._computed = self._out.here, {}
            self._compute(term, self._cells[term])
            self._out.emit(ops.RETURN, self._cells[term])
        for term, calls in self._calls.items():
            self._out.land(calls, starts[term])

    def _into(self, term: Term, target: int | None) -> None:
        """Leaves an expression's value at `target`, or runs a statement if that is None."""
        if target is None:
            self._run(term)
        elif term.op in ("constant", "word") or term in self._shared:
            self._out.emit(ops.MOVE, target, self._value(term))
        else:
            self._compute(term, target)

    def _compute(self, term: Term, target: int) -> None:
        if self._is_failing or not (table := self._tabulator.table(term)):
            self._work_out(term, target)
            return
        self._out.look_up(ops.LOOKUP, target, table)
        if table.can_fail:
            is_number, self._is_failing = self._out.emit(ops.JUMP_IF_EQUAL, target, target), True
            self._perhaps(self._work_out, term, target)
            self._is_failing = False
            self._out.land([is_number])

    def _work_out(self, term: Term, target: int) -> None:
        match term.op:
            case "once":
                self._into(term.args[0], target)
            case "sum":
                self._sum(term, target)
            case "if" if self._eager.of(term.args[1]) + self._eager.of(term.args[2]) <= EAGER_BUDGET:
                self._out.emit(ops.SELECT, target, *map(self._value, term.args))
            case "and" | "or" if self._eager.of(term) <= EAGER_BUDGET or self._is_countable(term):
                self._join(term, target)
            case "if":
                self._fork(term, target)
            case "select" if all(option.op == "constant" for option in term.args[1:]):
                first = self._out.preset([option.data for option in term.args[1:]])
                self._out.emit(ops.LOAD, target, first, self._offset(term.args[0], term.data))
            case "select":
                self._dispatch(self._value(term.args[0]), term.data, term.args[1:], target)
            case "loop":
                self._loop(term, target)
            case "pick":
                self._pick(term, target)
            case "<" | "==" | "not" if (inner := term.args[0] if term.op == "not" else term).op in _COMPARISONS:
                left, right = map(self._value, inner.args)
                self._out.emit(_COMPARISONS[inner.op], target, left, right, 0, term.op == "not")
            case "and" | "or" | "not":
                self._out.emit(ops.MOVE, target, self._out.constant(0.0))
                skip = self._test(term, False)
                self._out.emit(ops.MOVE, target, self._out.constant(1.0))
                self._out.land(skip)
            case _:
                self._apply(term, target, *[self._value(arg) for arg in term.args])

    def _is_countable(self, term: Term) -> bool:
        sound = (self._eager.of(arg) < math.inf and self._tabulator.is_small(arg) for arg in term.args)
        return len(term.args) <= _MOST_COUNTED and all(sound)

    def _join(self, term: Term, target: int) -> None:
        """An `and` or an `or` without a jump, by counting the operands that hold."""
        self._out.emit(ops.MOVE, count := self._out.allocate(), self._out.constant(0.0))
        self._add(count, term.args, [1.0] * len(term.args))
        self._out.emit(ops.LESS, target, self._out.constant(len(term.args) - 1.0 if term.op == "and" else 0.0), count)

    def _apply(self, term: Term, target: int, b: int = 0, c: int = 0) -> None:
        match term.op:
            case "*":
                self._out.emit(ops.MULTIPLY, target, b, c)
            case "function" if term.data in _ARITHMETIC:
                self._out.emit(_ARITHMETIC[term.data], target, b, c)
            case "function":
                self._out.emit(ops.FUNCTION, target, b, c, ops.FUNCTIONS.index(term.data))
            case "load" if term.data[1]:
                self._out.emit(ops.LOAD_BIT, target, 0, b, term.data[0])
            case "load":
                self._out.emit(ops.LOAD, target, term.data[0], b)
            case "flip":
                self._out.emit(ops.FLIP, target, b)
            case "sample" if term.data[1] == "unit":
                self._out.emit(ops.UNIT, target)
            case "sample" if term.data[1] == "gauss":
                accepted = self._out.emit(ops.GAUSS, target, layer := self._out.allocate())
                self._out.emit(ops.SAMPLE, target, target, layer, ops.SAMPLERS.index("gauss"))
                self._out.land([accepted])
            case "sample":
                self._out.emit(ops.SAMPLE, target, b, c, ops.SAMPLERS.index(term.data[1]))
            case "fail":
                self._out.emit(ops.FAIL, term.data, b)

    def _loop(self, term: Term, target: int) -> None:
        (operator, counter, count), (body,) = term.data, term.args
        self._out.emit(ops.MOVE, epoch := self._out.allocate(), ops.EPOCH)
        self._out.emit(ops.MOVE, counter, self._out.constant(0.0))
        if operator != "do":
            self._out.emit(ops.MOVE, target, self._out.constant(_LOOP_STARTS[operator]))
        top = self._out.here
        done = self._perhaps(self._pass, operator, body, target)
        self._out.emit(ops.REPEAT, counter, count, top)
        if operator in ("and", "or"):
            self._out.emit(ops.MOVE, target, self._out.constant(1 - _LOOP_STARTS[operator]))
        self._out.land(done)
        self._out.emit(ops.MOVE, ops.EPOCH, epoch)

    def _pass(self, operator: str, body: Term, target: int) -> Jumps:
        """One pass of a loop. Gives the jumps that leave it early."""
        if operator in ("and", "or"):
            return self._jump(body, operator == "or")
        if operator == "do":
            self._run(body)
        elif operator == "+":
            self._accumulate(target, body)
        else:
            self._out.emit(_ARITHMETIC[operator], target, target, self._value(body))
        return []

    def _pick(self, term: Term, target: int) -> None:
        total, *weights = term.args
        first = self._out.allocate(len(weights))
        for address, weight in enumerate(weights, first):
            if weight.op == "constant":
                self._out.fix(address, weight.data)
            else:
                self._into(weight, address)
        self._out.emit(ops.PICK, target, first, len(weights), self._value(total))

    def _sum(self, term: Term, target: int) -> None:
        (constant, weights), (first, *rest) = term.data, term.args
        if first.boolean:
            self._out.emit(ops.MOVE, target, self._out.constant(constant))
            self._add(target, term.args, weights)
            return
        factors = self._value(first), self._out.constant(weights[0])
        self._out.emit(ops.MULTIPLY_ADD if constant else ops.MULTIPLY, target, *factors, self._out.constant(constant))
        self._add(target, rest, weights[1:])

    def _accumulate(self, target: int, amount: Term) -> None:
        if amount.op != "sum":
            self._add(target, [amount], [1.0])
            return
        if amount.data[0]:
            self._out.emit(
                ops.MULTIPLY_ADD, target, self._out.constant(amount.data[0]), self._out.constant(1.0), target
            )
        self._add(target, amount.args, amount.data[1])

    def _add(self, target: int, args: Sequence[Term], weights: Sequence[float]) -> None:
        literals, others = split_literals(args, weights)
        others += [(weight, literals.pop(weight)[0]) for weight, group in list(literals.items()) if len(group) == 1]
        joined = set[int]()
        for table, members in self._tabulator.sums(others) if len(others) > 1 else ():
            self._out.look_up(ops.LOOKUP, part := self._out.allocate(), table)
            self._out.emit(ops.MULTIPLY_ADD, target, part, self._out.constant(1.0), target)
            joined.update(members)
        others = [pair for place, pair in enumerate(others) if place not in joined]
        for weight, group in literals.items():
            for word, mask, want in tallies([literal.literal for literal in group]):
                self._out.emit(ops.ADD_COUNT, target, word, self._out.constant(weight), mask, mask ^ want)
        for weight, arg in others:
            tests = word_tests(x.literal for x in arg.args) if arg.op == "and" and is_cheap(arg) else []
            tests = word_tests([arg.literal]) if arg.is_literal else tests
            if len(tests) == 1:
                self._out.emit(ops.ADD_MATCH, target, tests[0][0], self._out.constant(weight), *tests[0][1:])
            elif arg.op == "and" and arg not in self._shared and self._eager.of(arg) > EAGER_BUDGET:
                skip = self._test(arg, False)
                self._out.emit(ops.MULTIPLY_ADD, target, self._out.constant(1.0), self._out.constant(weight), target)
                self._out.land(skip)
            else:
                self._out.emit(ops.MULTIPLY_ADD, target, self._value(arg), self._out.constant(weight), target)

    def _fork(self, term: Term, target: int | None) -> None:
        condition, then, otherwise = term.args
        skip = self._jump(condition, False)
        self._perhaps(self._into, then, target)
        if otherwise.op != "do" or otherwise.args:
            done = [self._out.emit(ops.JUMP)]
            self._out.land(skip)
            self._perhaps(self._into, otherwise, target)
            skip = done
        self._out.land(skip)

    def _dispatch(self, index: int, first: int, options: Sequence[Term], target: int | None) -> None:
        self._out.emit(ops.SKIP, index, first, len(options))
        entries: dict[Term, Jumps] = {}
        for option in options:
            entries.setdefault(option, []).append(self._out.emit(ops.JUMP))
        done: Jumps = []
        for place, (option, jumps) in enumerate(entries.items()):
            done += [self._out.emit(ops.JUMP)] if place else []
            self._out.land(jumps)
            self._perhaps(self._into, option, target)
        self._out.land(done)

    def _jump(self, term: Term, when: bool) -> Jumps:
        """Emits a test that jumps if the term's truth is `when`, and otherwise falls through."""
        if term.op in ("bit", "not", "and", "or", "<", "==") and term not in self._shared:
            return self._test(term, when)
        return [
            self._out.emit(
                ops.JUMP_UNLESS_EQUAL if when else ops.JUMP_IF_EQUAL, self._value(term), self._out.constant(0.0)
            )
        ]

    def _test(self, term: Term, when: bool) -> Jumps:
        if term.op == "not":
            return self._jump(term.args[0], not when)
        if term.op in ("<", "=="):
            op = ops.JUMP_IF_LESS if term.op == "<" else ops.JUMP_IF_EQUAL
            return [self._out.emit(op + (not when), *[self._value(arg) for arg in term.args])]
        # An `or` is an `and` of the negated operands, with the outcome negated too.
        passing, args = term.op != "or", term.args or (term,)
        tests = word_tests((x.literal[0], x.literal[1] == passing) for x in args if x.is_literal)
        steps: list[Term | tuple[int, int, int]] = [*tests, *(x for x in args if not x.is_literal)]
        jumps = [self._step(steps[0], passing, when == passing and len(steps) == 1)]
        later = (self._step(step, passing, when == passing and step is steps[-1]) for step in steps[1:])
        self._perhaps(jumps.extend, later)
        failures, last = list(itertools.chain(*jumps[:-1])), jumps[-1]
        if when != passing:
            return failures + last
        self._out.land(failures)
        return last

    def _step(self, step: Term | tuple[int, int, int], passing: bool, on_pass: bool) -> Jumps:
        if isinstance(step, Term):
            return self._jump(step, passing == on_pass)
        return [self._out.emit(ops.JUMP_IF_MATCH if on_pass else ops.JUMP_UNLESS_MATCH, step[0], 0, 0, *step[1:])]


def _split(statements: tuple[Term, ...]) -> tuple[list[tuple[int, int, int]], list[Term]]:
    """The outright changes, by word, and the other statements."""
    changes = word_tests((x.data[0].data, bool(x.args[0].data)) for x in statements if is_change(x))
    return changes, list(itertools.filterfalse(is_change, statements))


def is_change(statement: Term) -> bool:
    """Whether the statement adds or deletes an atom of the next state outright."""
    if statement.op != "assign" or statement.args[0].op != "constant":
        return False
    return statement.data[0].op == "bit" and not statement.data[0].settled
