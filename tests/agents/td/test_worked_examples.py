"""The first-order paper's examples, and updates worked out by hand."""

from functools import partial

import pytest

import relrl
from tests.agents.td.texts import corridor, weights


@pytest.mark.parametrize("size", [2, 4])
def test_example_2_two_features_stand_for_the_agents_position_on_any_grid(size):
    task, agent = relrl.loads(*relrl.bundled.recon(size=size, objects=2)), relrl.FirstOrderAgent()
    agent.act(task, task.initial_state)
    found = {x.literals[0] for x in agent.lattice if x.action == "move(?pos)" and x.literals[0].startswith("agentAt")}
    assert found == {"agentAt(!agent, ?pos)", "agentAt(!agent, !pos)"}


@pytest.mark.parametrize(("context", "count"), [([], 288), ("goal", 48), ("location", 18), (["goal", "location"], 3)])
def test_examples_3_to_5_count_substitutions(context, count):
    task = relrl.load("recon-6")
    (agent,), (tool, *_), (first, *others) = (task.model.types[name] for name in ("agent", "tool", "obj"))
    state = task.initial_state.replace({f"pictureTaken({name})": True for name in others})
    found = relrl.substitutions(task, f"useToolOn({agent}, {tool}, {first})", state, context)
    assert len(found) == count
    assert {row["!obj"] for row in found} == ({first} if "goal" in context else {first, *others})


class TestExample8:
    """The agent is at pos2, between pos1 and the object at pos3."""

    PROBLEM = """
        non-fluents line { domain = recon;
            objects { agent : {a1}; pos : {pos1, pos2, pos3}; obj : {o1, o2}; tool : {camera}; };
            non-fluents {
                ADJACENT(pos1, pos2); ADJACENT(pos2, pos1); ADJACENT(pos2, pos3); ADJACENT(pos3, pos2);
                OBJECT_AT(o1, pos3); CAMERA_TOOL(camera);
            }; }
        instance plateau { domain = recon; non-fluents = line;
            init-state { agentAt(a1, pos2); lifeDetected(o1); pictureTaken(o2); };
            max-nondef-actions = 1; horizon = 4; discount = 1.0; }"""

    def advantage(self, agent):
        task = relrl.loads(relrl.bundled.recon().domain, self.PROBLEM)
        relrl.train(agent, task, 400)
        values = agent.q_values(task, task.initial_state)
        assert values[task.action("move(pos3)")]
        return values[task.action("move(pos3)")] - values[task.action("move(pos1)")]

    def test_without_free_variables_the_two_moves_tie(self):
        assert self.advantage(relrl.FirstOrderAgent(free_variables=False)) == 0

    def test_the_objects_position_as_a_feature_cures_the_plateau(self):
        assert self.advantage(relrl.FirstOrderAgent()) > 1

    def test_so_does_a_ground_part(self):
        assert self.advantage(relrl.MixedAgent(relrl.FirstOrderAgent(free_variables=False))) > 3


def learnt(agent):
    return {name.removeprefix("go: "): weight for name, weight in weights(agent).items() if weight}


@pytest.mark.parametrize("kind", [partial(relrl.FirstOrderAgent, baseline=False), relrl.GroundAgent])
class TestUpdates:
    def test_one_episode_of_sarsa(self, kind):
        # Step 1: δ = 10, and ¬a and ¬b get 0.5 × 10 / 2. Their traces fade to 0.5 × 0.8 × 0.5 = 0.2.
        # Step 2: δ = 20 - 2.5, with traces 0.2 for ¬a, 0.5 for a, and 0.7 for ¬b.
        agent = kind(alpha=0.5, gamma=0.8, lam=0.5, xi=100)
        relrl.train(agent, corridor(), 1)
        assert learnt(agent) == pytest.approx({"¬a": 2.5 + 8.75 * 0.2, "a": 8.75 * 0.5, "¬b": 2.5 + 8.75 * 0.7})

    def test_observe_makes_the_same_updates(self, kind):
        task, observing, trained = corridor(), kind(xi=11), kind(xi=11)
        relrl.train(trained, task, 3)
        for _ in range(3):
            state = task.initial_state
            while not task.is_terminal(state):
                following, reward = task.sample(state, "go", 0)
                observing.observe(task, state, "go", reward, following)
                state = following
        assert weights(observing) == pytest.approx(weights(trained))
        assert observing.episodes == 3

    def test_an_episode_that_is_cut_off_still_looks_ahead(self, kind):
        # The second episode: δ = 10 + 0.8 × Q({a}) - Q({}) = 10 + 0.8 × 2.5 - 5.
        agent = kind(alpha=0.5, gamma=0.8, lam=0.5, xi=100)
        relrl.train(agent, corridor(horizon=1), 2)
        assert learnt(agent) == pytest.approx({"¬a": 2.5 + 1.75, "¬b": 2.5 + 1.75})

    @pytest.mark.parametrize(("xi", "added"), [(12.02, True), (12.03, False)])
    def test_relevance(self, kind, xi, added):
        # The errors above give (10 + 7) / √2 = 12.021. A conjunction starts with the sum of its parents' weights.
        agent = kind(alpha=0.5, gamma=0.8, lam=0.5, xi=xi)
        relrl.train(agent, corridor(horizon=1), 2)
        assert learnt(agent).get("¬a ∧ ¬b") == (pytest.approx(8.5) if added else None)
        assert agent.lattice.number_of_edges() == 2 * added

    def test_a_conjunction_silences_its_parents(self, kind):
        # δ = 10 adds ¬a ∧ ¬b at 5. Then δ = 10 + 0.8 × 2.5 - 5 goes to it alone.
        agent = kind(alpha=0.5, gamma=0.8, lam=0.5, xi=9)
        relrl.train(agent, corridor(horizon=1), 2)
        assert learnt(agent) == pytest.approx({"¬a": 2.5, "¬b": 2.5, "¬a ∧ ¬b": 8.5})
