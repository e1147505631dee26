"""Named texts, and reading them from files."""

import bisect
import itertools
import os
from dataclasses import dataclass
from functools import cached_property

from relrl import limits
from relrl.errors import InputError, Position
from relrl.outputs import PathLike

_CHUNK = 1 << 20


@dataclass(frozen=True)
class Source:
    """A text, and the path that errors give for it. The text loses its byte-order mark, and its lines end in LF."""

    path: str
    text: str

    def __post_init__(self) -> None:
        text = self.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        object.__setattr__(self, "text", text)

    def position(self, start: int, end: int) -> Position:
        """The stretch between two offsets, cut at the end of its first line."""
        index = bisect.bisect_right(self._line_starts, start) - 1
        line, offset = self._lines[index], start - self._line_starts[index]
        return Position(self.path, index + 1, offset + 1, max(1, min(end - start, len(line) - offset)), line)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(itertools.accumulate((len(line) + 1 for line in self._lines[:-1]), initial=0))


def read(path: PathLike) -> Source:
    """A file as UTF-8. Other bytes are harmless in comments, and syntax errors elsewhere."""
    name = os.fspath(path)
    if "\n" in name:
        raise InputError("expected the path of a file, but got lines of text. relrl.loads reads a task from text.")
    text = ""
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            # In chunks, as a pipe does not tell its size.
            while chunk := file.read(_CHUNK):
                text += chunk
                limits.FILE_SIZE.check(len(text), f"The size of '{name}'")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read '{name}': {getattr(error, 'strerror', None) or error}.") from None
    return Source(name, text)
