"""Answers from independent implementations, and from the cases that users reported."""

import json
import math

import pytest

import relrl
from tests.inputs import ARCHIVE, CASES, ORIGINALS, SHARED, archived, needs_shared

EXPECTED = json.loads((CASES / "expected.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore:.*names the domain")


def rows(name, key):
    path = SHARED / "reference" / name
    lines = path.read_text().splitlines() if path.exists() else []
    return [pytest.param(row, id=row[key]) for row in map(json.loads, lines)]


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "noop_return" in case])
def test_a_reported_rddl_case_gives_its_return(name):
    assert relrl.evaluate("noop", relrl.load(CASES / name), 1).mean == EXPECTED[name]["noop_return"]


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "states" in case])
def test_a_reported_ppddl_case_reaches_its_states(name):
    task = relrl.load(CASES / name)
    found = [task.initial_state]
    for state in found:
        found += {x.state for action in task.applicable(state) for x in task.successors(state, action)} - set(found)
    assert len(found) == EXPECTED[name]["states"]
    assert len(task.applicable(task.initial_state)) == EXPECTED[name]["initial_applicable"]


@needs_shared
@pytest.mark.parametrize("row", rows("rddl.jsonl", "instance"))
def test_rddl_sizes_and_returns_agree_with_the_reference(row):
    task = relrl.load(ARCHIVE / row["domain"], ARCHIVE / row["instance"])
    assert (len(task.fluents), len(task.actions)) == (row["state_fluents"], row["action_fluents"])
    assert (task.horizon, task.discount) == (row["horizon"], row["discount"])
    if row.get("noop") == "illegal":
        assert not task.is_applicable(task.initial_state, "noop")
    episodes = max(2, min(1000, 2_000_000 // (task.horizon * len(task.fluents))))
    for policy, reference in ((name, row[name]) for name in ("noop", "random") if isinstance(row.get(name), dict)):
        returns = relrl.evaluate(policy, task, episodes).returns
        error = max(reference["sd"], returns.std()) * math.sqrt(1 / episodes + 1 / reference["n"])
        assert returns.mean() == pytest.approx(reference["mean"], abs=4.5 * error + 1e-5 * abs(reference["mean"]))


@needs_shared
@pytest.mark.parametrize("row", rows("ppddl.jsonl", "name"))
def test_ppddl_starts_with_the_references_actions(row):
    task = relrl.load(*(SHARED / "corpus" / "ppddl" / name for name in row["files"]))
    assert len(task.applicable(task.initial_state)) == row["initial_applicable"]


@needs_shared
@pytest.mark.parametrize(("original", "folder"), ORIGINALS.items())
def test_a_domain_as_first_published_plays_as_the_repositorys_copy(original, folder):
    instance = f"competitions/{folder}/MDP/instance2"
    first = relrl.load(SHARED / "corpus" / "rddl-original" / f"{original}.rddl", ARCHIVE / f"{instance}.rddl")
    assert relrl.evaluate("random", first, 20).returns == pytest.approx(
        relrl.evaluate("random", archived(instance), 20).returns
    )
