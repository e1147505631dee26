import signal

import pytest


@pytest.fixture(autouse=True)
def _ctrl_c_is_heard():
    """A shell starts background jobs with Ctrl-C ignored, and the tests that press it would then never end."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)
