"""Ctrl-C, held back until a run can stop cleanly."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self


class HeldInterrupt:
    """Notes the first Ctrl-C as `heard`, and raises it on leaving. A second one is raised at once."""

    def __init__(self, hurry: Callable[[], None] = lambda: None) -> None:
        """`hurry` is called on hearing it, in the middle of whatever the main thread is doing."""
        self.heard, self._hurry = False, hurry

    def __enter__(self) -> Self:
        numbers = (signal.SIGINT, signal.SIGTERM) if _may_handle_signals() else ()
        self._held = [number for number in numbers if signal.getsignal(number) is signal.default_int_handler]
        for number in self._held:
            signal.signal(number, self.hear)
        return self

    def hear(self, *_: object) -> None:
        if self.heard:
            raise KeyboardInterrupt
        self.heard = True
        self._hurry()

    def __exit__(self, failure: object, *_: object) -> None:
        for number in self._held:
            signal.signal(number, signal.default_int_handler)
        if self.heard and failure is None:
            raise KeyboardInterrupt


@contextmanager
def interrupted_by_termination() -> Iterator[None]:
    """Makes SIGTERM do what Ctrl-C does."""
    is_free = _may_handle_signals() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    if is_free:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        if is_free:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _may_handle_signals() -> bool:
    return threading.current_thread() is threading.main_thread()
