import pytest

import relrl
from tests.agents.td.texts import corridor


@pytest.fixture
def agent():
    agent = relrl.FirstOrderAgent(alpha=0.5, gamma=0.8, xi=9, baseline=False)
    relrl.train(agent, corridor(horizon=1), 2)
    return agent


def test_the_heaviest_features_come_first(agent):
    assert agent.explain(top=2) == "9 features. Contexts: none.\n\ngo\n      +8.5  ¬a ∧ ¬b\n      +2.5  ¬a"
    assert [weight for _, weight in agent.explain().features["go"]] == [8.5, 2.5, 2.5]


def test_the_drawing_shows_the_listed_features_with_their_literals(agent, tmp_path):
    agent.explain(top=1, draw=tmp_path / "lattice.svg")
    assert all(f">{text}<" in (tmp_path / "lattice.svg").read_text() for text in ("go", "¬a", "¬b", "1: +8.5"))


def test_a_mixed_agent_explains_both_parts_and_its_contexts():
    relrl.train(agent := relrl.MixedAgent(), relrl.load("recon-3"), 5)
    lifted, ground = agent.explain().split("Ground part.")
    assert "Contexts: location (agentAt), goal (pictureTaken)." in lifted
    assert "useToolOn(?agent, ?tool, ?obj)" in lifted
    assert "?" not in ground


def test_an_agent_that_has_seen_no_task_says_so():
    with pytest.raises(relrl.PreconditionError, match="not seen a task"):
        relrl.GroundAgent().explain()
