"""Ctrl-C, held back until a run can stop cleanly."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from typing import Self


class HeldInterrupt:
    """Notes the first Ctrl-C as `heard`, and raises it on leaving. A second one is raised at once."""

    def __init__(self, hurry: Callable[[], None] = lambda: None) -> None:
        """`hurry` is called on hearing it, in the middle of whatever the main thread is doing."""
        self.heard, self._hurry = False, hurry

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        self._holds = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if self._holds:
            signal.signal(signal.SIGINT, self.hear)
        return self

    def hear(self, *_: object) -> None:
        if self.heard:
            raise KeyboardInterrupt
        self.heard = True
        self._hurry()

    def __exit__(self, failure: object, *_: object) -> None:
        if self._holds:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self.heard and failure is None:
            raise KeyboardInterrupt
