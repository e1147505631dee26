"""The first seeds of each fuzzer. `python -m tests.stress.fuzz` goes on from there."""

import os
import signal

import pytest

from tests.stress import fuzz
from tests.stress.targets import TARGETS

CASES = {"repeated_queries": 30, "rules": 40, "contexts": 40, "atoms": 200, "studies": 20}


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_gives_a_right_result_or_a_clear_error(target):
    found = fuzz.outcomes(target, range(CASES.get(target, 80)))
    assert fuzz.faults(found) == {}
    assert set(found.values()) == {"done", "refused"}


def test_a_crash_and_a_traceback_are_traced_to_their_seeds(monkeypatch):
    jobs = {2: lambda: os.kill(os.getpid(), signal.SIGKILL), 5: lambda: 1 / 0}
    monkeypatch.setattr(fuzz.random, "Random", lambda seed: seed)
    monkeypatch.setitem(TARGETS, "atoms", lambda seed: ("", jobs.get(seed, str)))
    found = fuzz.faults(fuzz.outcomes("atoms", range(8)))
    assert (list(found), found[2], "ZeroDivisionError" in found[5]) == ([2, 5], "Killed", True)


@pytest.mark.parametrize(("target", "seed"), [("rddl", 1213), ("rddl", 20104), ("agent_contents", 20210)])
def test_the_hardest_known_cases_are_handled(target, seed):
    assert fuzz.faults(fuzz.outcomes(target, range(seed, seed + 1))) == {}
