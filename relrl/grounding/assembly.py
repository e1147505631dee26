"""Terms to instructions."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.layout import Layout, signed
from relrl.grounding.tabulation import Table, Tabulator, split_literals
from relrl.grounding.terms import STATEMENTS, Term, below

_TARGET = 3
_EAGER = {"bit", "not", "and", "or", "<", "==", "sum", "*", "if"}
_EAGER_BUDGET = 8
"""A mispredicted jump costs as much as this many instructions, so shorter branches are both computed."""
_COMPARISONS = {"<": ops.LESS, "==": ops.EQUAL}
_LOOP_STARTS = {"and": 0.0, "or": 1.0, "+": 0.0, "*": 1.0, "min": math.inf, "max": -math.inf}
"""What a loop's result starts as. For `and` and `or`, that is its value if the loop is left early."""
_ARITHMETIC = {"*": ops.MULTIPLY_ADD, "/": ops.DIVIDE, "min": ops.MINIMUM, "max": ops.MAXIMUM}
_Jumps = list[list[int]]
"""Jump instructions that wait for their target."""


def word_tests(literals: Iterable[tuple[int, bool]]) -> list[tuple[int, int, int]]:
    """A conjunction of literals as the word, mask and wanted bits of each word that it touches."""
    tests: dict[int, tuple[int, int]] = {}
    for address, sign in literals:
        mask, want = tests.get(address >> 6, (0, 0))
        tests[address >> 6] = mask | 1 << (address & 63), want | sign << (address & 63)
    return [(word, signed(mask), signed(want)) for word, (mask, want) in sorted(tests.items())]


class Assembler:
    """Assembles routes, which are sequences of statements. A statement is emitted once, however many routes run it.

    A costly expression with several users becomes a subroutine that runs at most once per step, at its first use.
    """

    def __init__(self, layout: Layout, routes: Sequence[Sequence[Term]], reserved: int) -> None:
        self._width = layout.width
        self._frame_size = layout.size + reserved
        self._code: list[list[int]] = []
        self._constants: dict[tuple[float, ...], int] = {}
        self._presets: dict[int, float] = {}
        self._tables: dict[bytes, int] = {}
        self._table_size = 0
        self._cells: dict[Term, int] = {}
        self._calls: dict[Term, _Jumps] = {}
        self._written_out: set[Term] = set()
        self._unwritten: list[Term] = []
        self._eager_costs: dict[Term, float] = {}
        statements = dict.fromkeys(itertools.chain.from_iterable(routes))
        self._shared = _shared_terms(statements)
        self._tabulator = Tabulator(self._shared)
        self._computed: dict[Term, int] = {}
        """The shared terms that are sure to have been computed when the next instruction runs, in that order."""
        self._is_certain = True
        """Whether the next instruction runs whenever its statement does."""
        spans = {statement: self._span(statement) for statement in statements}
        # A span ends when its last address is reached, so no subroutine may start there.
        self._emit(ops.JUMP)
        self._write_subroutines()
        self._routes = [_coalesce(spans[statement] for statement in route) for route in routes]

    def code(self) -> ops.Code:
        tables = np.frombuffer(b"".join(self._tables), np.float64).copy()
        starts = np.cumsum([0, *map(len, self._routes)], dtype=np.int32)
        spans = np.array([span for route in self._routes for span in route], np.int32).reshape(-1, 2)
        instructions = np.array(list(map(tuple, self._code)), ops.INSTRUCTION)
        return ops.Code(instructions, tables, starts, spans, np.array(list(self._presets), np.int64))

    def frame(self) -> np.ndarray:
        frame = np.zeros(self._frame_size)
        frame[list(self._presets)] = list(self._presets.values())
        return frame.view(np.int64)

    def _span(self, statement: Term) -> tuple[int, int]:
        start, self._computed = len(self._code), {}
        self._run(statement)
        return start, len(self._code)

    def _emit(self, op: int, a: int = 0, b: int = 0, c: int = 0, mask: int = 0, want: int = 0) -> list[int]:
        self._code.append(instruction := [op, a, b, c, mask, want])
        return instruction

    def _land(self, jumps: _Jumps) -> None:
        for jump in jumps:
            jump[_TARGET] = len(self._code)

    def _allocate(self, count: int = 1) -> int:
        self._frame_size += count
        return self._frame_size - count

    def _constant(self, number: float) -> int:
        return self._preset([number])

    def _preset(self, numbers: Sequence[float]) -> int:
        """The address of a row of constants."""
        if (row := tuple(numbers)) not in self._constants:
            self._constants[row] = self._allocate(len(row))
            self._presets.update(enumerate(row, self._constants[row]))
        return self._constants[row]

    def _offset(self, term: Term, origin: int) -> int:
        if not origin:
            return self._value(term)
        self._emit(
            ops.MULTIPLY_ADD,
            offset := self._allocate(),
            self._value(term),
            self._constant(1.0),
            self._constant(-origin),
        )
        return offset

    def _run(self, statement: Term) -> None:
        match statement.op:
            case "do":
                self._change([part for part in statement.args if is_change(part)])
                for part in statement.args:
                    if not is_change(part):
                        self._run(part)
            case "assign":
                self._assign(statement)
            case "increase":
                self._accumulate(statement.data.data, statement.args[0])
            case "fetch":
                self._emit(ops.LOAD, *statement.data)
            case "for":
                self._loop(statement, 0)
            case "save":
                (start, is_bit), (value, place) = statement.data, map(self._value, statement.args)
                if is_bit:
                    self._emit(ops.SAVE_BIT, 0, value, place, start)
                else:
                    self._store(number := self._allocate(), value, 0)
                    self._emit(ops.SAVE, start, number, place)
            case "copy":
                self._emit(ops.MOVE, *statement.data)
            case "when":
                self._fork(statement, None)
            case "one of":
                weights = self._preset(statement.data)
                self._emit(ops.PICK, index := self._allocate(), weights, len(statement.args), self._constant(1.0))
                self._dispatch(index, 0, statement.args, None)
            case _:
                self._value(statement)

    def _change(self, changes: Sequence[Term]) -> None:
        for word, mask, want in word_tests((x.data[0].data, bool(x.args[0].data)) for x in changes):
            self._emit(ops.CHANGE, word, word + self._width, 0, mask, want)

    def _assign(self, statement: Term) -> None:
        (target, fault), (value,) = statement.data, statement.args
        if is_change(statement):
            self._change([statement])
        elif target.op == "word" and (value.boolean or not value.args):
            self._into(value, target.data)
        elif target.op == "word":
            self._store(target.data, self._value(value), fault)
        else:
            word, mask = target.data >> 6, signed(1 << (target.data & 63))
            random = value.op == "flip"
            if table := self._tabulator.table(value.args[0] if random else value):
                self._look_up(ops.CHANCE if random else ops.DECIDE, word, table, mask)
            elif random and value.args[0].op == "constant":
                self._look_up(ops.CHANCE, word, Table((), np.array([value.args[0].data])), mask)
            else:
                self._emit(ops.PUT, word, self._value(value), 0, mask)

    def _store(self, target: int, source: int, fault: int) -> None:
        # Adding 0 turns -0.0 into 0.0, so that equal states have equal words.
        self._emit(ops.MULTIPLY_ADD, target, source, self._constant(1.0), self._constant(0.0))
        if fault:
            is_number = self._emit(ops.JUMP_IF_EQUAL, source, source)
            self._emit(ops.FAIL, fault, source)
            self._land([is_number])

    def _look_up(self, op: int, target: int, table: Table, mask: int = 0) -> None:
        entries = -table.values.astype(np.int64) if op == ops.DECIDE else table.values
        if (key := entries.tobytes()) not in self._tables:
            self._tables[key] = self._table_size
            self._table_size += len(table.values)
        head, first, stride = self._emit(op, target, 0, self._tables[key], mask), len(self._code), 1
        for counter in reversed(table.counters):
            for word, bits, want in _tallies(counter):
                self._emit(ops.ROW, word, stride, 0, bits, bits ^ want)
            stride *= len(counter) + 1
        head[2] = len(self._code) - first

    @contextmanager
    def _perhaps(self) -> Iterator[None]:
        """Wraps code that a jump may skip."""
        was_certain, self._is_certain, computed = self._is_certain, False, len(self._computed)
        yield
        self._is_certain = was_certain
        while len(self._computed) > computed:
            self._computed.popitem()

    def _value(self, term: Term) -> int:
        """Emits what computes the term, and gives the address of the result."""
        if term.op == "constant":
            return self._constant(term.data)
        if term.op == "word":
            return term.data
        if term not in self._shared:
            self._compute(term, target := self._allocate())
            return target
        if term not in self._computed:
            self._computed[term] = self._recall(term)
        return self._computed[term]

    def _recall(self, term: Term) -> int:
        if term not in self._cells:
            self._cells[term] = self._allocate(3)
        cell = self._cells[term]
        if self._is_certain and term.settled and term not in self._written_out:
            self._written_out.add(term)
            self._compute(term, cell)
            self._emit(ops.MOVE, cell + 1, ops.EPOCH)
        else:
            if term not in self._calls:
                self._unwritten.append(term)
            self._calls.setdefault(term, []).append(self._emit(ops.CALL, cell))
        return cell

    def _write_subroutines(self) -> None:
        starts, self._is_certain = {}, False
        while self._unwritten:
            term = self._unwritten.pop()
            starts[term], self._computed = len(self._code), {}
            self._compute(term, self._cells[term])
            self._emit(ops.RETURN, self._cells[term])
        for term, calls in self._calls.items():
            for call in calls:
                call[_TARGET] = starts[term]

    def _into(self, term: Term, target: int | None) -> None:
        """Leaves an expression's value at `target`, or runs a statement if that is None."""
        if target is None:
            self._run(term)
        elif term.op in ("constant", "word") or term in self._shared:
            self._emit(ops.MOVE, target, self._value(term))
        else:
            self._compute(term, target)

    def _compute(self, term: Term, target: int) -> None:
        if table := self._tabulator.table(term):
            self._look_up(ops.LOOKUP, target, table)
            return
        match term.op:
            case "once":
                self._into(term.args[0], target)
            case "sum":
                self._sum(term, target)
            case "if" if self._eager_cost(term.args[1]) + self._eager_cost(term.args[2]) <= _EAGER_BUDGET:
                self._emit(ops.SELECT, target, *map(self._value, term.args))
            case "and" | "or" if self._eager_cost(term) <= _EAGER_BUDGET:
                self._join(term, target)
            case "if":
                self._fork(term, target)
            case "select" if all(option.op == "constant" for option in term.args[1:]):
                first = self._preset([option.data for option in term.args[1:]])
                self._emit(ops.LOAD, target, first, self._offset(term.args[0], term.data))
            case "select":
                self._dispatch(self._value(term.args[0]), term.data, term.args[1:], target)
            case "loop":
                self._loop(term, target)
            case "pick":
                self._pick(term, target)
            case "<" | "==" | "not" if (inner := term.args[0] if term.op == "not" else term).op in _COMPARISONS:
                self._emit(_COMPARISONS[inner.op], target, *map(self._value, inner.args), 0, term.op == "not")
            case "and" | "or" | "not":
                self._emit(ops.MOVE, target, self._constant(0.0))
                skip = self._test(term, False)
                self._emit(ops.MOVE, target, self._constant(1.0))
                self._land(skip)
            case _:
                self._apply(term, target, *[self._value(arg) for arg in term.args])

    def _eager_cost(self, term: Term) -> float:
        """The instructions that the term takes without a jump; infinite if it must not be computed needlessly."""
        if term not in self._eager_costs:
            cost = math.inf
            if term.op in ("constant", "word"):
                cost = 0
            elif term.op in _EAGER or (term.op == "function" and term.data in _ARITHMETIC):
                literals, others = split_literals(term.args, itertools.repeat(1.0))
                own = max(1, len(others) - (term.op != "sum")) if term.op in ("sum", "and", "or") else term.op != "not"
                cost = own + 2 * bool(literals) + sum(self._eager_cost(arg) for _, arg in others)
            self._eager_costs[term] = cost
        return self._eager_costs[term]

    def _join(self, term: Term, target: int) -> None:
        """An `and` or an `or`, without a jump."""
        literals = [arg for arg in term.args if arg.is_literal]
        parts = [self._value(arg) for arg in term.args if not arg.is_literal]
        for word, mask, want in word_tests((x.literal[0], x.literal[1] == (term.op == "and")) for x in literals):
            self._emit(ops.MOVE, part := self._allocate(), self._constant(float(term.op == "or")))
            self._emit(ops.ADD_MATCH, part, word, self._constant(1.0 if term.op == "and" else -1.0), mask, want)
            parts.append(part)
        result, *rest = parts
        for part in rest or [result]:
            self._emit(ops.MINIMUM if term.op == "and" else ops.MAXIMUM, target, result, part)
            result = target

    def _apply(self, term: Term, target: int, b: int = 0, c: int = 0) -> None:
        match term.op:
            case "*":
                self._emit(ops.MULTIPLY_ADD, target, b, c, self._constant(0.0))
            case "function" if term.data in _ARITHMETIC:
                self._emit(_ARITHMETIC[term.data], target, b, c)
            case "function":
                self._emit(ops.FUNCTION, target, b, c, ops.FUNCTIONS.index(term.data))
            case "load" if term.data[1]:
                self._emit(ops.LOAD_BIT, target, 0, b, term.data[0])
            case "load":
                self._emit(ops.LOAD, target, term.data[0], b)
            case "flip":
                self._emit(ops.FLIP, target, b)
            case "sample" if term.data[1] == "unit":
                self._emit(ops.UNIT, target)
            case "sample":
                self._emit(ops.SAMPLE, target, b, c, ops.SAMPLERS.index(term.data[1]))
            case "fail":
                self._emit(ops.FAIL, term.data, b)

    def _loop(self, term: Term, target: int) -> None:
        (operator, counter, count), (body,), done = term.data, term.args, []
        self._emit(ops.MOVE, epoch := self._allocate(), ops.EPOCH)
        self._emit(ops.MOVE, counter, self._constant(0.0))
        if operator != "do":
            self._emit(ops.MOVE, target, self._constant(_LOOP_STARTS[operator]))
        top = len(self._code)
        with self._perhaps():
            if operator == "do":
                self._run(body)
            elif operator in ("and", "or"):
                done = self._jump(body, operator == "or")
            elif operator == "+":
                self._accumulate(target, body)
            else:
                self._emit(_ARITHMETIC[operator], target, target, self._value(body), self._constant(0.0))
        self._emit(ops.REPEAT, counter, count, top)
        if operator in ("and", "or"):
            self._emit(ops.MOVE, target, self._constant(1 - _LOOP_STARTS[operator]))
        self._land(done)
        self._emit(ops.MOVE, ops.EPOCH, epoch)

    def _pick(self, term: Term, target: int) -> None:
        total, *weights = term.args
        first = self._allocate(len(weights))
        for address, weight in enumerate(weights, first):
            if weight.op == "constant":
                self._presets[address] = weight.data
            else:
                self._into(weight, address)
        self._emit(ops.PICK, target, first, len(weights), self._value(total))

    def _sum(self, term: Term, target: int) -> None:
        (constant, weights), (first, *rest) = term.data, term.args
        if first.boolean:
            self._emit(ops.MOVE, target, self._constant(constant))
            self._add(target, term.args, weights)
        else:
            self._emit(
                ops.MULTIPLY_ADD, target, self._value(first), self._constant(weights[0]), self._constant(constant)
            )
            self._add(target, rest, weights[1:])

    def _accumulate(self, target: int, amount: Term) -> None:
        if amount.op != "sum":
            self._add(target, [amount], [1.0])
            return
        if amount.data[0]:
            self._emit(ops.MULTIPLY_ADD, target, self._constant(amount.data[0]), self._constant(1.0), target)
        self._add(target, amount.args, amount.data[1])

    def _add(self, target: int, args: Sequence[Term], weights: Sequence[float]) -> None:
        literals, others = split_literals(args, weights)
        for weight, group in literals.items():
            for word, mask, want in _tallies([literal.literal for literal in group]):
                self._emit(ops.ADD_COUNT, target, word, self._constant(weight), mask, mask ^ want)
        for weight, arg in others:
            tests = word_tests(x.literal for x in arg.args) if arg.op == "and" and _is_cheap(arg) else []
            if len(tests) == 1:
                self._emit(ops.ADD_MATCH, target, tests[0][0], self._constant(weight), *tests[0][1:])
            elif arg.op == "and" and arg not in self._shared and self._eager_cost(arg) > _EAGER_BUDGET:
                skip = self._test(arg, False)
                self._emit(ops.MULTIPLY_ADD, target, self._constant(1.0), self._constant(weight), target)
                self._land(skip)
            else:
                self._emit(ops.MULTIPLY_ADD, target, self._value(arg), self._constant(weight), target)

    def _fork(self, term: Term, target: int | None) -> None:
        condition, then, otherwise = term.args
        skip = self._jump(condition, False)
        with self._perhaps():
            self._into(then, target)
        if otherwise.op != "do" or otherwise.args:
            done = [self._emit(ops.JUMP)]
            self._land(skip)
            with self._perhaps():
                self._into(otherwise, target)
            skip = done
        self._land(skip)

    def _dispatch(self, index: int, first: int, options: Sequence[Term], target: int | None) -> None:
        self._emit(ops.SKIP, index, first, len(options))
        entries: dict[Term, _Jumps] = {}
        for option in options:
            entries.setdefault(option, []).append(self._emit(ops.JUMP))
        done: _Jumps = []
        for option, jumps in entries.items():
            self._land(jumps)
            with self._perhaps():
                self._into(option, target)
            done.append(self._emit(ops.JUMP))
        self._code.pop()
        self._land(done)

    def _jump(self, term: Term, when: bool) -> _Jumps:
        """Emits a test that jumps if the term's truth is `when`, and otherwise falls through."""
        if term.op in ("bit", "not", "and", "or", "<", "==") and term not in self._shared:
            return self._test(term, when)
        return [
            self._emit(ops.JUMP_UNLESS_EQUAL if when else ops.JUMP_IF_EQUAL, self._value(term), self._constant(0.0))
        ]

    def _test(self, term: Term, when: bool) -> _Jumps:
        if term.op == "not":
            return self._jump(term.args[0], not when)
        if term.op in ("<", "=="):
            op = ops.JUMP_IF_LESS if term.op == "<" else ops.JUMP_IF_EQUAL
            return [self._emit(op + (not when), *[self._value(arg) for arg in term.args])]
        # An `or` is an `and` of the negated operands, with the outcome negated too.
        passing, args = term.op != "or", term.args or (term,)
        tests = word_tests((x.literal[0], x.literal[1] == passing) for x in args if x.is_literal)
        steps: list[Term | tuple[int, int, int]] = [*tests, *(x for x in args if not x.is_literal)]
        jumps = [self._step(steps[0], passing, when == passing and len(steps) == 1)]
        with self._perhaps():
            jumps += [self._step(step, passing, when == passing and step is steps[-1]) for step in steps[1:]]
        failures, last = list(itertools.chain(*jumps[:-1])), jumps[-1]
        if when != passing:
            return failures + last
        self._land(failures)
        return last

    def _step(self, step: Term | tuple[int, int, int], passing: bool, on_pass: bool) -> _Jumps:
        if isinstance(step, Term):
            return self._jump(step, passing == on_pass)
        return [self._emit(ops.JUMP_IF_MATCH if on_pass else ops.JUMP_UNLESS_MATCH, step[0], 0, 0, *step[1:])]


def is_change(statement: Term) -> bool:
    """Whether the statement adds or deletes an atom of the next state outright."""
    if statement.op != "assign" or statement.args[0].op != "constant":
        return False
    return statement.data[0].op == "bit" and not statement.data[0].settled


def _shared_terms(statements: Collection[Term]) -> set[Term]:
    """The expressions to compute at most once a step: the costly ones with several users, and draws read twice."""
    users = Counter(itertools.chain(statements, (arg for term in below(statements) for arg in term.args)))
    several = [term for term, count in users.items() if count > 1]
    shared = {term for term in several if term.op not in STATEMENTS and not _is_cheap(term)}
    rewritten = below(term for term in several if term not in shared)
    return shared | {term for term in rewritten if term.op == "once"}


def _is_cheap(term: Term) -> bool:
    """Whether computing the term again costs no more than recalling it."""
    if term.op in ("and", "or"):
        return all(arg.is_literal for arg in term.args) and len({arg.literal[0] >> 6 for arg in term.args}) < 3
    if term.op in ("sample", "flip", "pick", "loop"):
        return False
    return term.op in ("not", "fail") or (len(term.args) < 3 and not any(arg.args for arg in term.args))


def _tallies(literals: Collection[tuple[int, bool]]) -> list[tuple[int, int, int]]:
    """Word tests that count the true literals. An atom that occurs with both signs needs two."""
    first = set(dict(sorted(literals)).items())
    return word_tests(first) + word_tests(set(literals) - first)


def _coalesce(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in spans:
        if merged and merged[-1][1] == start:
            merged[-1] = merged[-1][0], stop
        elif start < stop:
            merged.append((start, stop))
    return merged
