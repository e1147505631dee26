"""How many cores a run may keep busy."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_share: ContextVar[int | None] = ContextVar("share", default=None)


def available() -> int:
    import joblib

    return _share.get() or joblib.cpu_count()


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    """For one of several runs that share the machine."""
    token = _share.set(count)
    try:
        yield
    finally:
        _share.reset(token)
