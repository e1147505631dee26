"""The operators and distributions of the lifted model as ground terms, with the checks of their domains."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import call
from typing import Any

from relrl.grounding.bindings import Binding
from relrl.grounding.picks import checked_pick
from relrl.grounding.terms import Term, Terms
from relrl.model import expressions
from relrl.model.distributions import DISTRIBUTIONS
from relrl.model.expressions import Constant, Draw, Pick, Variable
from relrl.model.operators import LARGEST_EXACT, OPERATORS
from relrl.model.traversal import Node

Maker = Callable[[Any], Term]
"""Takes a binding: variables to object names, or, within a built-in formula, to terms."""


class Operations:
    """`maker` serves for operands. `fail` gives the term for a fault, from its text and perhaps its culprit."""

    def __init__(self, terms: Terms, maker: Callable[[Node], Maker], fail: Callable[..., Term]) -> None:
        self._terms, self._maker, self._fail = terms, maker, fail
        self._serials = itertools.count()

    def conditional(self, test: Maker, then: Maker, otherwise: Maker) -> Maker:
        def make(binding: Binding) -> Term:
            condition = test(binding)
            if condition.op == "constant":
                return then(binding) if condition.data else otherwise(binding)
            return self._terms.branch(condition, then(binding), otherwise(binding))

        return make

    def operation(self, name: str, makers: Sequence[Maker], checked: bool = True) -> Maker:
        operator, terms = OPERATORS[name], self._terms
        if operator.arity is None:
            return lambda binding: self.join(name, map(call, makers, itertools.repeat(binding)))
        if operator.defined and checked:
            slots = _placeholders(len(makers))
            if operator.exact:
                is_exact = expressions.apply("<=", expressions.apply("abs", slots[0]), LARGEST_EXACT)
                problem = f"{name} of {{}}, and integers are exact only up to 2^53"
                makers = [self._guarded(makers[:1], is_exact, slots[0], problem), *makers[1:]]
            return self._guarded(makers, operator.defined(*slots), expressions.Operation(name, slots), operator.fault)
        relations: dict[str, Callable[..., Term]] = {
            "not": terms.negate,
            "neg": lambda x: terms.sum([(-1.0, x)]),
            "==": terms.equal,
            "!=": lambda x, y: terms.negate(terms.equal(x, y)),
            "<": terms.less,
            ">": lambda x, y: terms.less(y, x),
            "<=": lambda x, y: terms.negate(terms.less(y, x)),
            ">=": lambda x, y: terms.negate(terms.less(x, y)),
        }
        build = relations.get(name) or partial(terms.function, name)
        if len(makers) == 1:
            return lambda binding: build(makers[0](binding))
        return lambda binding: build(*[make(binding) for make in makers])

    def join(self, operator: str, operands: Iterable[Term]) -> Term:
        terms = self._terms
        match operator:
            case "and":
                return terms.all(operands)
            case "or":
                return terms.any(operands)
            case "+":
                return terms.sum([(1.0, operand) for operand in operands])
            case "*":
                return terms.product(operands)
        level = list(operands) or [self._fail(f"{operator} over no objects")]
        while len(level) > 1:
            level = [
                terms.function(operator, *level[n : n + 2]) if n + 1 < len(level) else level[n]
                for n in range(0, len(level), 2)
            ]
        return level[0]

    def _guarded(self, makers: Sequence[Maker], valid: Node, formula: Node, problem: str) -> Maker:
        """A built-in formula over its operands, which fails where they are not valid."""
        test, compute = self._built_in(valid), self._built_in(formula)

        def make(binding: Binding) -> Term:
            operands = {f"?{n}": self._terms.once(make(binding)) for n, make in enumerate(makers)}
            if (allowed := test(operands)) is self._terms.true:
                return compute(operands)
            return self._terms.branch(allowed, compute(operands), self._fail(problem, operands[f"?{len(makers) - 1}"]))

        return make

    def _built_in(self, node: Node) -> Maker:
        """Like `maker`, for formulas whose guard has already checked everything and whose draws are primitive."""
        match node:
            case expressions.Operation(operator, operands):
                return self.operation(operator, [self._built_in(x) for x in operands], checked=False)
            case expressions.Conditional(condition, then, otherwise):
                return self.conditional(*map(self._built_in, (condition, then, otherwise)))
            case Draw("flip", (probability,)):
                chance = self._built_in(probability)
                return lambda binding: self._terms.flip(chance(binding), next(self._serials))
            case Draw(sampler, arguments):
                makers = [self._built_in(x) for x in arguments]
                return lambda b: self._terms.sample(sampler, [make(b) for make in makers], next(self._serials))
        return self._maker(node)

    def draw(self, draw: Draw) -> Maker:
        if draw.distribution == "branch":
            return self._built_in(draw)
        distribution, slots = DISTRIBUTIONS[draw.distribution], _placeholders(len(draw.arguments))
        problem = f"{draw.distribution} needs {distribution.needs}" + (", but got {}" if len(slots) == 1 else "")
        makers = [self._maker(argument) for argument in draw.arguments]
        return self._guarded(makers, distribution.valid(*slots), distribution.formula(*slots), problem)

    def pick(self, pick: Pick) -> Maker:
        makers = [self._maker(weight) for weight in pick.weights]
        options = [self._maker(Constant(name))({}) for name in pick.objects]

        def make(binding: Binding) -> Term:
            weights = [self._terms.once(make(binding)) for make in makers]
            index = checked_pick(self._terms, weights, pick.normalised, next(self._serials), self._fail)
            return self._terms.select(index, 0, options)

        return make


def _placeholders(count: int) -> tuple[Variable, ...]:
    return tuple(Variable(f"?{n}") for n in range(count))
