import copy
import json

import numpy as np
import pytest

import relrl
from tests.inputs import buttons, declare, rddl
from tests.pac_agents import AGENTS, maze
from tests.small_mdps import COIN, as_task, q_values


def stored(snapshot):
    """As a file would give it back: only JSON values and plain arrays survive."""
    arrays = []

    def set_aside(array):
        assert array.dtype.kind in "biuf"
        arrays.append(array.copy())
        return {"array": len(arrays) - 1}

    text = json.dumps(snapshot, default=set_aside, allow_nan=False)
    return json.loads(text, object_hook=lambda found: arrays[found["array"]] if "array" in found else found)


def twin(agent):
    return type(agent).restored(stored(agent.snapshot()))


@pytest.fixture(scope="module")
def task():
    return maze(size=7)


@pytest.mark.parametrize("episodes", [1, 12])
@pytest.mark.parametrize("name", AGENTS)
def test_a_restored_agent_trains_on_bit_for_bit(name, episodes, task):
    agent = AGENTS[name]()
    relrl.train(agent, task, episodes)
    other = twin(twin(agent))
    np.testing.assert_array_equal(*(relrl.train(x, task, 40, seed=1).returns for x in (agent, other)))
    np.testing.assert_equal(agent.snapshot(), other.snapshot())


def test_postponed_states_are_restored_in_their_order():
    relrl.train(agent := AGENTS["ao"](), task := maze(size=12), 4)
    assert len(agent.snapshot()["models"][0]["postponed"]) > 1
    for each in (other := twin(agent), agent):
        relrl.train(each, task, 1, horizon=20)
    np.testing.assert_equal(agent.snapshot(), other.snapshot())


@pytest.mark.parametrize("kind", [relrl.RmaxAgent, relrl.LiftedRmaxAgent])
def test_enums_and_integers_are_restored_on_a_task_that_is_loaded_again(kind):
    def load():
        fluents = declare("state-fluent", "shade", "@light", "tone") + declare("state-fluent", "int", "0", "n")
        cpfs = "tone' = if (stir) then Discrete(shade, @light : 0.2, @mid : 0.3, @dark : 0.5) else tone;"
        return rddl(fluents + buttons("stir"), cpfs + "n' = min[3, n + Bernoulli(0.5)];", "tone == @mid")

    relrl.train(agent := kind(), load(), 10)
    np.testing.assert_array_equal(*(relrl.train(x, load(), 40, seed=1).returns for x in (twin(agent), agent)))


def test_a_snapshot_does_not_depend_on_the_order_of_the_file():
    mdp = {("s0", "a"): (-1, {"s1": 0.75, "goal": 0.25}), ("s0", "b"): (-9, {"s1": 1}), ("s1", "a"): (-2, {"goal": 1})}
    relrl.train(agent := relrl.RmaxAgent(), task := as_task(mdp), 30)
    backwards = {pair: (reward, dict(reversed(row.items()))) for pair, (reward, row) in reversed(mdp.items())}
    snapshot = stored(agent.snapshot())
    (model,) = snapshot["models"]
    model["atoms"].reverse()
    bits = np.unpackbits(model["truths"], axis=1, count=len(model["atoms"]), bitorder="little")
    model["truths"] = np.packbits(bits[:, ::-1], axis=1, bitorder="little")
    assert q_values(relrl.RmaxAgent.restored(snapshot), as_task(backwards)) == q_values(agent, task)


def test_lifted_counts_reach_a_new_problem_without_the_old_one(task):
    relrl.train(agent := AGENTS["lifted"](), task, 10)
    other = maze(seed=3)
    assert twin(agent).estimates(other) == agent.estimates(other) == agent.estimates(task)


def test_a_snapshot_in_the_middle_of_planning_is_usable(task, monkeypatch):
    monkeypatch.setattr(relrl.planning.optimistic.planner, "_SLICE", 30)
    agent = AGENTS["interval"]()
    planner, world = agent.planner(task), agent.planner(task).guide.truth.world
    planner.guide.ends(task.words(task.initial_state))
    planner.run(relrl.agents.pac.loop.consider, world, 1)
    assert planner.belief.agenda["expanding"] >= 0
    values = [sorted(x.q_values(task, task.initial_state).values()) for x in (twin(agent), agent)]
    assert values[0] == pytest.approx(values[1], rel=0.02)


def test_an_edited_task_starts_afresh_with_a_warning():
    relrl.train(agent := relrl.RmaxAgent(), as_task(COIN), 30)
    with pytest.warns(UserWarning, match="has changed"):
        assert q_values(twin(agent), as_task({("s0", "toss"): (-7, {"goal": 1})})) == {"toss": -7}


def test_an_agent_survives_a_file(task, tmp_path):
    relrl.train(agent := AGENTS["lifted"](), task, 5)
    agent.save(tmp_path / "agent")
    assert relrl.load_agent(tmp_path / "agent").q_values(task, task.initial_state) == agent.q_values(
        task, task.initial_state
    )


def distance(state):
    (position,) = state
    return sum(relrl.bundled.cell_coordinates(position.arguments[0])) - 12


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [None, "ao", "fsa"])
def test_a_potential_is_saved_as_its_values_even_for_states_not_yet_met(model, task, tmp_path):
    relrl.train(agent := relrl.RmaxAgent(model, hidden=["wall"], potential=distance), task, 1, horizon=4)
    twin(agent).save(tmp_path / "agent")
    other = relrl.load_agent(tmp_path / "agent")
    np.testing.assert_array_equal(*(relrl.train(x, task, 40, seed=1).returns for x in (agent, other)))
    np.testing.assert_equal(agent.snapshot(), other.snapshot())


def test_a_state_that_the_saved_potential_lacks_starts_at_vmax():
    agent = relrl.RmaxAgent(None, potential=lambda state: -2)
    with pytest.warns(UserWarning, match="does not cover"):
        assert q_values(twin(agent), as_task(COIN)) == {"toss": 0}


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [
        ("states", "best", 10**6),
        ("states", "value", np.nan),
        ("choices", "state", -1),
        ("choices", "action", 10**6),
        ("edges", "target", 10**6),
        ("edges", "choice", -2),
        ("edges", "count", 1e9),
        ("choices", "visits", 10**6),
        ("draws", "trials", 2**63 - 1),
        ("draws", "point", 99),
        ("draws", "high", 2),
    ],
)
def test_a_damaged_snapshot_is_refused(task, table, column, value):
    relrl.train(agent := AGENTS["lifted"](), task, 1)
    wrong, short = agent.snapshot(), copy.deepcopy(agent.snapshot())
    wrong["models"][0][table][column][0] = value
    short["models"][0][table][column] = short["models"][0][table][column][1:]
    for snapshot in (wrong, short):
        with pytest.raises(ValueError, match="malformed"):
            relrl.LiftedRmaxAgent.restored(snapshot)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["edges"]["weight"].fill(1),
        lambda model: [model["draws"][bound].fill(0) for bound in ("low", "high")],
        lambda model: model["draws"]["points"][0].update(branches=np.arange(2)),
        lambda model: model.update(postponed=np.array([1, 1])),
    ],
    ids=["weights above 1", "no possible branch", "an array for a list", "a list that loops"],
)
def test_a_snapshot_that_would_never_settle_is_refused(task, damage):
    relrl.train(agent := AGENTS["lifted"](), task, 1)
    damage((snapshot := agent.snapshot())["models"][0])
    with pytest.raises(ValueError, match="malformed"):
        relrl.LiftedRmaxAgent.restored(snapshot)
