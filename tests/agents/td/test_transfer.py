import copy

import pytest

import relrl
from tests.agents.td.texts import corridor, weights


@pytest.fixture(scope="module")
def large():
    return relrl.load("inspection-large")


@pytest.fixture
def source():
    agent = relrl.FirstOrderAgent()
    relrl.train(agent, relrl.load("inspection-small"), 150)
    return agent


def values(agent, task):
    return agent.q_values(task, task.initial_state)


@pytest.mark.parametrize("update", [False, True])
def test_the_sum_adds_both_parts_and_updates_the_source_only_if_asked(source, large, update):
    before, agent = weights(source), relrl.MixedAgent(source, update=update)
    relrl.train(agent, large, 30)
    lifted, ground = values(source, large), values(agent.ground, large)
    assert any(ground.values())
    assert values(agent, large) == pytest.approx({action: lifted[action] + ground[action] for action in lifted})
    assert (weights(source) != before) == update


def test_the_switch_counts_episodes_over_all_runs(source, large):
    agent = relrl.MixedAgent(source, combine="switch", switch_at=20, update=False)
    relrl.train(agent, large, 19)
    assert values(agent, large) == values(source, large) != values(agent.ground, large)
    relrl.train(agent, large, 1)
    assert values(agent, large) == values(agent.ground, large)


def test_the_switch_falls_on_its_episode_within_a_run(source, large):
    def played(switch_at):
        agent = relrl.MixedAgent(source, combine="switch", switch_at=switch_at, update=False)
        history = relrl.train(agent, large, 12, epsilon=0)
        return history.returns.tolist(), weights(agent.ground)

    assert played(12) == played(10**30) != played(11)
    assert played(5)[0][:5] == played(12)[0][:5]


def test_candidates_and_their_relevances_carry_over():
    # One episode gives a relevance of 10, and a second (10 + 7) / √2: only together do they pass 11.
    agent = relrl.FirstOrderAgent(alpha=0.5, gamma=0.8, xi=11, baseline=False)
    for edges in (0, 2):
        relrl.train(agent, corridor(horizon=1), 1)
        assert agent.lattice.number_of_edges() == edges


def test_a_copy_learns_on_as_the_original_does(source, large):
    twin = copy.deepcopy(source)
    for agent in (source, twin):
        relrl.train(agent, large, 20)
    assert weights(twin) == weights(source)


def test_an_agent_that_has_learnt_explores_less(source, large):
    by_default, asked = (relrl.train(copy.deepcopy(source), large, 20, epsilon=x).returns for x in (None, 0.2))
    assert by_default.tolist() == asked.tolist()


def test_another_domain_is_refused_by_a_difference(source):
    with pytest.raises(
        relrl.InputError, match=r"another domain than 'recon': this task has no action calibrate\(pos\)"
    ):
        relrl.evaluate(source, relrl.load("recon-3"))


def test_ground_features_do_not_transfer(large):
    agent = relrl.GroundAgent()
    relrl.train(agent, relrl.load("inspection-small"), 1)
    relrl.evaluate(agent, relrl.load("inspection-small"), 1)
    with pytest.raises(relrl.InputError, match=r"only one of them has inspected\("):
        relrl.evaluate(agent, large)
