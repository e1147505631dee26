"""A user's ASP program over a task's facts."""

from __future__ import annotations

import re
import warnings
from typing import Any

import clingo

from relrl import limits
from relrl.errors import InputError
from relrl.logic.facts import signatures
from relrl.logic.solver import Request
from relrl.logic.spelling import Spelling
from relrl.logic.user_program import UserProgram
from relrl.logic.worker import solve_within_limits
from relrl.model.declarations import Model

_DROPPED = re.compile(r".*?:(\d+):(\d+)\S* info: (operation undefined|tuple ignored):\s*(.*)")


def answers(model: Model, facts: str, program: str, path: str, cautious: bool, ours: str = "") -> list[tuple[Any, ...]]:
    """The arguments of `answer` in some optimal answer set, or if `cautious` in all. `ours` holds further rules."""
    spelling, source = Spelling(model), UserProgram(program, path)
    source.check_characters()
    options = [f"--enum-mode={'cautious' if cautious else 'brave'}", "--opt-mode=optN"]
    request = Request(source.text, facts + ours, options, max_atoms=limits.ASP_ANSWERS.value, show="answer")
    reply = solve_within_limits(request, "The query")
    known, actions = signatures(model, spelling), spelling.actions.values()
    errors = [error for message in reply.messages if (error := source.error(message, known, reply.failed, actions))]
    if errors:
        raise InputError(errors[0].message, errors[0].position, errors[1:])
    if reply.overflow:
        raise limits.ASP_ANSWERS.error("The query")
    if not re.search(r"\banswer\b", source.code + ours):
        raise InputError(
            "the query never derives 'answer'. Write a rule such as: answer(X) :- ...", source.position(1, 1, 1)
        )
    for line, column, cause, term in (x.groups() for x in map(_DROPPED.match, reply.messages) if x):
        warnings.warn(f"{path}:{line}:{column}: clingo left out {term}: {cause}.", stacklevel=3)
    atoms = clingo.parse_term(f"({reply.answers[0]})").arguments if reply.answers else []
    return [
        tuple(_value(x, spelling) for x in atom.arguments)
        for atom in atoms
        if atom.match("answer", len(atom.arguments))
    ]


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
