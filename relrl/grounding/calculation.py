"""Expressions to instructions."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from functools import partial

from relrl.grounding import instructions as ops
from relrl.grounding.branching import Branching
from relrl.grounding.costs import EAGER_BUDGET, EagerCosts, is_cheap
from relrl.grounding.listing import Jumps, Listing
from relrl.grounding.literals import split_literals, tallies, word_tests
from relrl.grounding.tabulation import Tabulator
from relrl.grounding.terms import Term

_MOST_COUNTED = 32
_COMPARISONS = {"<": ops.LESS, "==": ops.EQUAL}
_ARITHMETIC = {"*": ops.MULTIPLY, "/": ops.DIVIDE, "min": ops.MINIMUM, "max": ops.MAXIMUM}
_LOOP_STARTS = {"and": 0.0, "or": 1.0, "+": 0.0, "*": 1.0, "min": math.inf, "max": -math.inf}
"""What a loop's result starts as. For `and` and `or`, that is its value if the loop is left early."""


class Calculator:
    """A term in `shared` becomes a subroutine that runs at most once per step, at its first use."""

    def __init__(self, out: Listing, shared: Container[Term]) -> None:
        self._out, self._shared, self._eager = out, shared, EagerCosts()
        self.branching, self.tabulator = Branching(out, self.value, shared), Tabulator(shared)
        self._cells: dict[Term, int] = {}
        self._calls: dict[Term, Jumps] = {}
        self._written_out: set[Term] = set()
        self._unwritten: list[Term] = []
        self._is_failing = False
        """Whether the next instruction runs only to find the fault that a table foretold."""

    def value(self, term: Term) -> int:
        """Emits what computes the term, and gives the address of the result."""
        if term.op == "constant":
            return self._out.constant(term.data)
        if term.op == "word":
            return term.data
        if term not in self._shared:
            self._compute(term, target := self._out.allocate())
            return target
        if term not in self.branching.computed:
            self.branching.computed[term] = self._recall(term)
        return self.branching.computed[term]

    def into(self, target: int, term: Term) -> None:
        """Leaves the term's value at `target`."""
        if term.op in ("constant", "word") or term in self._shared:
            self._out.emit(ops.MOVE, target, self.value(term))
        else:
            self._compute(term, target)

    def accumulate(self, target: int, amount: Term) -> None:
        if amount.op != "sum":
            self._add(target, [amount], [1.0])
            return
        constant, weights = amount.data
        if constant:
            self._out.add(target, self._out.constant(constant))
        self._add(target, amount.args, weights)

    def write_subroutines(self) -> None:
        starts, self.branching.is_certain = {}, False
        while self._unwritten:
            term = self._unwritten.pop()
            starts[term], self.branching.computed = self._out.here, {}
            self._compute(term, self._cells[term])
            self._out.emit(ops.RETURN, self._cells[term])
        for term, calls in self._calls.items():
            self._out.land(calls, starts[term])

    def _recall(self, term: Term) -> int:
        if term not in self._cells:
            self._cells[term] = self._out.allocate(ops.CELL_WORDS)
        cell = self._cells[term]
        if self.branching.is_certain and term.settled and term not in self._written_out:
            self._written_out.add(term)
            self._compute(term, cell)
            self._out.emit(ops.MOVE, cell + 1, ops.EPOCH)
        else:
            if term not in self._calls:
                self._unwritten.append(term)
            self._calls.setdefault(term, []).append(self._out.emit(ops.CALL, cell))
        return cell

    def _compute(self, term: Term, target: int) -> None:
        if self._is_failing or not (table := self.tabulator.table(term)):
            self._work_out(term, target)
            return
        self._out.look_up(ops.LOOKUP, target, table)
        if table.can_fail:
            is_number, self._is_failing = self._out.emit(ops.JUMP_IF_EQUAL, target, target), True
            with self.branching.perhaps():
                self._work_out(term, target)
            self._is_failing = False
            self._out.land([is_number])

    def _work_out(self, term: Term, target: int) -> None:
        match term.op:
            case "once":
                self.into(target, term.args[0])
            case "sum":
                self._sum(term, target)
            case "if" if self._eager.of(term.args[1]) + self._eager.of(term.args[2]) <= EAGER_BUDGET:
                self._out.emit(ops.SELECT, target, *map(self.value, term.args))
            case "if":
                self.branching.fork(term, partial(self.into, target))
            case "select":
                self._select(term, target)
            case "loop":
                self._loop(term, target)
            case "pick":
                self._pick(term, target)
            case "<" | "==" | "not" if (inner := term.args[0] if term.op == "not" else term).op in _COMPARISONS:
                left, right = map(self.value, inner.args)
                self._out.emit(_COMPARISONS[inner.op], target, left, right, 0, term.op == "not")
            case "and" | "or" if self._eager.of(term) <= EAGER_BUDGET or self._is_countable(term):
                self._count(term, target)
            case "and" | "or" | "not" | "bit":
                self._out.emit(ops.MOVE, target, self._out.constant(0.0))
                skip = self.branching.test(term, False)
                self._out.emit(ops.MOVE, target, self._out.constant(1.0))
                self._out.land(skip)
            case _:
                self._apply(term, target, *[self.value(arg) for arg in term.args])

    def _is_countable(self, term: Term) -> bool:
        small = (self._eager.of(arg) < math.inf and self.tabulator.is_small(arg) for arg in term.args)
        return len(term.args) <= _MOST_COUNTED and all(small)

    def _count(self, term: Term, target: int) -> None:
        """An `and` or an `or` without a jump, by counting the operands that hold."""
        self._out.emit(ops.MOVE, count := self._out.allocate(), self._out.constant(0.0))
        self._add(count, term.args, [1.0] * len(term.args))
        too_few = len(term.args) - 1.0 if term.op == "and" else 0.0
        self._out.emit(ops.LESS, target, self._out.constant(too_few), count)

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

    def _select(self, term: Term, target: int) -> None:
        index, options = self.value(term.args[0]), term.args[1:]
        if any(option.op != "constant" for option in options):
            self.branching.dispatch(index, term.data, options, partial(self.into, target))
            return
        if term.data:
            subject, index = index, self._out.allocate()
            self._out.emit(ops.MULTIPLY_ADD, index, subject, self._out.constant(1.0), self._out.constant(-term.data))
        self._out.emit(ops.LOAD, target, self._out.preset([option.data for option in options]), index)

    def _loop(self, term: Term, target: int) -> None:
        operator, body, exits = term.data[0], term.args[0], Jumps()
        self._out.emit(ops.MOVE, target, self._out.constant(_LOOP_STARTS[operator]))
        with self.branching.own_epochs():
            with self.branching.passes(term):
                if operator in ("and", "or"):
                    exits = self.branching.jump(body, operator == "or")
                elif operator == "+":
                    self.accumulate(target, body)
                else:
                    self._out.emit(_ARITHMETIC[operator], target, target, self.value(body))
            if operator in ("and", "or"):
                self._out.emit(ops.MOVE, target, self._out.constant(1 - _LOOP_STARTS[operator]))
            self._out.land(exits)

    def _pick(self, term: Term, target: int) -> None:
        total, *weights = term.args
        first = self._out.allocate(len(weights))
        for address, weight in enumerate(weights, first):
            if weight.op == "constant":
                self._out.fix(address, weight.data)
            else:
                self.into(address, weight)
        self._out.emit(ops.PICK, target, first, len(weights), self.value(total))

    def _sum(self, term: Term, target: int) -> None:
        (constant, weights), (first, *rest) = term.data, term.args
        if first.boolean:
            self._out.emit(ops.MOVE, target, self._out.constant(constant))
            self._add(target, term.args, weights)
            return
        factors = self.value(first), self._out.constant(weights[0])
        self._out.emit(ops.MULTIPLY_ADD if constant else ops.MULTIPLY, target, *factors, self._out.constant(constant))
        self._add(target, rest, weights[1:])

    def _add(self, target: int, args: Sequence[Term], weights: Sequence[float]) -> None:
        """Literals of equal weight are counted by the word, and other small terms share tables."""
        literals, others = split_literals(args, weights)
        lone = [weight for weight, group in literals.items() if len(group) == 1]
        others += [(weight, literals.pop(weight)[0]) for weight in lone]
        tabulated = set[int]()
        for table, members in self.tabulator.sums(others):
            self._out.look_up(ops.LOOKUP, part := self._out.allocate(), table)
            self._out.add(target, part)
            tabulated.update(members)
        for weight, group in literals.items():
            for word, mask, want in tallies([literal.literal for literal in group]):
                self._out.emit(ops.ADD_COUNT, target, word, self._out.constant(weight), mask, mask ^ want)
        for place, (weight, arg) in enumerate(others):
            if place not in tabulated:
                self._add_one(target, arg, weight)

    def _add_one(self, target: int, term: Term, weight: float) -> None:
        is_plain = term.is_literal or (term.op == "and" and is_cheap(term))
        tests = word_tests(part.literal for part in term.conjuncts()) if is_plain else []
        if len(tests) == 1:
            word, mask, want = tests[0]
            self._out.emit(ops.ADD_MATCH, target, word, self._out.constant(weight), mask, want)
        elif term.op == "and" and term not in self._shared and self._eager.of(term) > EAGER_BUDGET:
            skip = self.branching.test(term, False)
            self._out.add(target, self._out.constant(weight))
            self._out.land(skip)
        else:
            self._out.add(target, self.value(term), weight)
