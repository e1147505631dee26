"""The answers of a user's ASP program over a task's facts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from relrl import limits
from relrl.errors import InputError
from relrl.logic.pitfalls import check_pitfalls
from relrl.logic.rule_syntax import ANSWER
from relrl.logic.solver import Request
from relrl.logic.spelling import Spelling, spelling_of
from relrl.logic.user_program import UserProgram
from relrl.logic.user_runs import checked_reply, warn_of_dropped_terms
from relrl.model.declarations import Model

_WORD_AND_MARK = re.compile(r'("(?:\\.|[^"\\])*"|[^(),"]*)([(),])')


def answers(model: Model, facts: str, source: UserProgram, cautious: bool) -> list[tuple[Any, ...]]:
    """The arguments of `answer` in some optimal answer set, or if `cautious` in all."""
    options = [f"--enum-mode={'cautious' if cautious else 'brave'}", "--opt-mode=optN"]
    request = Request(source.text, facts, options, max_atoms=limits.ASP_ANSWERS.value, show=ANSWER)
    reply = checked_reply(model, source, request, "The query")
    if reply.overflow:
        raise limits.ASP_ANSWERS.error("The query")
    if ANSWER not in source.names:
        raise InputError(
            "the query never derives 'answer'. Write a rule such as: answer(X) :- ...", source.position(1, 1, 1)
        )
    warn_of_dropped_terms(source, reply.messages)
    check_pitfalls(model, source)
    return list(read_answers(reply.answers[0], spelling_of(model))) if reply.answers else []


def read_answers(atoms: str, spelling: Spelling) -> Iterator[tuple[Any, ...]]:
    """From the text of atoms, each followed by a comma. That is many times faster than from clingo's symbols."""
    unclosed, deepest = list[tuple[str, list[Any]]](), limits.NESTING.value
    for word, mark in _WORD_AND_MARK.findall(atoms):
        if mark == "(":
            unclosed.append((word, []))
            if len(unclosed) > deepest:
                raise limits.NESTING.error("An answer of the query")
        elif unclosed and word:
            unclosed[-1][1].append(_constant(word, spelling))
        elif word == ANSWER:
            yield ()
        if mark == ")":
            name, arguments = unclosed.pop()
            if unclosed:
                unclosed[-1][1].append(_compound(name, arguments, spelling))
            elif name == ANSWER:
                yield tuple(arguments)


def _constant(word: str, spelling: Spelling) -> Any:
    """In the file's own spelling: an object, a number, a string or the text of an atom."""
    if word in spelling.object_names:
        return spelling.object_names[word]
    if word.startswith('"'):
        return json.loads(word, strict=False)
    return int(word) if word.lstrip("-").isdigit() else _compound(word, [], spelling)


def _compound(name: str, arguments: list[Any], spelling: Spelling) -> Any:
    value = spelling.compound(name.removeprefix("-"), arguments)
    return f"-{value}" if name.startswith("-") else value
