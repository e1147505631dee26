import random
import re

import pytest

from relrl.errors import Error
from relrl.parsing import read
from tests.parsing.texts import CASES, FERRY, NURSERY, model
from tests.parsing.well_formed import assert_well_formed

PIECE = re.compile(r"[?@$:]?[\w.-]+|\s+|.")
STRAYS = [*"()[]{};:,'_-=~/\\\"\0\n\ufffd²", "0", "-1", "1e999", "1/0", "9" * 5_000, "object", "pos-inf", "reward"]


def shape(piece):
    return "name" if piece[0].isalpha() else "number" if piece[0].isdigit() else piece[0]


def mutate(pieces, rng):
    """One edit. Most swap like for like, which gets past the grammar to the checks behind it."""
    place = rng.choice([i for i, piece in enumerate(pieces) if not piece.isspace()])
    end = place + rng.choice([1, 1, 3, 10, 40])
    match rng.randrange(8):
        case 0:
            del pieces[place:end]
        case 1:
            pieces[place:place] = pieces[place:end]
        case 2:
            pieces[place] = rng.choice(STRAYS)
        case _:
            place = rng.choice([i for i, piece in enumerate(pieces) if piece[-1].isalnum()])
            pieces[place] = rng.choice([piece for piece in pieces if shape(piece) == shape(pieces[place])])


def check_mutants(path, count, seed):
    rng = random.Random(seed)
    original = PIECE.findall(read(path).text)
    for _ in range(count):
        pieces = list(original)
        for _ in range(rng.choice([1, 1, 2, 3])):
            mutate(pieces, rng)
        outcome = attempt("".join(pieces))
        if isinstance(outcome, Error):
            assert str(outcome)
            assert outcome.position is None or outcome.column <= len(outcome.position.source_line) + 1
        else:
            assert_well_formed(outcome)


def attempt(text):
    try:
        return model(text)
    except Error as error:
        return error


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", [NURSERY, FERRY, *sorted(CASES.glob("*ddl"))], ids=lambda path: path.name)
def test_a_mutated_file_gives_a_sound_model_or_a_relrl_error(path):
    check_mutants(path, 300 if path in (NURSERY, FERRY) else 40, seed=path.name)
