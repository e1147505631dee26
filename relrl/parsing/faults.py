"""Collecting faults, so that one run reports several."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from relrl.errors import InputError, Position, joined
from relrl.parsing.tree import Node

_MOST = 20
_MOST_LISTED = 20


class _EnoughError(Exception):
    """Unwinds past every `recovering` once enough faults are known."""


class Faults:
    def __init__(self) -> None:
        self._found: dict[tuple[str, Position | None], InputError] = {}

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """Records a fault in the block, and carries on after it."""
        try:
            yield
        except InputError as error:
            self._found.setdefault((error.message, error.position), error)
            if len(self._found) >= _MOST:
                raise _EnoughError from None

    @contextmanager
    def stage(self) -> Iterator[None]:
        """Raises the block's faults as one error, since a later stage would only report their echoes."""
        try:
            with self.recovering():
                yield
        except _EnoughError:
            pass
        if self._found:
            raise joined(sorted(self._found.values(), key=lambda e: (e.path or "", e.line or 0, e.column or 0)))


def warn(node: Node, message: str) -> None:
    warnings.warn(f"{node.position}: {message}", stacklevel=2)


def listing(words: Sequence[str], conjunction: str = "and") -> str:
    """The words as 'a, b and c'. A very long list is cut short."""
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)
