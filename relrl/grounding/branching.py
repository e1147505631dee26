"""Code that jumps: tests, forks, dispatch on a number, and loops."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager

from relrl.grounding import instructions as ops
from relrl.grounding.listing import Jumps, Listing
from relrl.grounding.literals import WordTest, word_tests
from relrl.grounding.terms import Term

_TESTS = ("bit", "not", "and", "or", "<", "==")
_COMPARISONS = {
    ("<", True): ops.JUMP_IF_LESS,
    ("<", False): ops.JUMP_UNLESS_LESS,
    ("==", True): ops.JUMP_IF_EQUAL,
    ("==", False): ops.JUMP_UNLESS_EQUAL,
}


class Branching:
    """`value` emits an expression, and gives the address of its result. The terms in `shared` are left to it."""

    def __init__(self, out: Listing, value: Callable[[Term], int], shared: Container[Term]) -> None:
        self._out, self._value, self._shared = out, value, shared
        self.is_certain = True
        """Whether the next instruction runs whenever its statement does."""
        self.computed: dict[Term, int] = {}
        """The shared terms that are sure to have been computed when the next instruction runs, in that order."""

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """For code that a jump may skip."""
        was_certain, self.is_certain, count = self.is_certain, False, len(self.computed)
        yield
        self.is_certain = was_certain
        self._forget_after(count)

    def fork(self, term: Term, emit: Callable[[Term], None]) -> None:
        condition, then, otherwise = term.args
        skip = self.jump(condition, False)
        with self.perhaps():
            emit(then)
        if otherwise.op != "do" or otherwise.args:
            done = [self._out.emit(ops.JUMP)]
            self._out.land(skip)
            with self.perhaps():
                emit(otherwise)
            skip = done
        self._out.land(skip)

    def dispatch(self, index: int, first: int, options: Sequence[Term], emit: Callable[[Term], None]) -> None:
        """Runs the option whose number, counted from `first`, stands at the address `index`."""
        self._out.emit(ops.SKIP, index, first, len(options))
        entries: dict[Term, Jumps] = {}
        for option in options:
            entries.setdefault(option, []).append(self._out.emit(ops.JUMP))
        done: Jumps = []
        with self.perhaps():
            count = len(self.computed)
            for place, (option, jumps) in enumerate(entries.items()):
                done += [self._out.emit(ops.JUMP)] if place else []
                self._out.land(jumps)
                self._forget_after(count)
                emit(option)
        self._out.land(done)

    def _forget_after(self, count: int) -> None:
        while len(self.computed) > count:
            self.computed.popitem()

    @contextmanager
    def own_epochs(self) -> Iterator[None]:
        """For a loop, after which the values that were remembered before it are fresh again."""
        self._out.emit(ops.MOVE, epoch := self._out.allocate(), ops.EPOCH)
        yield
        self._out.emit(ops.MOVE, ops.EPOCH, epoch)

    @contextmanager
    def passes(self, loop: Term) -> Iterator[None]:
        """For the body of a loop."""
        _, counter, count = loop.data
        self._out.emit(ops.MOVE, counter, self._out.constant(0.0))
        top = self._out.here
        with self.perhaps():
            yield
        self._out.emit(ops.REPEAT, counter, count, top)

    def jump(self, term: Term, when: bool) -> Jumps:
        """Emits a test that jumps if the term's truth is `when`, and otherwise falls through."""
        if term.op in _TESTS and term not in self._shared:
            return self.test(term, when)
        op = ops.JUMP_UNLESS_EQUAL if when else ops.JUMP_IF_EQUAL
        return [self._out.emit(op, self._value(term), self._out.constant(0.0))]

    def test(self, term: Term, when: bool) -> Jumps:
        """Like `jump`, for a connective or a comparison that is worked out here even if it is shared."""
        if term.op == "not":
            return self.jump(term.args[0], not when)
        if term.op in ("<", "=="):
            return [self._out.emit(_COMPARISONS[term.op, when], *[self._value(arg) for arg in term.args])]
        # An `or` is an `and` of the negated operands, with the outcome negated too.
        passing, args = term.op != "or", term.args or (term,)
        tests = word_tests((x.literal[0], x.literal[1] == passing) for x in args if x.is_literal)
        steps: list[Term | WordTest] = [*tests, *(x for x in args if not x.is_literal)]
        jumps = [self._step(steps[0], passing, when == passing and len(steps) == 1)]
        with self.perhaps():
            jumps += [self._step(step, passing, when == passing and step is steps[-1]) for step in steps[1:]]
        failures, last = list(itertools.chain(*jumps[:-1])), jumps[-1]
        if when != passing:
            return failures + last
        self._out.land(failures)
        return last

    def _step(self, step: Term | WordTest, passing: bool, on_pass: bool) -> Jumps:
        if isinstance(step, Term):
            return self.jump(step, passing == on_pass)
        word, mask, want = step
        return [self._out.emit(ops.JUMP_IF_MATCH if on_pass else ops.JUMP_UNLESS_MATCH, word, 0, 0, mask, want)]
