"""Ground terms: a shared graph of expressions and statements, folded as it is built."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from relrl.grounding.numerics import ELEMENTWISE, function_bounds, least_square, span

_NO_ACTIONS: frozenset[Term] = frozenset()
STATEMENTS = {"do", "assign", "increase", "one of", "when", "copy", "fetch", "for", "save"}
_WIDEST_COPIED = 32
_DRAWS = {"flip", "pick", "sample"}


class Term:
    """One node of the graph. Equal terms are one object, so `is` compares them.

    A draw carries a serial number, and is drawn anew at each use unless under `once`. `low` and `high` bound the value.

    op                  args                            data
    constant                                            the number
    bit, word                                           the address in the frame
    not, and, or, once  the operands
    <, ==, *            the two operands
    sum                 the summands                    the constant, and the summands' weights
    function            one or two operands             its name
    if, when            condition, then, otherwise
    select              the subject, and the options    the subject's value for the first option
    flip                the probability                 the serial
    pick                the total, and the weights      the serial
    sample              the parameters                  the serial, and the sampler's name
    fail                the culprit                     the fault's number
    loop, for           the body                        the operator, the counter's address, the number of passes
    load                the place in an array           the array's address, and whether it holds bits
    save                the value, and the place        the same
    do                  the statements
    one of              the statements                  their probabilities
    assign              the value                       the target's leaf, and the fault for NaN or else 0
    increase            the amount                      the target's leaf
    copy                                                the addresses of the target and the source
    fetch                                               the addresses of the target, a table and the place in it
    """

    __slots__ = ("actions", "args", "boolean", "data", "high", "low", "op", "settled")

    def __init__(self, op: str, args: tuple[Term, ...], data: Any, boolean: bool, low: float, high: float) -> None:
        self.op, self.args, self.data = op, args, data
        self.boolean, self.low, self.high = boolean, low, high
        self.settled = op not in _DRAWS
        """Whether the state and the action decide it: it holds no draw, and does not read the next state."""
        self.actions = _NO_ACTIONS
        """The leaves of the action fluents that it reads."""
        reading = []
        for arg in args:
            self.settled &= arg.settled
            if arg.actions:
                reading.append(arg.actions)
        if reading:
            self.actions = reading[0] if len(reading) == 1 else _union(reading)

    @property
    def is_literal(self) -> bool:
        return self.op == "bit" or (self.op == "not" and self.args[0].op == "bit")

    @property
    def literal(self) -> tuple[int, bool]:
        """A literal's bit address and sign."""
        return (self.data, True) if self.op == "bit" else (self.args[0].data, False)

    def conjuncts(self) -> tuple[Term, ...]:
        return self.args if self.op == "and" else () if self.op == "constant" and self.data else (self,)


def is_change(statement: Term) -> bool:
    """Whether the statement adds or deletes an atom of the next state outright."""
    if statement.op != "assign" or statement.args[0].op != "constant":
        return False
    target, _ = statement.data
    return target.op == "bit" and not target.settled


def below(roots: Iterable[Term], unsettled_only: bool = False) -> Iterator[Term]:
    """Each term under the roots, once."""
    stack = list(dict.fromkeys(roots))
    seen = set(stack)
    while stack:
        term = stack.pop()
        if not (unsettled_only and term.settled):
            yield term
            for arg in term.args:
                if arg not in seen:
                    seen.add(arg)
                    stack.append(arg)


class Terms:
    """Builds terms. An operand that always fails makes its operation fail, unless a branch or a guard shields it."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, tuple[Term, ...], Any], Term] = {}
        self._negations: dict[Term, Term] = {}
        """Junctions share their operands, so that negating them afresh could take exponential time."""
        self.false, self.true = self.constant(0), self.constant(1)
        self.nothing = self.make("do", ())

    def __len__(self) -> int:
        return len(self._known)

    def make(
        self,
        op: str,
        args: tuple[Term, ...],
        data: Any = None,
        boolean: bool = False,
        low: float = -math.inf,
        high: float = math.inf,
    ) -> Term:
        """The term as given, without folding."""
        key = (op, args, data)
        term = self._known.get(key)
        if term is None:
            if boolean and op != "constant":
                low, high = 0.0, 1.0
            term = self._known[key] = Term(op, args, data, boolean, low, high)
        return term

    def constant(self, number: float) -> Term:
        number = float(number)
        return self.make("constant", (), number, number in (0, 1), number, number)

    def bit(self, address: int) -> Term:
        return self.make("bit", (), address, True)

    def word(self, address: int, low: float = -math.inf, high: float = math.inf) -> Term:
        return self.make("word", (), address, False, low, high)

    def fail(self, fault: int, culprit: Term | None = None) -> Term:
        return culprit if culprit and culprit.op == "fail" else self.make("fail", (culprit or self.false,), fault, True)

    def negate(self, term: Term) -> Term:
        if term.op == "constant":
            return self.false if term.data else self.true
        if term.op == "not":
            return term.args[0]
        if term.op in ("and", "or"):
            if term not in self._negations:
                opposite = "or" if term.op == "and" else "and"
                self._negations[term] = self._junction(opposite, [self.negate(arg) for arg in term.args])
            return self._negations[term]
        return term if term.op == "fail" else self.make("not", (term,), None, True)

    def all(self, terms: Iterable[Term]) -> Term:
        """The conjunction. It stops reading `terms` at the first that is false."""
        return self._junction("and", terms)

    def any(self, terms: Iterable[Term]) -> Term:
        return self._junction("or", terms)

    def _junction(self, op: str, terms: Iterable[Term]) -> Term:
        neutral, decisive = (self.true, self.false) if op == "and" else (self.false, self.true)
        kept: dict[Term, None] = {}
        for term in terms:
            if term is decisive:
                return decisive
            if term.op == op:
                kept.update(dict.fromkeys(term.args))
            elif term is not neutral:
                kept[term] = None
        if len(kept) < 2:
            return next(iter(kept), neutral)
        for term in kept:
            if term.op == "not" and term.args[0] in kept:
                return decisive
        return self.make(op, tuple(kept), None, True)

    def less(self, left: Term, right: Term) -> Term:
        if failure := _failure(left, right):
            return failure
        if left.high < right.low:
            return self.true
        if left.low >= right.high or left is right:
            return self.false
        if left.op == "function" and left.data == "sqrt" and right.op == "constant":
            return self.less(left.args[0], self.constant(least_square(right.data)))
        return self._by_cases(self.less, left, right) or self.make("<", (left, right), None, True)

    def equal(self, left: Term, right: Term) -> Term:
        if failure := _failure(left, right):
            return failure
        if left is right:
            return self.true
        if left.high < right.low or right.high < left.low:
            return self.false
        if left.op == "constant":
            left, right = right, left
        if left.op == "constant":
            return self.false
        return self._by_cases(self.equal, left, right) or self.make("==", (left, right), None, True)

    def _by_cases(self, compare: Callable[[Term, Term], Term], left: Term, right: Term) -> Term | None:
        """A comparison of a boolean with a constant, as a literal."""
        if left.boolean and left.op != "constant" and right.op == "constant":
            return self.branch(left, compare(self.true, right), compare(self.false, right))
        if right.boolean and right.op != "constant" and left.op == "constant":
            return self.branch(right, compare(left, self.true), compare(left, self.false))
        return None

    def sum(self, weighted: Iterable[tuple[float, Term]], constant: float = 0.0) -> Term:
        weights: dict[Term, float] = {}
        for weight, term in weighted:
            if term.op == "constant":
                constant += weight * term.data
            elif term.op == "fail":
                return term
            # Multiplying a longer sum out would change how it rounds.
            elif term.op == "sum" and (abs(weight) == 1 or (len(term.args) == 1 and not term.data[0])):
                constant += weight * term.data[0]
                for inner, arg in zip(term.data[1], term.args, strict=True):
                    weights[arg] = weights.get(arg, 0.0) + weight * inner
            else:
                weights[term] = weights.get(term, 0.0) + weight
        weights = {term: weight for term, weight in weights.items() if weight}
        if not weights:
            return self.constant(constant)
        if not constant and list(weights.values()) == [1.0]:
            return next(iter(weights))
        low = high = constant
        for term, weight in weights.items():
            low += weight * (term.low if weight > 0 else term.high)
            high += weight * (term.high if weight > 0 else term.low)
        return self.make("sum", tuple(weights), (constant, tuple(weights.values())), False, *span(low, high))

    def product(self, terms: Iterable[Term]) -> Term:
        scale, conditions, factors = 1.0, [], []
        for term in terms:
            if term.op == "constant":
                scale *= term.data
                if not scale:
                    return self.false
            elif term.boolean:
                conditions.append(term)
            else:
                factors.append(term)
        result = factors[0] if factors else self.true
        for factor in factors[1:]:
            corners = [x * y for x in (result.low, result.high) for y in (factor.low, factor.high)]
            result = self.make("*", (result, factor), None, False, *span(*corners))
        return self.sum([(scale, self.branch(self.all(conditions), result, self.false))])

    def function(self, name: str, *args: Term) -> Term:
        if failure := _failure(*args):
            return failure
        if all(arg.op == "constant" for arg in args):
            with np.errstate(all="ignore"):
                return self.constant(ELEMENTWISE[name](*[arg.data for arg in args]))
        if name == "abs":
            x = self.once(args[0])
            return self.make("function", (x, self.sum([(-1.0, x)])), "max", False, 0.0)
        if name == "pow" and args[1].op == "constant" and args[1].data == 0.5:
            return self.function("sqrt", args[0])
        if name == "pow" and args[1].op == "constant" and args[1].data == 2:
            base = self.once(args[0])
            return self.make("*", (base, base), None, False, 0.0)
        return self.make("function", args, name, False, *function_bounds(name, *args))

    def branch(self, condition: Term, then: Term, otherwise: Term) -> Term:
        """A conditional expression or statement."""
        if condition.op == "constant":
            return then if condition.data else otherwise
        if condition.op == "fail":
            return condition
        if then is otherwise:
            return then
        if then.op in STATEMENTS or otherwise.op in STATEMENTS:
            return self.make("when", (condition, then, otherwise))
        boolean = then.boolean and otherwise.boolean
        if boolean and then.settled and otherwise.settled:
            if then.op == "constant":
                return self.any([condition, otherwise]) if then.data else self.all([self.negate(condition), otherwise])
            if otherwise.op == "constant":
                return self.any([self.negate(condition), then]) if otherwise.data else self.all([condition, then])
        return self.make("if", (condition, then, otherwise), None, boolean, *_hull(then, otherwise))

    def select(self, subject: Term, first: int, options: Sequence[Term]) -> Term:
        """The option at place `subject - first`."""
        if subject.op == "fail":
            return subject
        if subject.op == "constant":
            return options[int(subject.data) - first]
        if all(option is options[0] for option in options):
            return options[0]
        if all(option.op == "constant" and option.data == options[0].data + n for n, option in enumerate(options)):
            return self.sum([(1.0, subject)], options[0].data - first)
        return self.make("select", (subject, *options), first, all(x.boolean for x in options), *_hull(*options))

    def flip(self, probability: Term, serial: Hashable) -> Term:
        if probability.boolean or probability.low >= 1 or probability.high <= 0:
            return probability if probability.boolean else self.constant(probability.low >= 1)
        return self.make("flip", (probability,), serial, True)

    def pick(self, total: Term, weights: Sequence[Term], serial: Hashable) -> Term:
        """An index into the weights, which must not be negative and must have a positive total."""
        return self.make("pick", (total, *weights), serial, False, 0.0, len(weights) - 1.0)

    def sample(self, sampler: str, args: Sequence[Term], serial: Hashable) -> Term:
        low = -math.inf if sampler == "gauss" else 0.0
        high = 1.0 if sampler == "unit" else args[0].high if sampler == "binomial" else math.inf
        return self.make("sample", tuple(args), (serial, sampler), False, low, high)

    def once(self, term: Term) -> Term:
        """A term that has one value in a step, however often it is read. A wide one is not copied into its readers."""
        if (term.settled and len(term.args) <= _WIDEST_COPIED) or term.op in ("bit", "word", "once"):
            return term
        return self.make("once", (term,), None, term.boolean, term.low, term.high)

    def checked(self, number: Term, failure: Term) -> Term:
        """The number, or the failure if it is NaN."""
        return self.branch(self.make("==", (number, number), None, True), number, failure)

    def loop(self, operator: str, counter: Term, count: int, body: Term) -> Term:
        """A body for each value of the counter: statements run by `do`, or values joined by an aggregation."""
        op = "for" if operator == "do" else "loop"
        return self.make(op, (body,), (operator, counter.data, count), operator in ("and", "or"))

    def do(self, statements: Iterable[Term]) -> Term:
        flat = [part for statement in statements for part in (statement.args if statement.op == "do" else (statement,))]
        return flat[0] if len(flat) == 1 else self.make("do", tuple(flat))

    def assign(self, target: Term, value: Term, fault: int = 0) -> Term:
        return self.make("assign", (value,), (target, fault))

    def increase(self, target: Term, amount: Term) -> Term:
        return self.nothing if amount is self.false else self.make("increase", (amount,), target)

    def one_of(self, probabilities: Sequence[float], statements: Sequence[Term]) -> Term:
        merged: dict[Term, float] = {}
        for probability, statement in zip(probabilities, statements, strict=True):
            if probability:
                merged[statement] = merged.get(statement, 0.0) + probability
        return next(iter(merged)) if len(merged) == 1 else self.make("one of", tuple(merged), tuple(merged.values()))

    def rebuild(self, term: Term, args: Sequence[Term]) -> Term:
        """An expression like `term` over other operands, folded."""
        match term.op:
            case "and" | "or":
                return self._junction(term.op, args)
            case "not":
                return self.negate(*args)
            case "if":
                return self.branch(*args)
            case "sum":
                return self.sum(zip(term.data[1], args, strict=True), term.data[0])
            case "*":
                return self.product(args)
            case "<":
                return self.less(*args)
            case "==":
                return self.equal(*args)
            case "function":
                return self.function(term.data, *args)
            case "select":
                return self.select(args[0], term.data, args[1:])
            case "flip":
                return self.flip(args[0], term.data)
            case "once":
                return self.once(*args)
            case _:
                return self.make(term.op, tuple(args), term.data, term.boolean, term.low, term.high)

    def with_actions(self, term: Term, values: Mapping[Term, Term], memo: dict[Term, Term]) -> Term:
        """The expression with these values for some action fluents' leaves."""
        return self.substitute(term, lambda x: values.get(x) if x.actions else x, memo)

    def substitute(self, term: Term, known: Callable[[Term], Term | None], memo: dict[Term, Term]) -> Term:
        """The expression with each part that `known` answers for replaced, folded."""
        result = memo.get(term) or known(term)
        if result is None:
            if term.op == "if" and (test := self.substitute(term.args[0], known, memo)).op == "constant":
                result = self.substitute(term.args[1 if test.data else 2], known, memo)
            else:
                args = tuple([self.substitute(arg, known, memo) for arg in term.args])
                result = term if args == term.args else self.rebuild(term, args)
            memo[term] = result
        return result


def _union(sets: Sequence[frozenset[Term]]) -> frozenset[Term]:
    """Shares the largest set if it holds the others, since a copy for each term would take quadratic room."""
    largest = max(sets, key=len)
    return largest if all(x is largest or x <= largest for x in sets) else _NO_ACTIONS.union(*sets)


def _failure(*args: Term) -> Term | None:
    for arg in args:
        if arg.op == "fail":
            return arg
    return None


def _hull(*terms: Term) -> tuple[float, float]:
    values = [term for term in terms if term.op != "fail"] or terms
    return min([term.low for term in values]), max([term.high for term in values])
