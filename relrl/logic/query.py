"""A user's ASP program over a task's facts."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from typing import Any

import clingo

from relrl import limits
from relrl.errors import InputError
from relrl.logic.facts import signatures
from relrl.logic.solver import Reply, Request
from relrl.logic.spelling import Spelling
from relrl.logic.user_program import UserProgram
from relrl.logic.worker import solve_within_limits
from relrl.model.declarations import Model

_DROPPED = re.compile(r".*?:(\d+):(\d+)\S* info: (operation undefined|tuple ignored):\s*(.*)")


def answers(model: Model, facts: str, program: str, path: str, cautious: bool) -> list[tuple[Any, ...]]:
    """The arguments of `answer` in some optimal answer set, or if `cautious` in all."""
    spelling, source = Spelling(model), UserProgram(program, path)
    options = [f"--enum-mode={'cautious' if cautious else 'brave'}", "--opt-mode=optN"]
    request = Request(source.text, facts, options, max_atoms=limits.ASP_ANSWERS.value, show="answer")
    reply = checked_reply(model, source, request, "The query")
    if reply.overflow:
        raise limits.ASP_ANSWERS.error("The query")
    if not re.search(r"\banswer\b", source.code):
        raise InputError(
            "the query never derives 'answer'. Write a rule such as: answer(X) :- ...", source.position(1, 1, 1)
        )
    warn_of_dropped_terms(source, reply.messages)
    atoms = clingo.parse_term(f"({reply.answers[0]})").arguments if reply.answers else []
    return [
        tuple(_value(x, spelling) for x in atom.arguments)
        for atom in atoms
        if atom.match("answer", len(atom.arguments))
    ]


def checked_reply(model: Model, source: UserProgram, request: Request, subject: str) -> Reply:
    """Runs clingo under its limits. Errors point into the source."""
    source.check_characters()
    reply, spelling = solve_within_limits(request, subject), Spelling(model)
    known, actions = [*signatures(model, spelling), *model.rules.predicates], spelling.actions.values()
    errors = [error for message in reply.messages if (error := source.error(message, known, reply.failed, actions))]
    if errors:
        raise InputError(errors[0].message, errors[0].position, errors[1:])
    return reply


def warn_of_dropped_terms(source: UserProgram, messages: Iterable[str]) -> None:
    for line, column, cause, term in (x.groups() for x in map(_DROPPED.match, messages) if x):
        warnings.warn(f"{source.path}:{line}:{column}: clingo left out {term}: {cause}.", stacklevel=4)


def _value(symbol: clingo.Symbol, spelling: Spelling) -> Any:
    """A term in the file's own spelling: an object, a number, a tuple, or the text of an atom."""
    text = str(symbol)
    if text in spelling.object_names:
        return spelling.object_names[text]
    if symbol.type is clingo.SymbolType.Number:
        return symbol.number
    if symbol.type is not clingo.SymbolType.Function:
        return symbol.string if symbol.type is clingo.SymbolType.String else text
    value = spelling.compound(symbol.name, [_value(argument, spelling) for argument in symbol.arguments])
    return f"-{value}" if symbol.negative else value
