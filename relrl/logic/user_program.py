"""The text of a user's ASP program, and clingo's messages about it as errors that point into it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

from relrl.errors import InputError, Position, suggestion

NAME = r"(?<![\w'])_*[a-z][\w']*"

_MESSAGE = re.compile(r"(.*?):(\d+):(\d+)(?:-(\d+)(:\d+)?)?: (error|info|warning): (.*)", re.DOTALL)
_UNSPEAKABLE = re.compile(r"[\0\ud800-\udfff]")
"""Characters that cannot be passed to clingo."""
_UNDEFINED = "atom does not occur in any rule head"
_OUTSIDE_BLOCK = re.compile(r'%\*|(?:%|#!).*|"(?:\\[\\"n]|[^"\\\n])*"')
_INSIDE_BLOCK = re.compile(r"%\*|\*%|%.*")
_DIRECTIVE = re.compile(r"#(include|script)")
_COMMENT_LINE = re.compile(r"\s*%(?!\*|.*\*%)")
_SYNTAX_HINTS = {
    r"[a-z]\w*-[a-z]": " A name takes _ for -.",
    r"(?<![\w.])\d+\.\d": " ASP has no decimals: 0.5 is real(0, 500000000).",
}


class UserProgram:
    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self._lines = text.split("\n")
        self.text = _UNSPEAKABLE.sub(" ", text)
        self.code = _blanked(self.text)
        """The text with its comments and strings blanked."""
        self.names = Counter[str](re.findall(NAME, self.code))

    def position(self, line: int, column: int, length: int) -> Position:
        if line > len(self._lines):  # clingo puts the end of the text on a line of its own.
            line = len(self.text.rstrip().split("\n"))
            column = len(self._lines[line - 1].rstrip()) + 1
        return Position(self.path, line, column, length, self._lines[line - 1])

    def fault(self, start: int, end: int, message: str) -> InputError:
        """An error about the stretch between two offsets."""
        line, column = self.text.count("\n", 0, start) + 1, start - self.text.rfind("\n", 0, start)
        return InputError(message, self.position(line, column, end - start))

    def check_characters(self) -> None:
        """clingo would cut a character in two to quote it, and has directives that reach outside the program."""
        if match := re.search(r"[^\x00-\x7f]", self.code):
            raise self.fault(*match.span(), f"'{match[0]}' is not allowed outside comments and strings.")
        # Only a comment that fills its line is sure to be one to clingo, whatever stands before it.
        for number, line in enumerate(self._lines, 1):
            if (match := _DIRECTIVE.search(line)) and not _COMMENT_LINE.match(line):
                position = self.position(number, match.start() + 1, len(match[0]))
                raise InputError(f"'{match[0]}' is not allowed: a program must be plain rules, in one text.", position)

    def error(
        self, message: str, known: Sequence[tuple[str, int]], failed: bool, actions: Collection[str] = ()
    ) -> InputError | None:
        """What one of clingo's messages means, if it is a fault. `known` holds the task's predicates."""
        match = _MESSAGE.match(message)
        if not match:
            return InputError(message.strip()) if failed else None
        line, column, kind, (cause, _, detail) = int(match[2]), int(match[3]), match[6], match[7].partition("\n")
        length = int(match[4]) - column if match[4] and not match[5] else 1
        position = self.position(line, self.in_characters(line, column), length)
        if cause.startswith(_UNDEFINED) and (name := re.search(rf"-?{NAME}", detail)):
            return InputError(self._unknown(name[0], known, actions), position)
        if unsafe := re.findall(r"note: ('\w+') is unsafe", detail):
            return InputError(
                f"unsafe variable {', '.join(unsafe)}: no positive atom in the rule's body binds it.", position
            )
        if kind != "error":
            return None
        code = self.code.split("\n")[position.line - 1] if cause.startswith("syntax") else ""
        hint = next((hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, code)), "")
        return InputError(f"{cause.rstrip(':')}.{hint}", position)

    def in_characters(self, line: int, column: int) -> int:
        """clingo counts a line's bytes."""
        text = self._lines[line - 1] if line <= len(self._lines) else ""
        if text.isascii():
            return column
        before = text.encode(errors="replace")[: column - 1]
        return column - len(before) + len(before.decode(errors="replace"))

    def _unknown(self, name: str, known: Sequence[tuple[str, int]], actions: Collection[str]) -> str:
        if name.startswith("-"):
            return f"no rule derives '{name}'. For an atom that is false, write: not {name[1:]}"
        if arities := sorted({arity for other, arity in known if other == name}):
            return f"'{name}' takes {' or '.join(map(str, arities))} argument{'s' * (arities != [1])}."
        if name in actions:
            return f"unknown predicate '{name}'. An action is a term, as in applicable({name}(...))."
        candidates = {other for other, _ in known} | set(re.findall(rf"(?:^|\.)\s*({NAME})", self.code))
        return f"unknown predicate '{name}'.{suggestion(name, sorted(candidates - {name}))}"


def _blanked(text: str) -> str:
    """Block comments nest, and a line comment hides the end of one."""
    parts, done, depth = [], 0, 0
    while match := (_INSIDE_BLOCK if depth else _OUTSIDE_BLOCK).search(text, done):
        start = done if depth else match.start()
        parts += [text[done:start], re.sub(r".", " ", text[start : match.end()])]
        done, depth = match.end(), depth + (match[0] == "%*") - (match[0] == "*%")
    return "".join(parts) + text[done:]
