from importlib import resources

import numpy as np
import pytest

import relrl
from relrl.experiments import playing


def weights(agent):
    return dict(agent.lattice.nodes(data="weight"))


@pytest.mark.parametrize("seed", range(3))
def test_it_learns_the_competitions_tireworld(seed):
    pytest.importorskip("rddlrepository")
    folder = resources.files("rddlrepository") / "archive/competitions/IPPC2014/TriangleTireworld/MDP"
    task = relrl.load(folder / "domain.rddl", folder / "instance3.rddl")
    assert relrl.train(relrl.FirstOrderAgent(), task, 1500, seed=seed).returns[-100:].mean() >= 30


def test_what_it_learns_on_a_small_recon_beats_the_baselines_on_a_large_one():
    means = []
    for seed in range(10):
        agent, large = relrl.FirstOrderAgent(), relrl.load("recon-6", seed=seed)
        relrl.train(agent, relrl.load("recon-3", seed=seed), seed=seed)
        means.append([relrl.evaluate(policy, large, seed=seed).mean for policy in (agent, "random", "noop")])
    frozen, *baselines = np.mean(means, axis=0)
    assert frozen >= max(baselines) + 20


def test_one_seed_gives_one_result_whatever_the_slicing(monkeypatch):
    def run(seed):
        agent = relrl.FirstOrderAgent()
        return relrl.train(agent, task, 60, seed=seed).returns.tolist(), weights(agent)

    task = relrl.load("recon-3")
    whole = run(1)
    monkeypatch.setattr(playing, "_FIRST_SLICE", 1)
    monkeypatch.setattr(playing, "_SLICE_SECONDS", 0)
    assert run(1) == whole
    assert run(2) != whole


def test_evaluation_changes_neither_the_agent_nor_its_later_learning():
    task, evaluated, untouched = relrl.load("recon-3"), relrl.FirstOrderAgent(), relrl.FirstOrderAgent()
    for agent in (evaluated, untouched):
        relrl.train(agent, task, 40)
    relrl.evaluate(evaluated, task, 20)
    relrl.evaluate(evaluated, relrl.load("recon-6"), 20)
    assert weights(evaluated) == weights(untouched)
    for agent in (evaluated, untouched):
        relrl.train(agent, task, 40, seed=1)
    assert weights(evaluated) == weights(untouched)


def test_by_default_the_scale_of_rewards_does_not_matter():
    domain, problem = relrl.bundled.inspection()
    plain, scaled = (
        relrl.train(relrl.FirstOrderAgent(), relrl.loads(text, problem), 200).returns
        for text in (domain, domain.replace("default = 20.0", "default = 0.3125"))
    )
    assert plain.tolist() == (64 * scaled).tolist()


def test_by_default_a_steady_cost_does_not_turn_ground_features_into_a_table():
    task, agent = relrl.load("advising-3"), relrl.GroundAgent()
    assert relrl.train(agent, task).returns[-100:].mean() > relrl.evaluate("random", task).mean + 200
    assert agent.feature_count < 5_000
