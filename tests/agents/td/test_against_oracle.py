"""The compiled training loop beside the slow learner, one step at a time."""

import pytest

import relrl
from relrl.grounding import instructions as ops
from relrl.simulation import episodes
from tests.agents.td import oracle
from tests.agents.td.texts import declared, rddl

SETTINGS = {"alpha": 0.3, "gamma": 0.9, "lam": 0.95, "xi": 6.0}
ANY_OF = "".join(f"1 {{ bind({kind}, X) : {kind}(X) }} 1. " for kind in ("tool", "agent"))
RECON = ANY_OF + "1 { bind(obj, O) : obj(O), not picturetaken(O) } 1. bind(pos, P) :- agentat(_, P)."
CASES = {
    "recon": (relrl.bundled.recon(size=2, objects=2), None, RECON, ["obj", "pos", "tool", "agent"]),
    "advising": (
        relrl.bundled.advising(levels=2, courses_per_level=2, required=2),
        "goal",
        "1 { bind(course, C) : program_requirement(C), not passed(C) } 1.",
        ["course"],
    ),
    "inspection without context": (
        relrl.bundled.inspection(locations=2, objects=2),
        [],
        "1 { bind(obj, O) : obj(O) } 1. 1 { bind(pos, P) : pos(P) } 1.",
        ["obj", "pos"],
    ),
}


def weights(agent):
    return {(node.action, frozenset(node.literals)): weight for node, weight in agent.lattice.nodes(data="weight")}


def slow_twin(agent, features, selection):
    literals = [(node.action, *node.literals) for node in agent.lattice]
    return oracle.Learner(
        features, literals, selection, *agent.estimator.options[:4], isinstance(agent, relrl.FirstOrderAgent)
    )


def steps(agent, task, epsilon, count):
    """Each step's state, action, reward and whether it ended the episode, once the kernel has taken it."""
    player = agent.learning_player(task, epsilon)
    world, log = player.engine.new_world(1), episodes.new_log(player.engine.program, 1_000, 1_000)
    while count:
        state, taken = task.state(player.engine.state_words(world)), log.steps.sum()
        log.cursor[episodes.BUDGET] = 1
        player.play(world, log)
        if log.steps.sum() > taken:
            action = player.engine.actions[int(world.machine.values[ops.ACTION]) - ops.FIRST_ACTION]
            yield state, action, world.machine.values[ops.REWARD], not log.cursor[episodes.UNDER_WAY]
            count -= 1


def follow(agent, task, twins, epsilon=0.7, count=80):
    """`twins` pairs each of the agent's learning parts with its oracle."""
    pending = {}
    for state, action, reward, ended in steps(agent, task, epsilon, count):
        if not epsilon:
            rated = [action, *agent.q_values(task, state)]
            values = [sum(slow.value(slow.active(state, x)) for slow in twins.values()) for x in rated]
            assert values[0] == pytest.approx(max(values))
        for part, slow in twins.items():
            active = slow.active(state, action)
            if part in pending:
                slow.update(*pending.pop(part), active)
            if ended:
                slow.update(active, reward, [])
            else:
                pending[part] = active, reward
            assert weights(part) == pytest.approx(slow.weights, abs=1e-9)
    assert all(any(len(literals) > 2 for _, literals in slow.weights) for slow in twins.values())


@pytest.mark.parametrize("selection", ["specific", "optimistic", "any"])
@pytest.mark.parametrize("case", CASES)
def test_first_order_learning(case, selection):
    files, context, rules, free = CASES[case]
    task, agent = relrl.loads(*files), relrl.FirstOrderAgent(context, substitution=selection, **SETTINGS)
    agent.q_values(task, task.initial_state)
    follow(agent, task, {agent: slow_twin(agent, oracle.Lifted(task, rules, free), selection)})


def test_ground_learning_over_more_than_64_literals():
    flags = [f"f{n}" for n in range(34)]
    task = rddl(
        declared("state", *flags) + declared("action", "go"),
        " ".join(f"{name}' = if (Bernoulli(0.05)) then ~{name} else {name};" for name in flags),
        "20 * Bernoulli(0.5)",
        extra="action-preconditions { go; };",
    )
    agent = relrl.GroundAgent(**SETTINGS | {"xi": 25.0})
    agent.q_values(task, task.initial_state)
    follow(agent, task, {agent: slow_twin(agent, oracle.Ground(task), "any")}, epsilon=0.7, count=25)


def test_mixed_parts_learn_independently_and_act_by_their_sum():
    files, context, rules, free = CASES["advising"]
    task, agent = relrl.loads(*files), relrl.MixedAgent(relrl.FirstOrderAgent(context, substitution="any", **SETTINGS))
    agent.q_values(task, task.initial_state)
    twins = {
        agent.first_order: slow_twin(agent.first_order, oracle.Lifted(task, rules, free), "any"),
        agent.ground: slow_twin(agent.ground, oracle.Ground(task), "any"),
    }
    follow(agent, task, twins, epsilon=0)


@pytest.mark.parametrize("name", ["tireworld-3", "advising-3", "recon-3", "inspection-small"])
def test_the_base_features_are_those_of_algorithm_1(name):
    task, agent = relrl.load(name), relrl.FirstOrderAgent()
    agent.q_values(task, task.initial_state)
    lifted = oracle.Lifted(task, "", []).atoms
    expected = {(group, sign + oracle.text(*x)) for group, atoms in lifted.items() for x in atoms for sign in ("", "¬")}
    assert {(node.action, *node.literals) for node in agent.lattice} == expected
