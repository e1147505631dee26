"""PPDDL actions that have no precondition, and do nothing unless the condition of one of their effects holds."""

from collections.abc import Sequence

from relrl.grounding.options import Option
from relrl.grounding.terms import Term, Terms
from relrl.grounding.usefulness import factored


def busy_options(terms: Terms, options: Sequence[Option]) -> list[Option]:
    """Each such action is barred where it does nothing. But the first is left, so that no state becomes a dead end."""
    busy, has_wait = [], False
    for option in options:
        is_free = option.condition is terms.true
        acts = _does_something(terms, terms.do(option.statements or ())) if is_free else terms.true
        if acts is terms.true or not has_wait:
            busy.append(option)
            has_wait |= acts is not terms.true
        elif acts is not terms.false:
            busy.append(option._replace(condition=factored(terms, acts)))
    return busy


def _does_something(terms: Terms, statement: Term) -> Term:
    match statement.op, statement.args:
        case ("do" | "one of", parts):
            return terms.any(_does_something(terms, part) for part in parts)
        case ("when", (condition, then, terms.nothing)) if condition.settled:
            return terms.all([condition, _does_something(terms, then)])
    return terms.true
