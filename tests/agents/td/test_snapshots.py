import copy
import json

import numpy as np
import pytest

import relrl
from tests.agents.td.texts import corridor, weights

RULES = "context(O) :- obj(O), not transmitted(O). % not a file.lp\n"
AGENTS = {
    "first-order": lambda: relrl.FirstOrderAgent(),
    "rules": lambda: relrl.FirstOrderAgent([RULES, "location=robotAt"], substitution="specific", xi=2),
    "no free variables": lambda: relrl.FirstOrderAgent(free_variables=False, baseline=False),
    "ground": lambda: relrl.GroundAgent(xi=3),
    "full": lambda: relrl.GroundAgent(xi=1, max_features=1_500),
    "no baseline": lambda: relrl.MixedAgent({"baseline": False}),
    "switch": lambda: relrl.MixedAgent(combine="switch", switch_at=50, ground=relrl.GroundAgent(alpha=0.2)),
}


@pytest.fixture(scope="module")
def small():
    return relrl.load("inspection-small")


def as_text(snapshot):
    return json.dumps(snapshot, default=np.ndarray.tolist, allow_nan=False)


@pytest.mark.parametrize("name", AGENTS)
def test_a_restored_agent_learns_on_bit_for_bit(name, small):
    agent = AGENTS[name]()
    relrl.train(agent, small, 40)
    twin = type(agent).restored(agent.snapshot())
    assert (twin.explain(), twin.settings()) == (agent.explain(), agent.settings())
    ours, theirs = (relrl.train(x, small, 40, seed=1).returns.tolist() for x in (agent, twin))
    assert ours == theirs
    assert as_text(twin.snapshot()) == as_text(agent.snapshot())


@pytest.mark.parametrize("name", AGENTS)
def test_settings_and_an_early_snapshot_give_the_same_new_agent(name, small):
    agent = AGENTS[name]()
    twins = type(agent)(**json.loads(as_text(agent.settings()))), type(agent).restored(agent.snapshot())
    for each in (agent, *twins):
        relrl.train(each, small, 10)
    assert {as_text(twin.snapshot()) for twin in twins} == {as_text(agent.snapshot())}


def test_a_restored_agent_transfers(small):
    agent, large = relrl.FirstOrderAgent(), relrl.load("inspection-large")
    relrl.train(agent, small, 40)
    twin = relrl.FirstOrderAgent.restored(agent.snapshot())
    assert twin.q_values(large, large.initial_state) == agent.q_values(large, large.initial_state)


def test_the_documented_fields_are_enough_to_write_an_agent_by_hand():
    patterns = [{"fluent": name, "arguments": [], "valued": False, "threshold": None} for name in "ba"]
    lattice = {"capacity": 9, "updates": 1, "weights": np.array([1.0, 2, 3, 4, 0, 0, 0, 0, 50])}
    lattice |= {"conjunctions": np.array([[1, 3]], np.int32), "candidates": np.zeros((0, 2), np.int32)}
    lattice |= {"errors": np.zeros(0), "visits": np.zeros(0, np.int64)}
    features = {"task": "problem", "declarations": ["action go", "fluent a", "fluent b"], "atoms": ["a", "b"]}
    features |= {"template": {"parameters": [], "patterns": patterns}, "actions": ["go", "noop"], "lattice": lattice}
    rewards = {"largest": 1.0, "mean": 1.0, "count": 1}
    agent = relrl.GroundAgent.restored({"settings": {}, "episodes": 1, "rewards": rewards, "features": features})
    task = corridor()
    assert weights(agent)["go: ¬b ∧ ¬a"] == 50
    states = task.initial_state, task.initial_state.replace({"a": True})
    assert [agent.q_values(task, state)[task.action("go")] for state in states] == [50, 2 + 3]


@pytest.fixture(scope="module")
def trained(small):
    relrl.train(agent := relrl.FirstOrderAgent(), small, 40)
    return agent.snapshot()


def edited(snapshot, path, value):
    snapshot = copy.deepcopy(snapshot)
    place = snapshot["features"]
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    return snapshot


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("lattice", "conjunctions", 0), (0, 10**6), "earlier features"),
        (("lattice", "conjunctions", 0), (-1, 2), "earlier features"),
        (("lattice", "conjunctions", 0), (0, 1), "earlier features"),
        (("lattice", "candidates", 0), (0, 70), "earlier features"),
        (("lattice", "visits", 0), -1, "earlier features"),
        (("lattice", "weights", 0), np.nan, "finite"),
        (("lattice", "weights", 0), 1e308, "finite"),
        (
            ("templates", 0, "patterns", -1),
            {"fluent": "x", "arguments": [], "valued": 1, "threshold": None},
            "no value",
        ),
        (("lattice", "weights"), np.zeros(3), "shape"),
        (("lattice", "capacity"), 3, "capacity"),
        (("templates", 0, "parameters", 0, 0), "!pos", "parameters"),
        (("templates", 0, "patterns", -1, "arguments"), ["?pos"], "out of order"),
    ],
)
def test_a_damaged_snapshot_is_refused(trained, path, value, message):
    with pytest.raises(ValueError, match=message):
        relrl.FirstOrderAgent.restored(edited(trained, path, value))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("templates", 0, "patterns", 0, "fluent"), "nothing", "no fluent for the feature nothing"),
        (("templates", 0, "parameters"), [], "action schemas"),
        (("actions", 1, 0), "nothing", "no features for"),
    ],
)
def test_names_that_the_task_lacks_are_refused_on_use(trained, small, path, value, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.evaluate(relrl.FirstOrderAgent.restored(edited(trained, path, value)), small)


def test_a_saved_context_is_never_read_as_a_file(trained, tmp_path):
    (path := tmp_path / "context.lp").write_text(RULES)
    with pytest.raises(relrl.InputError, match="unknown context"):
        relrl.FirstOrderAgent.restored(trained | {"settings": {"context": [str(path)]}})
