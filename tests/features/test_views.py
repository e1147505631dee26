import numpy as np
import pytest

import relrl
from relrl.logic.substitutions import substitutions
from relrl.reasoning.relations import free_types


def walk(task, steps):
    generator, state = np.random.default_rng(0), task.initial_state
    for _ in range(steps):
        yield state
        actions = task.applicable(state)
        state = task.sample(state, actions[generator.integers(len(actions))], generator)[0] if actions else state


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("recon-3", ["goal", "location"]),
        ("recon-3", []),
        ("inspection-small", ["goal"]),
        ("advising-3", ["goal"]),
        ("tireworld-3", ["location"]),
    ],
)
def test_the_table_for_all_states_agrees_with_the_query_about_one(name, kinds):
    task = relrl.load(name)
    contexts = [context.anchors for context in relrl.contexts(task, kinds)]
    table = substitutions(task.model, free_types(task.model), contexts, None)
    # With every anchor reversed, no goal is left and the agent is nowhere.
    nowhere = task.initial_state.replace({x.atom: not x.truth for anchors in contexts for x in anchors})
    for state in [*walk(task, 60), nowhere]:
        counting = [[n for n, x in enumerate(each) if state[x.atom] == x.truth] or [len(each)] for each in contexts]
        rows = [row for row in table if all(guard in atoms for guard, atoms in zip(row.guards, counting, strict=True))]
        asked = relrl.substitutions(task, "noop", state, kinds)
        assert [{f"!{kind}": name for kind, name in row.objects.items()} for row in rows] == asked


def test_tables_hold_the_sum_of_the_factors_and_not_their_product(monkeypatch):
    task, agent = relrl.load("recon-6"), relrl.FirstOrderAgent()
    expected = relrl.train(relrl.FirstOrderAgent(), task, 5).returns
    monkeypatch.setenv("RELRL_MAX_SUBSTITUTIONS", "80")  # 36 places, 6 objects and 3 tools make 648.
    assert relrl.train(agent, task, 5).returns.tolist() == expected.tolist()


@pytest.mark.parametrize(("context", "message"), [([], "^Binding"), (["goal"], "in this state: Binding")])
def test_too_many_substitutions_are_refused_with_advice(context, message, monkeypatch):
    task, agent = relrl.load("recon-6"), relrl.FirstOrderAgent(context)
    monkeypatch.setenv("RELRL_MAX_SUBSTITUTIONS", "200")
    for _ in range(2):
        with pytest.raises(relrl.LimitError, match=f"{message}.*RELRL_MAX_SUBSTITUTIONS.*name a context"):
            relrl.train(agent, task, 1)
    assert not any(weight for _, weight in agent.lattice.nodes(data="weight"))
