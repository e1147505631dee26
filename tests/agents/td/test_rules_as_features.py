import random

import numpy as np
import pytest

import relrl
from relrl.concepts.language import Symbol
from tests.agents.td.texts import declared, rddl, weights
from tests.reasoning.test_rules import ROADS, YARD, random_program, random_state

WIRED = "live(L) :- source(L), on(L). live(B) :- live(A), wire(A, B), on(B). fed(N) :- N = #count { L : live(L) }."


def lamps(count, rules=WIRED):
    """Lamps in a row come on at random. Betting on the last one pays if all are on, and otherwise costs."""
    names = [f"l{n}" for n in range(count)]
    return rddl(
        declared("non", "SOURCE(lamp)", "WIRE(lamp, lamp)", "LAST(lamp)")
        + declared("state", "on(lamp)")
        + declared("action", "bet(lamp)"),
        f"on'(?l) = Bernoulli({0.5 ** (1 / count)});",
        "sum_{?l : lamp} [bet(?l) * (2 * (LAST(?l) ^ [forall_{?m : lamp} [on(?m)]]) - 1)]",
        types="lamp : object;",
        objects=f"lamp : {{{', '.join(names)}}};",
        facts=f"SOURCE(l0); LAST({names[-1]});" + "".join(f"WIRE(l{n}, l{n + 1});" for n in range(count - 1)),
        rules=rules,
    )


def test_a_first_order_agent_carries_a_recursive_feature_to_a_larger_task(tmp_path):
    agent, large = relrl.FirstOrderAgent(free_variables=False, gamma=0), lamps(9)
    relrl.train(agent, lamps(3), episodes=400)
    agent.save(tmp_path / "lamps.agent")
    agent = relrl.load_agent(tmp_path / "lamps.agent")
    lit = large.initial_state.replace({f"on(l{n})": True for n in range(9)})
    assert str(agent.act(large, lit)) == "bet(l8)"
    assert str(agent.act(large, lit.replace({"on(l5)": False}))) == "noop"
    assert "live(?lamp)" in agent.explain()
    with pytest.raises(relrl.InputError, match=r"learnt with rules.*no derived predicate fed.*same rules"):
        agent.act(bare := lamps(9, None), bare.initial_state)


def test_an_agent_that_learnt_without_rules_ignores_them():
    agent, bare, task = relrl.FirstOrderAgent(), lamps(3, None), lamps(3)
    relrl.train(agent, bare, episodes=20)
    assert agent.q_values(task, task.initial_state) == agent.q_values(bare, bare.initial_state)


def test_a_ground_agent_gets_the_derived_atoms_that_change():
    agent = relrl.GroundAgent()
    relrl.train(agent, relrl.load("tireworld-3", rules=ROADS), episodes=1)
    text = " ".join(weights(agent))
    assert ("reach(la2a1)" in text, "stocked ≥" in text, "distance" in text) == (True, True, False)


@pytest.mark.parametrize("seed", range(4))
def test_features_and_concepts_have_the_values_that_states_give(seed):
    draw = random.Random(seed)
    task = relrl.loads(YARD, rules=random_program(draw) + "out(X, N) :- spot(X), N = #count { Y : link(X, Y) }.")
    linear, policy = relrl.FirstOrderAgent(free_variables=False), relrl.PolicyAgent()
    linear.q_values(task, task.initial_state)
    relrl.train(policy, task, episodes=1)
    network, actor = policy._view(task)
    lattice = linear.estimator.features.lattice
    numbers = {str(feature): number for feature, number in linear.lattice.nodes(data="number")}
    checks = {"p4(?spot)": ("p4", 1), "out(?spot) ≥ 2": ("out", 2)}
    for state in (random_state(task, draw) for _ in range(8)):
        for literal, (name, least) in checks.items():
            [number] = [y for x, y in numbers.items() if x.endswith(f" {literal}") and x.startswith("poke")]
            lattice.records["weight"] = np.arange(len(lattice)) == number
            values = {str(action): value for action, value in linear.q_values(task, state).items()}
            assert [values[f"poke({x})"] for x in "abcd"] == [state[f"{name}({x})"] >= least for x in "abcd"]
        policy.act(task, state)
        for symbol, words in network.graph.probe.words.items():
            if symbol.name in task.model.rules.fluents:
                found = [actor.probe.values[words[x,]] if (x,) in words else 0 for x in "abcd"]
                assert found == [np.clip(state[f"{symbol.name}({x})"], -1e9, 1e9) for x in "abcd"]
    assert {Symbol("known", "out", ("spot",)), Symbol("derived", "n", ("spot",))} <= network.graph.probe.words.keys()


def test_a_policy_takes_derived_concepts_to_a_larger_task(tmp_path):
    agent = relrl.PolicyAgent()
    relrl.train(agent, relrl.load("tireworld-3", rules=ROADS), episodes=1)
    assert {"reach", "distance"} <= set(agent.concepts["(location)"])
    agent.save(tmp_path / "roads.agent")
    agent, large = relrl.load_agent(tmp_path / "roads.agent"), relrl.load("tireworld-6", rules=ROADS)
    assert large.is_applicable(large.initial_state, agent.act(large, large.initial_state))
    with pytest.raises(relrl.InputError, match="learnt with rules"):
        relrl.evaluate(agent, relrl.load("tireworld-6"))
