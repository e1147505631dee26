"""Conditions under which an action can do something that the no-op does not."""

from __future__ import annotations

from collections.abc import Sequence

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
    plain = [part for part in condition.conjuncts() if part.is_literal or _is_opaque(part)]
    rest = terms.all([part for part in condition.conjuncts() if part not in plain])
    bits, needed = [part for part in below([rest]) if part.op == "bit"], dict[Term, Term]()
    for value in (terms.true, terms.false):
        needed |= dict.fromkeys(_fatal(terms, rest, bits, terms.negate(value)), value)
    literals = [bit if value is terms.true else terms.negate(bit) for bit, value in needed.items()]
    return terms.all([*literals, *plain, terms.substitute(rest, needed.get, {})])


def _is_opaque(condition: Term) -> bool:
    """Whether it is too large to look into, or reads a wide term that many others share."""
    return any(part.op == "once" or count == _LARGEST_FACTORED for count, part in enumerate(below([condition])))


def _fatal(terms: Terms, condition: Term, bits: Sequence[Term], value: Term) -> Sequence[Term]:
    """The bits of which each alone makes the condition false by taking the value. Most are cleared in groups."""
    if not bits or terms.substitute(condition, dict.fromkeys(bits, value).get, {}) is not terms.false:
        return []
    halves = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    return bits if len(bits) == 1 else [bit for half in halves for bit in _fatal(terms, condition, half, value)]
