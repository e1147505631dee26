"""A user's ASP program over a task's facts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import clingo

from relrl import limits
from relrl.errors import InputError, Position, suggestion
from relrl.logic.facts import signatures
from relrl.logic.solver import Request
from relrl.logic.spelling import Spelling
from relrl.logic.worker import solve_within_limits
from relrl.model.declarations import Model

_MESSAGE = re.compile(r"(.*?):(\d+):(\d+)(?:-(\d+)(:\d+)?)?: (error|info|warning): (.*)", re.DOTALL)
_UNDEFINED = "atom does not occur in any rule head"
_NAME = re.compile(r"_*[a-z][\w']*")
_COMMENT_OR_STRING = re.compile(r'%\*.*?\*%|%[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)


def answers(model: Model, facts: str, program: str, path: str, cautious: bool, ours: str = "") -> list[tuple[Any, ...]]:
    """The arguments of `answer` in some optimal answer set, or if `cautious` in all. `ours` holds further rules."""
    spelling, source = Spelling(model), _Source(program, path)
    source.check_characters()
    options = [f"--enum-mode={'cautious' if cautious else 'brave'}", "--opt-mode=optN"]
    request = Request(source.text, facts + ours, options, max_atoms=limits.ASP_ANSWERS.value, show="answer")
    reply = solve_within_limits(request, "The query")
    known = signatures(model, spelling)
    errors = [error for message in reply.messages if (error := source.error(message, known, reply.failed))]
    if errors:
        raise InputError(errors[0].message, errors[0].position, errors[1:])
    if reply.overflow:
        raise limits.ASP_ANSWERS.error("The query")
    if not re.search(r"\banswer\b", source.code + ours):
        raise InputError(
            "the query never derives 'answer'. Write a rule such as: answer(X) :- ...", source.position(1, 1, 1)
        )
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
    return spelling.compound(symbol.name, [_value(argument, spelling) for argument in symbol.arguments])


class _Source:
    def __init__(self, program: str, path: str) -> None:
        self._path = path
        self._lines = program.split("\n")
        self.text = program.replace("\0", " ")
        self.code = _COMMENT_OR_STRING.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), self.text)
        """The text with its comments and strings blanked."""

    def position(self, line: int, column: int, length: int) -> Position:
        if line > len(self._lines):  # clingo puts the end of the text on a line of its own.
            line = len(self.text.rstrip().split("\n"))
            column = len(self._lines[line - 1].rstrip()) + 1
        return Position(self._path, line, column, length, self._lines[line - 1])

    def check_characters(self) -> None:
        """clingo would cut a character in two to quote it, and has directives that reach outside the query."""
        for line, code in enumerate(self.code.split("\n"), 1):
            if match := re.search(r"[^\x00-\x7f]|#(include|script)\b", code):
                raise InputError(
                    f"'{match[0]}' is not allowed in a query.", self.position(line, match.start() + 1, len(match[0]))
                )

    def error(self, message: str, known: Sequence[tuple[str, int]], failed: bool) -> InputError | None:
        match = _MESSAGE.match(message)
        if not match:
            return InputError(message.strip()) if failed else None
        line, column, kind, (cause, _, detail) = int(match[2]), int(match[3]), match[6], match[7].partition("\n")
        position = self.position(line, column, int(match[4]) - column if match[4] and not match[5] else 1)
        if cause.startswith(_UNDEFINED) and (name := _NAME.search(detail)):
            return InputError(self._unknown(name[0], known), position)
        if unsafe := re.findall(r"note: ('\w+') is unsafe", detail):
            return InputError(
                f"unsafe variable {', '.join(unsafe)}: no positive atom in the rule's body binds it.", position
            )
        return InputError(cause.rstrip(":") + ".", position) if kind == "error" else None

    def _unknown(self, name: str, known: Sequence[tuple[str, int]]) -> str:
        if arities := sorted({arity for other, arity in known if other == name}):
            return f"'{name}' takes {' or '.join(map(str, arities))} argument{'s' * (arities != [1])}."
        candidates = {other for other, _ in known} | set(re.findall(rf"(?:^|\.)\s*({_NAME.pattern})", self.code))
        return f"unknown predicate '{name}'.{suggestion(name, sorted(candidates - {name}))}"
