"""PPDDL actions that have no precondition, and do nothing unless the condition of one of their effects holds."""

from collections.abc import Sequence

from relrl.grounding.options import Option
from relrl.grounding.terms import Term, Terms
from relrl.grounding.usefulness import factored


def busy_options(terms: Terms, options: Sequence[Option]) -> list[Option]:
    """One such action serves to wait. Where it does nothing, the others are barred if they do nothing either."""
    acting = [
        _does_something(terms, terms.do(x.statements or ())) if x.condition is terms.true else terms.true
        for x in options
    ]
    idle = [number for number, acts in enumerate(acting) if acts is not terms.true]
    waiting = min(idle, key=lambda number: acting[number] is not terms.false, default=0)
    busy = []
    for number, (option, acts) in enumerate(zip(options, acting, strict=True)):
        if acts is terms.true or number == waiting:
            busy.append(option)
        elif (condition := terms.any([factored(terms, acts), acting[waiting]])) is not terms.false:
            busy.append(option._replace(condition=condition))
    return busy


def _does_something(terms: Terms, statement: Term) -> Term:
    match statement.op, statement.args:
        case ("do" | "one of", parts):
            return terms.any(_does_something(terms, part) for part in parts)
        case ("when", (condition, then, terms.nothing)) if condition.settled:
            return terms.all([condition, _does_something(terms, then)])
    return terms.true
