"""Syntax trees whose nodes know where they came from."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from relrl.errors import InputError, Position
from relrl.model.declarations import Formula
from relrl.model.expressions import Expression
from relrl.parsing.sources import Source

_QUOTE_WIDTH = 60
# No formula of either language holds the other's comment mark outside a comment.
_COMMENT = re.compile(r"(//|;).*")
_WORD = re.compile(r"[^\s(),]+")


def quote(text: str) -> str:
    """The text as a message shows it: in quotes, and cut short if it is long."""
    return f"'{text}'" if len(text) <= _QUOTE_WIDTH else f"'{text[: _QUOTE_WIDTH - 3]}...'"


@dataclass(slots=True, eq=False)
class Node:
    """A rule of the grammar or, with a `kind` in capitals, a token. Keywords and punctuation are left out."""

    kind: str
    children: list[Node]
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def one_line(self) -> str:
        return " ".join(_COMMENT.sub("", self.text).split())

    @property
    def quoted(self) -> str:
        return quote(self.one_line)

    @property
    def position(self) -> Position:
        return self.source.position(self.start, self.end)

    def error(self, message: str) -> InputError:
        return InputError(message, self.position)

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.position}: {message}", stacklevel=2)

    def formula(self, expression: Expression) -> Formula:
        return Formula(expression, self.one_line, self.position)

    def words(self) -> list[Node]:
        """The names in an atom that was read as one token."""
        found = _WORD.finditer(self.source.text, self.start, self.end)
        return [Node("NAME", [], self.source, *word.span()) for word in found]

    def all(self, *kinds: str) -> list[Node]:
        return [child for child in self.children if child.kind in kinds]

    def entries(self, *kinds: str) -> list[Node]:
        """The contents of all sections of these kinds."""
        return [entry for section in self.all(*kinds) for entry in section.children]

    def single(self, *kinds: str) -> Node | None:
        """The section of these kinds, which may be absent but not repeated."""
        sections = self.all(*kinds)
        if len(sections) > 1:
            raise sections[1].error(f"this is already given on line {sections[0].position.line}.")
        return sections[0] if sections else None

    def setting(self, kind: str) -> Node | None:
        """The value of a `single` section."""
        section = self.single(kind)
        return section.children[0] if section else None

    def descendants(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))
