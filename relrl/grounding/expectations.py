"""The expected values of ground terms, as terms that hold no draw and never fail.

They are exact where the draws that meet in a term are independent and enter it linearly. Elsewhere each draw stands at
its mean.
"""

from __future__ import annotations

from collections.abc import Sequence

from relrl.grounding.terms import Term, Terms


class Expectations:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._means: dict[Term, Term] = {}

    def mean(self, term: Term, value: float | None = None) -> Term:
        """The term's mean, or the chance that it equals `value`."""
        if value is None:
            return self._terms.substitute(term, self._mean_of_draws, self._means)
        terms = self._terms
        match term.op:
            case "once":
                return self.mean(term.args[0], value)
            case "if" if not term.settled:
                return self._either(term.args[0], *(self.mean(branch, value) for branch in term.args[1:]))
            case "select" if not term.settled:
                return self._by_subject(term, [self.mean(option, value) for option in term.args[1:]])
            case "sum" if len(term.args) == 1 and not term.settled:
                return self.mean(term.args[0], (value - term.data[0]) / term.data[1][0])
            case "pick":
                weights = dict(enumerate(term.args[1:]))
                return terms.function("/", self.mean(weights.get(int(value), terms.false)), self.mean(term.args[0]))
        return terms.equal(self.mean(term), terms.constant(value))

    def _mean_of_draws(self, term: Term) -> Term | None:
        """None where the mean is the same operation on the operands' means."""
        terms = self._terms
        if term.op == "fail":
            return terms.false
        match None if term.settled else term.op:
            case "flip" | "once":
                return self.mean(term.args[0])
            case "not":
                return self._complement(self.mean(term.args[0]))
            case "and":
                return terms.product(map(self.mean, term.args))
            case "or":
                return self._complement(terms.product(self._complement(self.mean(arg)) for arg in term.args))
            case "if":
                return self._either(term.args[0], *map(self.mean, term.args[1:]))
            case "select":
                return self._by_subject(term, list(map(self.mean, term.args[1:])))
            case "pick":
                return terms.sum((n, self.mean(term, n)) for n in range(len(term.args) - 1))
            case "==" if term.args[1].op == "constant":
                return self.mean(term.args[0], term.args[1].data)
            case "sample" if term.data[1] in ("gamma", "poisson", "binomial"):
                return terms.product(map(self.mean, term.args))
            case "sample":
                return terms.constant(0.5 * (term.data[1] == "unit"))
        return None

    def _complement(self, chance: Term) -> Term:
        return self._terms.negate(chance) if chance.boolean else self._terms.sum([(-1.0, chance)], 1.0)

    def _either(self, condition: Term, then: Term, otherwise: Term) -> Term:
        terms, chance = self._terms, self.mean(condition)
        if chance.boolean:
            return terms.branch(chance, then, otherwise)
        return terms.sum([(1.0, terms.product(x)) for x in ((chance, then), (self._complement(chance), otherwise))])

    def _by_subject(self, select: Term, options: Sequence[Term]) -> Term:
        chances = (self.mean(select.args[0], select.data + n) for n in range(len(options)))
        return self._terms.sum((1.0, self._terms.product(pair)) for pair in zip(chances, options, strict=True))
