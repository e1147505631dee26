import numpy as np
import pytest

import relrl
from relrl.features import ifdd
from relrl.features.packed import CANDIDATES
from tests.agents.td.texts import corridor, declared, lamps, rddl


@pytest.mark.parametrize("kind", [relrl.FirstOrderAgent, relrl.GroundAgent])
def test_features_stop_at_the_budget_and_learning_goes_on(kind):
    task, agent = relrl.load("tireworld-3"), kind(xi=0, max_features=10**12)
    agent.act(task, task.initial_state)
    agent = kind(xi=0, max_features=(budget := agent.feature_count + 40))
    returns = relrl.train(agent, task, 600).returns
    assert len(agent.lattice) == budget
    assert returns[-100:].mean() > returns[:100].mean() + 10
    assert "all that the budget allows" in agent.explain()


def test_the_memory_limit_bounds_the_budget_and_refuses_too_many_literals(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_FEATURE_MEGABYTES", "1")
    relrl.train(agent := relrl.GroundAgent(xi=0), relrl.load("advising-5"), 20)
    assert sum(array.nbytes for array in agent.estimator.features.lattice.packed[:5]) < 1e6
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_FEATURE_MEGABYTES"):
        relrl.train(relrl.GroundAgent(), lamps(100, actions=1))


def test_many_active_features_pair_up_in_turns():
    task, agent, pairs = lamps(150, actions=1), relrl.GroundAgent(xi=1e9), 150 * 149 // 2
    counts = []
    for _ in range(4):
        agent.observe(task, task.initial_state, "noop", 1, task.initial_state)
        counts.append(agent.estimator.features.lattice.packed.counts[CANDIDATES])
    assert counts[0] <= ifdd.MOST_PAIRS
    assert counts[2:] == [pairs, pairs]


def test_diverging_weights_raise_an_error_from_then_on():
    # With one feature and no fading, the trace grows with each step, and the last error overshoots ever more.
    task = rddl(
        "t : { state-fluent, int, default = 0 };" + declared("action", "idle"),
        "t' = t + 1;",
        "1",
        extra="termination { t >= 400; };",
        horizon=400,
    )
    agent = relrl.FirstOrderAgent(alpha=1, gamma=1, lam=1, xi=1e300)
    with pytest.raises(relrl.Error, match="diverged at alpha=1, gamma=1 and lam=1"):
        relrl.train(agent, task, 200)
    with pytest.raises(relrl.Error, match="diverged"):
        agent.act(task, task.initial_state)
    assert np.isfinite([weight for _, weight in agent.lattice.nodes(data="weight")]).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: relrl.FirstOrderAgent(alpha=2), "alpha"),
        (lambda: relrl.FirstOrderAgent(xi=float("nan")), "xi"),
        (lambda: relrl.FirstOrderAgent(substitution=["any"]), "substitution"),
        (lambda: relrl.FirstOrderAgent(free_variables="no"), "free_variables"),
        (lambda: relrl.FirstOrderAgent("goal", free_variables=False), "does not apply"),
        (lambda: relrl.FirstOrderAgent(3), "unknown context"),
        (lambda: relrl.GroundAgent(max_features=-1), "max_features"),
        (lambda: relrl.MixedAgent(relrl.GroundAgent()), "needs a FirstOrderAgent"),
        (lambda: relrl.MixedAgent(combine="product"), "combine"),
        (lambda: relrl.MixedAgent(switch_at=5), "only with combine='switch'"),
        (lambda: relrl.GroundAgent().act("recon-3", None), "expected a task"),
        (lambda: relrl.GroundAgent().observe(t := corridor(), t.initial_state, "go", np.inf, None), "reward"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(relrl.InputError, match=message):
        make()


def test_observe_refuses_an_action_that_the_state_does_not_allow():
    task = corridor()
    with pytest.raises(relrl.PreconditionError, match="it needs go"):
        relrl.FirstOrderAgent().observe(task, task.initial_state, "noop", 0, task.initial_state)
