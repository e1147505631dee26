import json

import pytest

from relrl.errors import InputError
from relrl.parsing import read
from tests.inputs import ARCHIVE, ORIGINALS, SHARED, needs_shared
from tests.parsing.texts import parse
from tests.parsing.well_formed import assert_well_formed

CORPUS = SHARED / "corpus"
MALFORMED = "ippc2006/elevators/p07"

pytestmark = pytest.mark.filterwarnings("ignore:.*names the domain")


@pytest.fixture
def problems():
    rows = map(json.loads, (CORPUS / "ppddl" / "index.jsonl").read_text().splitlines())
    return {row["name"]: [read(CORPUS / "ppddl" / name) for name in row["files"]] for row in rows}


def test_every_domain_of_rddlrepository_parses_with_its_first_instance():
    domains = sorted(ARCHIVE.rglob("domain.rddl"))
    assert len(domains) == 110
    for domain in domains:
        assert_well_formed(parse([read(domain), read(min(domain.parent.glob("instance*.rddl")))]))


@needs_shared
@pytest.mark.parametrize("name", ORIGINALS)
def test_an_original_domain_means_the_same_as_its_rebracketed_copy(name):
    folder = ARCHIVE / "competitions" / ORIGINALS[name] / "MDP"
    original, copy = (
        parse([read(domain), read(folder / "instance1.rddl")])
        for domain in (CORPUS / "rddl-original" / f"{name}.rddl", folder / "domain.rddl")
    )
    assert original.reward.expression == copy.reward.expression
    assert {n: cpf.expression for n, cpf in original.cpfs.items()} == {
        n: cpf.expression for n, cpf in copy.cpfs.items()
    }


@needs_shared
def test_every_well_formed_ppddl_problem_parses(problems):
    del problems[MALFORMED]
    assert len(problems) == 338
    for sources in problems.values():
        assert_well_formed(parse(sources))


@needs_shared
def test_the_malformed_ppddl_problem_fails_at_its_stray_number(problems):
    with pytest.raises(InputError, match="found '07'") as caught:
        parse(problems[MALFORMED])
    assert caught.value.line == 33
