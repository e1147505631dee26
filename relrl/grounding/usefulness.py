"""Conditions under which an action can do something that the no-op does not."""

from __future__ import annotations

from relrl.grounding.terms import Term, Terms, below

_LARGEST_FACTORED = 200


def differs(terms: Terms, one: Term, other: Term) -> Term:
    """A condition on the state that is false only where the two terms have the same distribution."""
    if one is other:
        return terms.false
    if one.settled and other.settled:
        fallible = any(term.op == "fail" for term in below([one, other]))
        if not fallible:
            return terms.negate(terms.equal(one, other))
    for first, second in ((one, other), (other, one)):
        if first.op == "if" and first.args[0].settled and second in first.args[1:]:
            return first.args[0] if second is first.args[2] else terms.negate(first.args[0])
    return terms.true


def factored(terms: Terms, condition: Term) -> Term:
    """The same condition, with the literals that it cannot do without in front, where a gate can index them."""
    parts = list(below([condition]))
    if len(parts) > _LARGEST_FACTORED or all(part.is_literal for part in condition.conjuncts()):
        return condition
    needed = []
    for bit in (part for part in parts if part.op == "bit"):
        cases = [terms.substitute(condition, {bit: value}.get, {}) for value in (terms.false, terms.true)]
        if terms.false in cases:
            needed.append(bit if cases[0] is terms.false else terms.negate(bit))
            condition = cases[1] if cases[0] is terms.false else cases[0]
    return terms.all([*needed, condition])
