import numpy as np
import pytest

import relrl
from tests.agents.td.texts import declared, rddl, weights

UNPHOTOGRAPHED = "context(O) :- obj(O), not picturetaken(O)."


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("recon-3", ["location (agentAt)", "goal (pictureTaken)"]),
        ("tireworld-3", ["location (vehicle-at)"]),
        ("advising-3", ["goal (passed)"]),
        ("inspection-small", ["location (robotAt)", "goal (transmitted)"]),
        ("maze-25", ["location (at)"]),
    ],
)
def test_inferred_contexts(name, expected):
    assert list(map(str, relrl.contexts(relrl.load(name)))) == expected


def test_a_goal_may_be_read_off_the_reward_and_may_want_an_atom_false():
    task = rddl(
        declared("state", "burning(tree)") + declared("action", "douse(tree)"),
        "burning'(?t) = burning(?t) ^ ~douse(?t);",
        "-(sum_{?t : tree} [burning(?t)])",
        types="tree : object;",
        objects="tree : {ash, elm, oak};",
        start="burning(ash); burning(oak);",
    )
    assert relrl.substitutions(task, "noop") == [{"!tree": "ash"}, {"!tree": "oak"}]


def test_a_goal_on_an_object_valued_fluent():
    task = rddl(
        "shelf(box) : { state-fluent, place, default = low }; " + declared("action", "lift(box)"),
        "shelf'(?b) = if (lift(?b)) then high else shelf(?b);",
        "-1",
        types="box : object; place : object;",
        objects="box : {x, y}; place : {low, high};",
        start="shelf(x) = high;",
        extra="termination { forall_{?b : box} [shelf(?b) == high]; };",
    )
    assert relrl.substitutions(task, "noop") == [{"!box": "y", "!place": "high"}]


@pytest.mark.parametrize("context", ["goal=lifeDetected", {"goal": "lifeDetected"}])
def test_a_context_may_name_its_fluent(context):
    task = relrl.load("recon-3")
    first, *others = task.model.types["obj"]
    state = task.initial_state.replace({f"lifeDetected({first})": True})
    assert {row["!obj"] for row in relrl.substitutions(task, "noop", state, context)} == set(others)


def test_rules_that_restate_the_goal_learn_what_it_does(tmp_path):
    (tmp_path / "goal.lp").write_text(UNPHOTOGRAPHED)
    agents = [relrl.FirstOrderAgent(["location", goal]) for goal in ("goal", UNPHOTOGRAPHED, tmp_path / "goal.lp")]
    for agent in agents:
        relrl.train(agent, relrl.load("recon-3"), 20)
        relrl.train(agent, relrl.load("recon-6"), 20)
    assert weights(agents[0]) == weights(agents[1]) == weights(agents[2])
    assert str(agents[1].contexts[1]) == "rules (!obj)"


@pytest.mark.parametrize(
    "rules",
    [
        "safe(L) :- vehicle_at(L). safe(B) :- safe(A), road(A, B), spare_in(B). context(L) :- safe(L).",
        "near(A) :- vehicle_at(A). near(A) :- near(B), road(A, B), spare_in(A). near(B) :- near(A), road(A, B), "
        "spare_in(B). context(L) :- location(L), not near(L), not hasspare.",
        "context(A) :- location(A), #count { B : road(A, B), spare_in(B) } = 1.",
        "context(L) :- goal_location(L). context(L) :- vehicle_at(L), not_flattire.",
    ],
)
def test_the_kernel_derives_what_clingo_does(rules):
    task, agent, generator = relrl.load("tireworld-3"), relrl.FirstOrderAgent(rules), np.random.default_rng(0)
    atoms, locations = task.ground.layout.state.atoms, task.model.types["location"]
    for _ in range(20):
        state = task.initial_state.replace({x: generator.random() < (0.1 if "at" in x.name else 0.6) for x in atoms})
        if not agent.q_values(task, state):
            continue
        view = agent.estimator._views[task]
        derived = view.truth.atoms[view.substitutions.guards["slot"][:-1]]
        found = [x.atom.arguments for x, holds in zip(agent.contexts[0].anchors, derived, strict=True) if holds]
        assert found == relrl.query(task, rules + " answer(L) :- context(L).", state)
        asked = [row["!location"] for row in relrl.substitutions(task, "noop", state, rules)]
        assert set(asked) == ({name for (name,) in found} or set(locations))


@pytest.mark.parametrize(
    ("name", "context", "message"),
    [
        ("tireworld-3", ["goal", "location"], r"conflict: both bind !location"),
        ("recon-3", ["goal", UNPHOTOGRAPHED], r"conflict: both bind !obj"),
        ("advising-3", "location", "does not apply to .*: no state fluent moves"),
        ("recon-3", "gaol", "Did you mean 'goal'"),
        ("recon-3", "location=agentat", "Did you mean 'agentAt'"),
        ("recon-3", "location=BASE", "'BASE' is not a state fluent that can be true"),
        ("recon-3", "context(O) :- object(O).", r"<context>:1:15: unknown predicate 'object'"),
        ("recon-3", "context(O) :- obj(O)", r"<context>:1:21: syntax error"),
        ("recon-3", "wanted(O) :- obj(O).", "no state makes its rules derive context"),
        ("recon-3", "context(1).", "no object of the task"),
        ("recon-3", "{ context(O) } :- obj(O).", "no choices"),
        ("recon-3", "context(O) :- obj(O), not x(O). x(O) :- obj(O), not context(O).", "depend on its negation"),
        ("recon-3", "context(P) :- applicable(move(P)).", "cannot read 'applicable'"),
        ("recon-3", "picturetaken(O) :- lifedetected(O). context(O) :- picturetaken(O).", "not derive them"),
    ],
)
def test_a_context_that_cannot_be_used_says_why(name, context, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.contexts(relrl.load(name), context)
