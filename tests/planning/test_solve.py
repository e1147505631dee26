import functools
import math

import pytest

import relrl
from tests.inputs import SHARED, archived, buttons, declare, flags, needs_shared, rddl
from tests.small_mdps import COIN, as_task, at, iterate, q_values, random_mdp

SEEDS = range(12)


@pytest.mark.parametrize(("instance", "value"), list(enumerate([93.1, 93.7, 85.9, 87.4, 76.4, 78.7], 1)))
def test_tireworld_has_its_published_values(instance, value):
    task = archived(f"competitions/IPPC2014/TriangleTireworld/MDP/instance{instance}")
    assert relrl.solve(task).value == pytest.approx(value, abs=0.05)


@pytest.mark.parametrize(("name", "value"), [("maze-25", -89.5086), ("maze-25-open", -58.7695)])
def test_mazes_have_their_reference_values(name, value):
    solution = relrl.solve(relrl.load(name))
    assert (solution.value, solution.states) == (pytest.approx(value, abs=5e-5), 625)


@needs_shared
def test_ippc_2006_tireworld_has_its_known_goal_probability():
    folder = SHARED / "corpus/ppddl/ippc2006/tireworld"
    assert relrl.solve(relrl.load(folder / "domain.pddl", folder / "p01.pddl"), "goal").value == pytest.approx(0.23328)


@pytest.mark.parametrize("seed", SEEDS)
def test_shortest_paths_match_value_iteration(seed):
    mdp = random_mdp(seed, size=7)
    task, values = as_task(mdp), iterate(mdp)
    solution = relrl.solve(task)
    for state, _ in mdp:
        assert max(q_values(solution, task, state).values()) == pytest.approx(values[state])


@pytest.mark.parametrize("seed", SEEDS)
def test_discounts_horizons_and_goals_match_value_iteration(seed):
    mdp = random_mdp(seed, rewards=(-2, 0, 0, 1), size=6, dead_end=True)
    task, free = as_task(mdp, 5), {pair: (0, row) for pair, (_, row) in mdp.items()}
    assert relrl.solve(task, discount=0.9).value == pytest.approx(iterate(mdp, 0.9, goal_reward=5)["s0"])
    assert relrl.solve(task, horizon=7).value == pytest.approx(iterate(mdp, sweeps=7, goal_reward=5)["s0"])
    assert relrl.solve(task, "goal").value == pytest.approx(iterate(free, goal_reward=1)["s0"])
    assert relrl.solve(task, "goal", horizon=3).value == pytest.approx(iterate(free, sweeps=3, goal_reward=1)["s0"])


def test_rddl_matches_recursion_over_successors():
    task = rddl(
        flags("up(thing)") + buttons("fix(thing)"),
        "up'(?t) = if (fix(?t)) then Bernoulli(0.9) else Bernoulli(0.7 * up(?t));",
        "(sum_{?t : thing} up(?t)) - 0.8 * (sum_{?t : thing} fix(?t))",
        most=2,
    )

    @functools.cache
    def value(state, left):
        outcomes = [task.successors(state, action) for action in task.applicable(state)] if left else [[]]
        return max(sum(p * (reward + value(later, left - 1)) for p, reward, later in each) for each in outcomes)

    assert relrl.solve(task).value == pytest.approx(value(task.initial_state, 5))


def test_a_free_cycle_keeps_no_value_and_does_not_hold_the_policy():
    mdp = {
        ("s0", "about"): (0, {"s1": 1}),
        ("s1", "about"): (0, {"s0": 1}),
        ("s1", "risk"): (0, {"goal": 0.25, "dead": 0.75}),
    }
    task = as_task(mdp)
    solution = relrl.solve(task, "goal")
    assert solution.value == pytest.approx(0.25)
    assert str(solution.act(task, at(task, "s1"))) == "s1-risk"
    assert relrl.evaluate(solution, task).truncated == 0


def test_idling_for_free_beats_paying_for_the_goal():
    assert relrl.solve(as_task({("s0", "wait"): (0, {"s0": 1}), ("s0", "go"): (-1, {"goal": 1})})).value == 0


def test_a_trap_that_charges_for_ever_is_avoided_at_any_price():
    trap = {("s0", "risk"): (-1, {"goal": 0.999, "s1": 0.001}), ("s1", "spin"): (-1, {"s1": 1})}
    task = as_task({**trap, ("s0", "safe"): (-5000, {"goal": 1})})
    assert q_values(relrl.solve(task), task) == {"risk": -math.inf, "safe": -5000}
    with pytest.raises(relrl.InputError, match="paying for ever"):
        relrl.solve(as_task(trap))


def test_a_cycle_that_pays_is_refused():
    with pytest.raises(relrl.InputError, match="collects reward for ever"):
        relrl.solve(as_task({("s0", "a"): (2, {"s1": 1}), ("s1", "a"): (-1, {"s0": 1}), **COIN}))


def test_a_rare_success_is_solved_exactly():
    mdp = {("s0", "a"): (-1, {"s1": 1}), ("s1", "a"): (-1, {"goal": 2**-13, "s0": 1 - 2**-13})}
    assert relrl.solve(as_task(mdp)).value == pytest.approx(-(2**14), rel=1e-12)


def test_the_best_action_depends_on_the_steps_left():
    task = as_task({("s0", "earn"): (1, {"s0": 1}), ("s0", "quit"): (3, {"goal": 1})})
    solution = relrl.solve(task, horizon=3)
    assert [str(solution.act(task, task.initial_state, step)) for step in range(3)] == ["s0-earn"] * 2 + ["s0-quit"]
    assert relrl.evaluate(solution, task, horizon=3).mean == solution.value == 5


def test_playing_a_solution_earns_its_value():
    task = relrl.load("tireworld-3")
    solution = relrl.solve(task)
    result = relrl.evaluate(solution, relrl.load("tireworld-3"), 4_000)
    assert result.mean == pytest.approx(solution.value, abs=4 * result.sem)


def test_too_many_states_are_refused(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_STATES", "500")
    counter = rddl(declare("state-fluent", "int", "0", "n") + buttons("add"), "n' = n + add;")
    with pytest.raises(relrl.LimitError, match=r"500 states.*RELRL_MAX_STATES"):
        relrl.solve(counter, horizon=math.inf)


def test_too_many_outcomes_are_refused_though_they_merge(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_LISTED_OUTCOMES", "100")
    lucky = rddl(declare("state-fluent", "bool", "false", "won") + buttons("bet"), "won' = Binomial(8, 0.5) > 4;")
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_LISTED_OUTCOMES"):
        relrl.solve(lucky)


@pytest.mark.parametrize(
    ("given", "message"),
    [({"objective": "goals"}, "Did you mean 'goal'"), ({"horizon": 0}, "horizon"), ({"discount": 2}, "discount")],
)
def test_bad_settings_are_named(given, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.solve(as_task(COIN), **given)


def test_a_solution_refuses_another_task():
    with pytest.raises(relrl.InputError, match="another task"):
        relrl.evaluate(relrl.solve(as_task(COIN)), relrl.load("tireworld-3"))
