"""A value that one of several draws decides, as a single draw whose probabilities depend on the state."""

from collections.abc import Hashable

from relrl.grounding.terms import Term, Terms


def single_draw(terms: Terms, value: Term, is_bit: bool, serial: Hashable) -> Term:
    """A term with the same distribution. It spares the processor from guessing which draw comes."""
    if value.settled:
        return value
    return terms.flip(chance(terms, value), serial) if is_bit else _single_pick(terms, value)


def chance(terms: Terms, term: Term) -> Term:
    """The probability that a boolean is true, given any draws that it shares or that decide its conditions."""
    unsettled = [arg for arg in term.args if not arg.settled]
    if term.op == "flip":
        return term.args[0]
    if term.op == "if" and unsettled:
        return terms.branch(term.args[0], chance(terms, term.args[1]), chance(terms, term.args[2]))
    if term.op == "not" and unsettled and (inner := chance(terms, term.args[0])) is not term.args[0]:
        return terms.sum([(-1.0, inner)], 1.0)
    if term.op in ("and", "or") and unsettled == [term.args[-1]]:
        rest, inner = terms.rebuild(term, term.args[:-1]), chance(terms, term.args[-1])
        return terms.branch(rest, inner, terms.false) if term.op == "and" else terms.branch(rest, terms.true, inner)
    return term


def _single_pick(terms: Terms, term: Term) -> Term:
    if term.op != "if" or term.settled:
        return term
    condition, one, other = term.args[0], *(_single_pick(terms, arg) for arg in term.args[1:])
    picks = _pick_of(one), _pick_of(other)
    if not (condition.settled and picks[0] and picks[1] and _outcomes(one, picks[0]) == _outcomes(other, picks[1])):
        return terms.branch(condition, one, other)
    total, *weights = (terms.branch(condition, x, y) for x, y in zip(picks[0].args, picks[1].args, strict=True))
    pick = terms.pick(total, weights, picks[0].data)
    return pick if one.op == "pick" else terms.rebuild(one, (pick, *one.args[1:]))


def _pick_of(term: Term) -> Term | None:
    """The pick of which the term is a fixed function."""
    first = term.args[0] if term.op in ("select", "sum") else term
    return first if first.op == "pick" and (first is term or all(x.op == "constant" for x in term.args[1:])) else None


def _outcomes(term: Term, pick: Term) -> Hashable:
    """What is equal for two terms that give the same value for each branch of their picks."""
    return len(pick.args), None if term is pick else (term.op, term.data, term.args[1:])
