import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import relrl
from tests.inputs import COURIER, archived, buttons, declare, flags, rddl


@pytest.fixture(scope="module")
def courier():
    return relrl.loads(COURIER)


def table(outcomes):
    return {(str(x.state), x.reward): pytest.approx(x.probability) for x in outcomes}


def test_successors_have_hand_worked_probabilities_and_rewards(courier):
    state = courier.initial_state.replace({"at(Ayr)": False, "at(Bude)": True})
    assert table(courier.successors(state, "drive(bude, cork)")) == {
        ("{at(Cork), parcel, muddy}", 9.0): 0.7,
        ("{at(Bude), muddy}", -1.0): 0.2,
        ("{at(Bude), parcel, muddy}", -1.0): 0.1,
    }


def test_outcomes_that_reach_one_state_are_merged(courier):
    state = courier.initial_state.replace({"parcel": False})
    assert table(courier.successors(state, "Drive(Ayr, Bude)")) == {("{at(Bude)}", -1.0): 0.7, ("{at(Ayr)}", -1.0): 0.3}


def test_pruned_atoms_and_actions_are_still_listed(courier):
    assert [str(atom) for atom in courier.fluents] == ["at(Ayr)", "at(Bude)", "at(Cork)", "at(Deal)", "parcel", "muddy"]
    assert len(courier.actions) == 16
    assert list(courier.actions) == [courier.actions[n] for n in range(16)]
    assert courier.action("Drive(Deal, Ayr)") in courier.actions
    assert courier.initial_state["at(Deal)"] is False


def test_setting_a_pruned_or_static_atom_is_an_error(courier):
    with pytest.raises(relrl.InputError, match=r"at\(Deal\) cannot become true"):
        courier.initial_state.replace({"at(Deal)": True})
    with pytest.raises(relrl.InputError, match="static"):
        courier.initial_state.replace({"road(Cork, Deal)": True})


def test_states_are_values(courier):
    start, again = courier.initial_state, relrl.loads(COURIER).initial_state
    assert start.replace({"parcel": False}) != start
    assert {start, again, start.replace({"parcel": True})} == {start}
    assert (start["road(Ayr, Bude)"], "parcel" in start, "muddy" in start) == (True, True, False)


def test_a_state_of_another_task_is_refused(courier):
    with pytest.raises(relrl.InputError, match="this state is of"):
        courier.applicable(relrl.load("tireworld-3").initial_state)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Driv(Ayr, Bude)", "Did you mean 'Drive'"),
        ("Drive(Ayr, Bud)", "Did you mean 'Bude'"),
        ("Drive(Ayr)", "number of arguments"),
        ("Drive(Ayr, Bude", "cannot read"),
    ],
)
def test_a_misspelt_action_says_what_is_wrong(courier, text, message):
    with pytest.raises(relrl.InputError, match=message):
        courier.action(text)


@pytest.mark.parametrize(
    ("text", "needs"), [("Drive(Bude, Cork)", r"at\(Bude\)"), ("Drive(Ayr, Deal)", r"road\(Ayr, Deal\)")]
)
def test_an_inapplicable_action_names_the_literal_that_fails(courier, text, needs):
    with pytest.raises(relrl.PreconditionError, match=f"it needs {needs}") as caught:
        courier.successors(courier.initial_state, text)
    assert caught.value.line == 7


def test_a_goal_and_a_dead_end_both_end_the_episode(courier):
    goal = courier.initial_state.replace({"at(Ayr)": False, "at(Cork)": True})
    lost = goal.replace({"parcel": False})
    assert [(courier.is_goal(x), courier.is_terminal(x), list(courier.applicable(x))) for x in (goal, lost)] == [
        (True, True, []),
        (False, True, []),
    ]


def test_a_random_start_lists_its_states_and_is_drawn_in_each_episode():
    task = relrl.loads(COURIER.replace("(at Ayr) (parcel)", "(parcel) (probabilistic 0.75 (at Ayr) 0.25 (at Cork))"))
    assert table(task.initial_states) == {("{at(Ayr), parcel}", 0.0): 0.75, ("{at(Cork), parcel}", 10.0): 0.25}
    assert task.initial_state["at(Ayr)"]
    assert (relrl.evaluate("random", task, 4000).steps == 0).mean() == pytest.approx(0.25, abs=0.03)


def test_an_action_reads_back_from_its_text():
    pvariables = flags("lit") + buttons("push(thing)") + declare("action-fluent", "bool", "true", "hold")
    pvariables += declare("action-fluent", "real", "0", "force") + declare("action-fluent", "shade", "@mid", "tint")
    task = rddl(pvariables, "lit' = hold;", "force", most="pos-inf")
    action = task.action({"push(b)": True, "force": 1e30, "hold": False, "tint": "@dark", "push(a)": False})
    assert str(action) == "force = 1e+30 + hold = false + push(b) + tint = @dark"
    assert task.action(str(action)) == action
    assert table(task.successors(task.initial_state, action)) == {("{}", 1e30): 1}
    assert table(task.successors(task.initial_state, "noop")) == {("{lit}", 0): 1}
    with pytest.raises(relrl.InputError, match="'force' is real-valued"):
        task.applicable(task.initial_state)


def test_too_many_concurrent_actions_are_refused():
    task = rddl(flags("lit") + buttons("push(thing)"), "lit' = lit;", most=2)
    assert len(task.applicable(task.initial_state)) == 1 + 3 + 3
    with pytest.raises(relrl.PreconditionError, match="max-nondef-actions is 2"):
        task.successors(task.initial_state, "push(a) + push(b) + push(c)")


def test_a_huge_set_of_joint_actions_is_counted_and_indexed_without_listing():
    names = ", ".join(f"t{n}" for n in range(80))
    rule = "action-preconditions { (sum_{?x : thing} [push(?x)]) <= 30; forall_{?x : thing} [push(?x) => ~lit(?x)]; };"
    task = rddl(
        flags("lit(thing)") + buttons("push(thing)"),
        "lit'(?x) = push(?x);",
        extra=rule,
        objects=names,
        start="lit(t3);",
        most="pos-inf",
    )
    actions = task.applicable(task.initial_state)
    assert actions.size == sum(math.comb(79, k) for k in range(31))
    assert actions[actions.size // 3] in actions
    assert task.action("push(t3)") not in actions


def test_random_joint_actions_are_uniform(monkeypatch):
    monkeypatch.setattr("relrl.grounding.ground_task.GroundTask.has_short_list", False)
    rule = "action-preconditions { push(a) | push(b) | lit; push(c) => push(a); };"
    task = rddl(flags("lit") + buttons("push(thing)"), "lit' = lit;", extra=rule, most=2)
    generator = np.random.default_rng(0)
    counts = Counter(str(task.random_action(task.initial_state, generator)) for _ in range(2000))
    expected = ["push(a)", "push(b)", "push(a) + push(b)", "push(a) + push(c)"]
    assert counts == pytest.approx(dict.fromkeys(expected, 500), abs=80)


def test_random_real_actions_meet_coupled_preconditions():
    rule = "action-preconditions { forall_{?x : thing} [f(?x) >= 0 ^ f(?x) <= 9]; (sum_{?x : thing} [f(?x)]) <= 1; };"
    task = rddl(
        flags("lit") + declare("action-fluent", "real", "0", "f(thing)"),
        "lit' = lit;",
        "sum_{?x : thing} [f(?x)]",
        rule,
        most="pos-inf",
        horizon=1,
    )
    returns = relrl.evaluate("random", task, 500).returns
    assert 0 < returns.max() <= 1
    assert returns.min() >= 0


def test_listing_too_many_outcomes_is_refused():
    task = archived("competitions/IPPC2011/SysAdmin/MDP/instance10")
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_OUTCOMES"):
        task.successors(task.initial_state, "noop")


def test_threads_share_a_task():
    task = archived("competitions/IPPC2011/SysAdmin/MDP/instance1")

    def wander(seed):
        state = task.initial_state
        for step in range(150):
            state, _ = task.sample(state, task.random_action(state, seed + step), seed + step)
        return state

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(wander, range(4))) == list(map(wander, range(4)))


def test_threads_that_begin_on_a_new_task_at_once_get_the_returns_of_one_thread():
    def play(task, seed):
        env, start = relrl.Env(task), task.initial_state
        env.reset(seed=seed)
        returns = relrl.evaluate("random", task, 300, seed=seed).returns.tolist()
        if seed == 1:  # The others run on while the program becomes machine code.
            task.engine(for_sampling=True).expect(np.inf)
        outcomes = [task.successors(start, action) for action in task.applicable(start)]
        return returns, outcomes, env.step(0)[1], relrl.evaluate("random", task, 3000, seed=seed).returns.tolist()

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(play, [relrl.load("recon-3")] * 4, range(4)))
    assert together == list(map(play, [relrl.load("recon-3")] * 4, range(4)))


def test_a_task_can_be_sent_to_another_process(courier):
    copy = pickle.loads(pickle.dumps(courier))
    assert copy.applicable(courier.initial_state) == courier.applicable(courier.initial_state)


def test_a_plus_sign_in_a_number_does_not_join_actions():
    task = rddl(declare("action-fluent", "real", "0", "u", "v") + buttons("a1e", "b"), "", most=4)
    assert str(task.action("u=+.5+v=1e+2+a1e+b")) == "a1e + b + u = 0.5 + v = 100.0"


def test_tasks_and_states_are_tables_in_a_notebook():
    task = relrl.loads(COURIER)
    assert "<td>Drive(town, town)</td><td>action</td>" in task._repr_html_()
    assert "<td>at</td><td>at(Ayr)</td>" in task.initial_state._repr_html_()
