import sys

import pytest


@pytest.fixture(autouse=True)
def room_to_recurse():
    """The recursion limit that `relrl.load` sets."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 20_000))
    yield
    sys.setrecursionlimit(before)
