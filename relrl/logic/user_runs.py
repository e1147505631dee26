"""Running a user's program in clingo, under its limits, and passing on clingo's complaints."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable

from relrl.errors import joined
from relrl.logic.facts import signatures
from relrl.logic.solver import Reply, Request
from relrl.logic.spelling import spelling_of
from relrl.logic.user_program import UserProgram
from relrl.logic.worker import solve_within_limits
from relrl.model.declarations import Model

_DROPPED = re.compile(r".*?:(\d+):(\d+)\S* info: (operation undefined|tuple ignored):\s*(.*)")


def checked_reply(model: Model, source: UserProgram, request: Request, subject: str) -> Reply:
    """Errors point into the source."""
    source.check_characters()
    reply = solve_within_limits(request, subject)
    if reply.messages:
        known, actions = [*signatures(model), *model.rules.predicates], spelling_of(model).actions.values()
        errors = (source.error(message, known, reply.failed, actions) for message in reply.messages)
        if found := [error for error in errors if error]:
            raise joined(found)
    return reply


def warn_of_dropped_terms(source: UserProgram, messages: Iterable[str]) -> None:
    for line, column, cause, term in (x.groups() for x in map(_DROPPED.match, messages) if x):
        warnings.warn(f"{source.path}:{line}:{column}: clingo left out {term}: {cause}.", stacklevel=4)
