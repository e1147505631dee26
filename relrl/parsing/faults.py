"""Collecting faults, so that one run reports several."""

from collections.abc import Iterator
from contextlib import contextmanager

from relrl.errors import InputError, Position, joined

_MOST = 20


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
