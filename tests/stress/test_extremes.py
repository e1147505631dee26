"""Inputs of `python -m tests.stress.extremes` that one shortcut each keeps from exhausting time or memory."""

import pytest

from tests.stress import extremes


@pytest.mark.parametrize("name", ["brackets", "deep-answer", "deep-term", "rule-pools", "long-action"])
def test_a_vast_input_is_refused_within_the_caps(name):
    extremes.query("answer.")
    assert extremes.verdict(name, 10_000).kind == "refused"
