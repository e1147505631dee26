"""A draw from a discrete distribution, with the checks of its weights."""

import math
from collections.abc import Callable, Sequence

from relrl.grounding.terms import Term, Terms
from relrl.model.distributions import ROUNDING, SUM_TOLERANCE


def checked_pick(
    terms: Terms, weights: Sequence[Term], normalised: bool, serial: int, fail: Callable[[str, Term], Term]
) -> Term:
    """An index into the weights."""
    total, constant = terms.sum([(1.0, weight) for weight in weights]), terms.constant
    low, high = (1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE) if normalised else (0.0, math.inf)
    adds_up = terms.all([terms.less(constant(low), total), terms.less(total, constant(high))])
    unsigned = terms.all([terms.less(constant(-ROUNDING), weight) for weight in weights])
    index = terms.pick(total, weights, serial)
    if unsigned is not terms.true:
        refusal = fail("a discrete distribution has a weight that is negative or above 1", total)
        # Published files subtract their way to slightly negative probabilities, which the usual simulators let pass.
        if normalised and unsigned is not terms.false:
            bounded = terms.all([terms.less(weight, constant(high)) for weight in weights])
            refusal = terms.branch(bounded, terms.pick(terms.true, _by_running_total(terms, weights), serial), refusal)
        index = terms.branch(unsigned, index, refusal)
    if adds_up is terms.true:
        return index
    needs = "sum to 1" if normalised else "have a positive sum"
    return terms.branch(
        adds_up, index, fail(f"a discrete distribution's weights must {needs}, but they sum to {{}}", total)
    )


def _by_running_total(terms: Terms, weights: Sequence[Term]) -> list[Term]:
    """How much each weight raises the highest running total so far, up to 1."""
    total, reached, gains = terms.false, terms.false, []
    for weight in weights:
        total = terms.sum([(1.0, total), (1.0, weight)])
        higher = terms.function("min", terms.true, terms.function("max", reached, total))
        gains.append(terms.sum([(1.0, higher), (-1.0, reached)]))
        reached = higher
    return gains
