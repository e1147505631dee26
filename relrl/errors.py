"""The errors that users see, with source positions."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_EXCERPT_WIDTH = 120
_LONGEST_COMPARED, _MOST_COMPARED = 100, 5_000
"""Bounds that keep the comparing of spellings quick."""


@dataclass(frozen=True, slots=True)
class Position:
    """A stretch of one source line. Lines and columns count from 1."""

    path: str
    line: int
    column: int
    length: int = 1
    source_line: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The source line, cut to a terminal's width, over a row of carets."""
        indent = len(self.source_line) - len(self.source_line.lstrip())
        start = max(min(indent, self.column - 1), self.column - 1 - _EXCERPT_WIDTH * 2 // 3)
        shown = "".join(c if c.isprintable() else " " for c in self.source_line[start : start + _EXCERPT_WIDTH])
        offset = self.column - 1 - start
        carets = "^" * max(1, min(self.length, len(shown) - offset))
        return f"    {shown.rstrip()}\n    {' ' * offset}{carets}"


class Error(Exception):
    """Anything that a user can cause. `path`, `line` and `column` are None where no file is to blame."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position
        self.path = position.path if position else None
        self.line = position.line if position else None
        self.column = position.column if position else None

    def __str__(self) -> str:
        if self.position is None:
            return self.message
        excerpt = f"\n{self.position.excerpt()}" if self.position.source_line.strip() else ""
        return f"{self.position}: {self.message}{excerpt}"


class InputError(Error):
    """A fault in a file, a program or an argument. `others` holds the further faults found with it."""

    def __init__(self, message: str, position: Position | None = None, others: Sequence[InputError] = ()) -> None:
        super().__init__(message, position)
        self.others = tuple(others)

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *map(str, self.others)])


class ArgumentError(InputError):
    """A fault that another argument would mend. The advice is given for Python's keywords and for command options."""

    def __init__(self, cause: str, keywords: str, options: str) -> None:
        super().__init__(f"{cause} {keywords}")
        self.args = cause, keywords, options

    def word_for_commands(self) -> None:
        cause, _, options = self.args
        self.message = f"{cause} {options}"


class LimitError(Error):
    """A job that is larger than one of `relrl.limits` allows."""


class PreconditionError(Error):
    """An action, or a state, that breaks a condition of its task."""


def joined(errors: Sequence[InputError]) -> InputError:
    """Several faults as one error."""
    return InputError(errors[0].message, errors[0].position, errors[1:])


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, with a leading space; empty if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in itertools.islice(known, _MOST_COMPARED)}
    nearest = difflib.get_close_matches(name[:_LONGEST_COMPARED].casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
