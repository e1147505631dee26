"""Interpreter settings for building large, deep graphs of terms."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from relrl import limits
from relrl.collector import paused_collector

_FRAMES_PER_LEVEL = 50


@contextmanager
def building_graphs() -> Iterator[None]:
    """Makes room for the deepest nesting allowed, and pauses the cycle collector, which would double the time."""
    # The recursion limit stays raised, since another thread may be counting on it.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * limits.NESTING.value))
    try:
        with paused_collector():
            yield
    except RecursionError:
        raise limits.NESTING.error("The task, with its intermediate fluents written out,") from None
