"""What several targets use."""

import math
from functools import cache
from pathlib import Path

import relrl
from tests.stress.mutations import token_edit

SAMPLES = Path(__file__).parents[2] / "agents" / "format-1"


def edited(text, draw, *edits):
    for _ in range(draw.choice([1, 1, 1, 2, 3])):
        text = draw.choice(edits or [token_edit])(text, draw)
    return text


def require_numbers(values):
    assert not any(map(math.isnan, values))


@cache
def loaded(text):
    return relrl.loads(text)
