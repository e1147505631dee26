"""Pausing the cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector() -> Iterator[None]:
    """For work that makes many objects and keeps them, which the collector would go over again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.collect(1)  # One pass moves them to the oldest generation, where the collector would take two.
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Like `paused_collector`, for modules. Their objects stay for good, so they grow old without even one pass."""
    with paused_collector():
        yield
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
