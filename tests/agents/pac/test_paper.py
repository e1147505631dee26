import json
import math
import random

import numpy as np
import pytest

import relrl
from tests.inputs import SHARED, buttons, declare, flags, needs_shared, rddl
from tests.pac_agents import AGENTS, WALL, maze
from tests.small_mdps import (
    COIN,
    FSA_TRAP,
    as_task,
    at,
    best_outcome,
    iterate,
    q_values,
    random_mdp,
    teach,
    within,
)

FORK = {("s0", "a"): (-4, {"s1": 0.75, "goal": 0.25}), ("s1", "a"): (-8, {"goal": 1})}


@pytest.fixture(scope="module")
def small_maze():
    return maze()


@pytest.fixture(scope="module")
def maze_25():
    return relrl.load("maze-25")


@pytest.mark.parametrize(
    ("agent", "value"),
    [
        (lambda: relrl.RmaxAgent(None), 0),
        (lambda: relrl.RmaxAgent("ao"), -4),
        (lambda: relrl.RmaxAgent("fsa"), -4 - 8),
        (lambda: relrl.RmaxAgent("ao", rho=0.8), -4 / 0.8),
        (lambda: relrl.RmaxAgent(bounds={"s0-a": (0, 0.75)}), -4 - 0.25 * 8),
        (lambda: relrl.RmaxAgent(bounds={"s0-a": [(0.5, 1), (0, 1)]}), -4 - 0.5 * 8),
        (lambda: relrl.MbieAgent("ao"), -4),
        (lambda: relrl.GoAgent("ao"), -4 - 0.5 * 8),
        (lambda: relrl.BebAgent("ao", beta=3), -4 + 3 / (1 + 2) + 0.5 * (-8 + 3 / (1 + 1))),
        (lambda: relrl.BebAgent("fsa", beta=3), -4 + 3 / (1 + 3) + (-8 + 3 / (1 + 3))),
        (lambda: relrl.RmaxAgent(None, potential=lambda state: -2.5), -2.5),
        (lambda: relrl.RmaxAgent("fsa", potential=lambda state: -7 if state["at(s1)"] else -1), -7),
        (lambda: relrl.RmaxAgent("ao", potential=lambda state: -7), 0),
    ],
)
def test_an_untried_action_has_its_hand_worked_value(agent, value):
    assert q_values(agent(), as_task(FORK))["a"] == pytest.approx(value)


@pytest.mark.parametrize(
    ("agent", "value"),
    [
        (lambda: relrl.RmaxAgent(m=5), -4),
        (lambda: relrl.RmaxAgent(m=4), -4 - 0.75 * 8),
        (lambda: relrl.RmaxAgent(None, m=4), -4),
        (lambda: relrl.RmaxAgent(m=3, update=False), -4 - 8),
        (lambda: relrl.MbieAgent(beta=3), -4 + 3 / math.sqrt(4) - 0.75 * 8),
        (lambda: relrl.MbieAgent(beta=3, m_b=4), -4 - 0.75 * 8),
        (lambda: relrl.BebAgent(None, beta=3), -4 + 3 / (1 + 4)),
        (lambda: relrl.GoAgent("fsa"), -4 - (3 + 3) / (3 + 4) * 8),
    ],
)
def test_four_tries_give_the_hand_worked_value(agent, value):
    task, agent = as_task(FORK), agent()
    teach(agent, task, FORK, ("s0", "a"))
    assert q_values(agent, task)["a"] == pytest.approx(value)


def test_fsa_gives_up_the_best_action_for_good_and_ao_does_not():
    task, fsa, ao = as_task(FSA_TRAP), relrl.RmaxAgent("fsa"), relrl.RmaxAgent()
    for agent in (fsa, ao):
        teach(agent, task, FSA_TRAP, ("s0", "b"), times=5)
        relrl.train(agent, task, 500)
    assert q_values(fsa, task)["a"] == pytest.approx(-11)
    assert [str(agent.act(task, task.initial_state)) for agent in (fsa, ao)] == ["s0-d", "s0-a"]


def test_fsa_meets_states_that_it_does_not_foresee():
    task = as_task({("s0", "a"): (-1, {"goal": 0.75, "s1": 0.25}), ("s1", "a"): (-8, {"goal": 1})})
    assert set(relrl.train(relrl.RmaxAgent("fsa"), task, 100).returns) == {-1, -9}


def test_rho_rates_a_coin_below_its_worth():
    assert q_values(relrl.RmaxAgent(rho=0.5, gamma=0.9), as_task(COIN))["toss"] == pytest.approx(-2)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(("gamma", "rewards", "prize"), [(1, (-3, -2, -1), 0), (0.9, (-2, 0, 1), 0), (1, (0,), 3)])
def test_ao_and_interval_match_an_oracle_and_stay_above_the_optimum(seed, gamma, rewards, prize):
    mdp = random_mdp(seed, rewards, dead_end=0 in rewards)
    task, optimal = as_task(mdp, prize), iterate(mdp, gamma, goal_reward=prize)
    bounds = {"-".join(pair): (0.125, 0.75) for pair, (_, row) in mdp.items() if len(row) > 1}
    interval = lambda row, values: (within(0.125, 0.75) if len(row) > 1 else best_outcome)(row, values)  # noqa: E731
    for given, rate in [(None, best_outcome), (bounds, interval)]:
        agent, order = relrl.RmaxAgent(m=4, bounds=given, gamma=gamma), random.Random(seed).sample(list(mdp), len(mdp))
        for count, pair in enumerate(order, 1):
            teach(agent, task, mdp, pair, goal_reward=prize)
            model = iterate(mdp, gamma, rate, order[:count], goal_reward=prize)
            for state in {state for state, _ in mdp}:
                value = max(q_values(agent, task, state).values())
                assert value == pytest.approx(model[state], rel=0.02, abs=0.02)
                assert value >= optimal[state] - 0.02 * max(1, abs(optimal[state]))


@pytest.mark.parametrize("name", AGENTS)
def test_the_same_experience_gives_the_same_values_whatever_the_walls_and_probabilities(name):
    one, other, generator = maze(seed=1), maze(seed=2, ahead=0.6), np.random.default_rng(0)
    assert one.model.facts["wall"] != other.model.facts["wall"]
    assert relrl.solve(one).value != relrl.solve(maze(seed=1, ahead=0.6)).value
    first, second, state = AGENTS[name](), AGENTS[name](), one.initial_state
    for _ in range(150):
        assert first.q_values(one, state) == second.q_values(other, state)
        action = one.random_action(state, generator)
        later, reward = one.sample(state, action, generator)
        first.observe(one, state, action, reward, later)
        second.observe(other, state, action, reward, later)
        state = one.initial_state if one.is_terminal(later) else later


@pytest.mark.parametrize("model", ["ao", "fsa", None])
def test_a_free_cycle_neither_holds_vmax_nor_the_policy(model):
    mdp = {
        ("s0", "about"): (0, {"s1": 1}),
        ("s1", "about"): (0, {"s0": 1}),
        ("s1", "stay"): (0, {"s1": 1}),
        ("s1", "risk"): (0, {"goal": 0.6, "dead": 0.4}),
    }
    task, agent = as_task(mdp, goal_reward=1), relrl.RmaxAgent(model)
    assert relrl.train(agent, task, 2_000).truncated == 0
    assert q_values(agent, task)["about"] == pytest.approx(0.6, abs=0.05)
    assert str(agent.act(task, at(task, "s1"))) == "s1-risk"
    assert relrl.evaluate(agent, task).steps.max() == 2


def test_an_estimate_that_has_lost_the_goal_is_tried_again():
    mdp = {("s0", "wait"): (-1, {"s0": 1}), **COIN}
    task, agent = as_task(mdp), relrl.RmaxAgent(m=1)
    for action in ("s0-wait", "s0-toss", "s0-toss"):
        agent.observe(task, task.initial_state, action, -1, task.initial_state)
    assert relrl.evaluate(agent, task).goal_rate == 1


@pytest.mark.parametrize("m", [1, 5])
def test_no_episode_gets_stuck(small_maze, m):
    for seed in range(100):
        assert relrl.train(relrl.RmaxAgent(m=m, hidden=WALL), small_maze, 30, seed=seed, horizon=5_000).goal_rate == 1


def model_values(saved):
    """Value iteration on the AO model that a snapshot describes."""
    choices, edges, values = saved["choices"], saved["edges"], np.zeros(len(saved["truths"]))
    for _ in range(500):
        later, hoped = values[edges["target"]], np.full(len(choices["state"]), -np.inf)
        np.maximum.at(hoped, edges["choice"], later)
        counted = np.bincount(edges["choice"], edges["weight"] * later)
        values = np.where(saved["states"]["expanded"] & ~saved["states"]["terminal"], -np.inf, 0)
        np.maximum.at(values, choices["state"], np.where(choices["known"], counted, hoped) - 1)
    return values


@pytest.mark.parametrize("seed", range(3))
def test_postponed_states_stay_optimistic_and_are_revised_before_any_answer(seed):
    task, agent = maze(seed, size=12), relrl.RmaxAgent(hidden=WALL, update=False)
    relrl.train(agent, task, 4, seed=seed)
    (during,) = agent.snapshot()["models"]
    agent.act(task, task.initial_state)
    (after,) = agent.snapshot()["models"]
    assert len(during["postponed"]) > len(after["postponed"]) == 0
    excess = np.delete(during["states"]["value"] - model_values(during), during["queue"])
    assert excess.min() > -0.3
    assert after["states"]["value"] == pytest.approx(model_values(after), rel=0.01)


def test_a_cycle_that_pays_does_not_climb_from_the_floor_a_round_at_a_time():
    mdp = {("s0", "a"): (-1, {"s1": 1}), ("s1", "a"): (-1, {"s0": 0.75, "goal": 0.25}), ("s1", "b"): (-1, {"s0": 1})}
    task, agent = as_task(mdp), relrl.MbieAgent(beta=0)
    for state, action, later in [("s0", "s0-a", "s1"), ("s1", "s1-a", "s0")]:
        agent.observe(task, at(task, state), action, -1, at(task, later))
    assert q_values(agent, task)["a"] < -10_000
    agent.observe(task, at(task, "s1"), "s1-b", 1.5, at(task, "s0"))
    assert q_values(agent, task)["a"] == -1
    assert agent.snapshot()["models"][0]["revisions"] < 10_000


def test_knowledge_orders_the_regrets_on_the_maze(maze_25):
    returns = {name: relrl.train(AGENTS[name](), maze_25, 1_000).returns for name in ("fsa", "ao", "rmax", "lifted")}
    regret = {name: (-89.5086 - found).sum() for name, found in returns.items()}
    assert regret["fsa"] < regret["ao"] < regret["rmax"]
    assert regret["lifted"] < 0.4 * regret["ao"]
    assert returns["ao"][-100:].mean() == pytest.approx(-89.5086, rel=0.02)


@needs_shared
def test_rmax_learns_the_safe_way_in_triangle_tireworld():
    folder, agent = SHARED / "corpus/ppddl/ippc2008/triangle-tireworld", relrl.RmaxAgent()
    task = relrl.load(folder / "domain.pddl", folder / "p01.pddl")
    relrl.train(agent, task, 500)
    assert relrl.evaluate(agent, task).goal_rate >= 0.95


@pytest.mark.parametrize("agent", [relrl.RmaxAgent, relrl.LiftedRmaxAgent])
def test_an_rddl_task_with_positive_rewards_is_learnt(agent):
    task = rddl(
        flags("up(thing)") + buttons("fix(thing)"),
        "up'(?t) = if (fix(?t)) then Bernoulli(0.9) else Bernoulli(0.8 * up(?t));",
        "sum_{?t : thing} up(?t)",
        horizon=20,
    )
    relrl.train(agent := agent(), task, 500)
    assert agent.vmax(task) == pytest.approx(3 * 20)
    assert relrl.evaluate(agent, task, 1_000).mean > 0.97 * relrl.solve(task).value


def walk_and_cash(prize, horizon):
    """Cashing in pays 6, or the prize after eight steps of walking."""
    return rddl(
        declare("state-fluent", "int", "0", "n") + flags("done") + buttons("walk", "cash"),
        "n' = min[8, n + walk]; done' = done | cash;",
        f"(cash ^ ~done) * (if (n == 8) then {prize} else 6)",
        horizon=horizon,
    )


@pytest.mark.parametrize(("prize", "horizon", "best"), [(10, 9, 10), (100, 8, 6)])
@pytest.mark.parametrize("agent", [lambda: relrl.RmaxAgent(None, m=1), relrl.RmaxAgent, relrl.LiftedRmaxAgent])
def test_a_prize_is_taken_if_and_only_if_it_is_within_the_horizon(agent, prize, horizon, best):
    relrl.train(agent := agent(), task := walk_and_cash(prize, horizon), 100)
    assert relrl.evaluate(agent, task).mean == max(agent.q_values(task, task.initial_state).values()) == best
    assert str(agent.act(task, task.initial_state, step=horizon - 1)) == "cash"


def test_vmax_follows_from_the_values_that_a_number_can_take():
    number = declare("state-fluent", "int", "0", "n")
    task = rddl(number + buttons("grow"), "n' = min[3, n + grow * Bernoulli(0.25)];", "n", horizon=10)
    assert [relrl.RmaxAgent(model).vmax(task) for model in ("ao", "fsa", None)] == pytest.approx([30] * 3)


def raffle(trials):
    """One entry wins Binomial(trials, 0.25), or with `rig` Binomial(trials, 0.5). Nothing else pays."""
    return rddl(
        declare("state-fluent", "int", "0", "won") + declare("state-fluent", "int", "4", "n") + buttons("rig"),
        f"won' = Binomial({trials}, if (rig) then 0.5 else 0.25); n' = n;",
        "min[4, won']",
        horizon=1,
    )


@pytest.mark.parametrize("trials", ["4", "n"])
def test_a_binomial_is_hoped_to_succeed_every_time_until_it_is_counted(trials):
    task = raffle(trials)
    assert list(relrl.RmaxAgent().q_values(task, task.initial_state).values()) == [4, 4]
    assert list(relrl.RmaxAgent("fsa").q_values(task, task.initial_state).values()) == [1, 2]
    assert relrl.audit(task, gamma=0.5).admissible
    relrl.train(agent := relrl.RmaxAgent(m=300), task, 600)
    assert list(agent.q_values(task, task.initial_state).values()) == pytest.approx([1, 2], abs=0.2)


def test_each_count_of_a_binomial_gets_an_interval_if_the_trials_are_fixed():
    relrl.train(agent := relrl.LiftedRmaxAgent(delta=1e-3), task := raffle(4), 1_000)
    rigged = sorted(agent.estimates(task), key=lambda x: -x.trials)[:5]
    assert all(x.low < math.comb(4, x.branch) / 16 < x.high < x.low + 0.15 for x in rigged)
    with pytest.raises(relrl.InputError, match="a number or a non-fluent"):
        relrl.train(agent, raffle("n"), 1)


def test_a_discrete_draw_that_the_state_settles_multiplies_no_outcomes(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_OUTCOMES", "20")
    task = rddl(
        declare("state-fluent", "shade", "@light", "tone(thing)") + flags("lit") + buttons("stir"),
        "tone'(?t) = Discrete(shade, @light : ~lit, @mid : 0.5 * lit, @dark : 0.5 * lit); lit' = stir;",
        horizon=2,
    )
    agent = relrl.RmaxAgent(lookahead=0)
    assert agent.q_values(task, task.initial_state)
    assert agent.states(task) == 2


def test_too_many_outcomes_are_refused_with_a_way_out(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_OUTCOMES", "7")
    task = rddl(flags("up(thing)") + buttons("wait"), "up'(?t) = Bernoulli(0.5);")
    with pytest.raises(relrl.LimitError, match="'fsa' and None"):
        relrl.train(relrl.RmaxAgent(), task, 1)
    assert relrl.train(relrl.RmaxAgent(None), task, 1).steps.all()


def test_the_same_question_gets_the_same_answer(small_maze):
    for seed in range(20):
        relrl.train(agent := relrl.RmaxAgent(hidden=WALL), small_maze, 1, seed=seed, horizon=30)
        assert len({agent.act(small_maze, small_maze.initial_state) for _ in range(3)}) == 1


def test_a_small_reward_does_not_lose_to_the_hope_of_unseen_outcomes():
    mdp = {("s0", "a"): (2, {"goal": 1}), ("s0", "b"): (1, {"goal": 1})}
    relrl.train(agent := relrl.RmaxAgent(None), task := as_task(mdp), 20)
    assert q_values(agent, task) == pytest.approx({"a": 2, "b": 1})


def test_a_namesake_with_other_probabilities_is_played_by_its_own():
    relrl.train(agent := relrl.RmaxAgent(), as_task(COIN), 10)
    unlikely = as_task({("s0", "toss"): (-1, {"goal": 0.1, "s0": 0.9})})
    assert relrl.evaluate(agent, unlikely, 2_000).mean == pytest.approx(-10, rel=0.1)
    assert relrl.train(agent, unlikely, 2_000).mean == pytest.approx(-10, rel=0.1)


@pytest.mark.parametrize(("rest", "value"), [("0.5 (and)", -1 / 0.6), ("", -1 / 0.9)])
def test_bounds_apply_to_an_empty_branch_only_if_it_is_declared(rest, value):
    task = relrl.loads(f"""(define (domain coin) (:predicates (won))
        (:action toss :effect (and (decrease (reward) 1) (probabilistic 0.5 (won) {rest}))))
      (define (problem one) (:domain coin) (:goal (won)))""")
    assert [*relrl.RmaxAgent(bounds=(0.4, 0.9)).q_values(task, task.initial_state).values()] == pytest.approx([value])


def test_a_hidden_precondition_is_discovered_on_arrival():
    task = relrl.loads("""(define (domain doors) (:requirements :rewards) (:constants a b c)
        (:predicates (at ?x) (open ?x ?y))
        (:action go :parameters (?x ?y) :precondition (and (at ?x) (open ?x ?y))
          :effect (and (not (at ?x)) (at ?y) (decrease (reward) 1))))
      (define (problem hall) (:domain doors) (:init (at a) (open a b) (open b c)) (:goal (at c)) (:goal-reward 0))""")
    assert relrl.train(relrl.RmaxAgent(hidden=["open"]), task, 3).steps.tolist() == [2, 2, 2]


def test_the_search_leaves_out_states_that_cannot_matter():
    detour = {(f"s{n}", "a"): (-1, {f"s{n + 1}": 1}) for n in range(50)}
    task, agent = as_task({**detour, ("s0", "b"): (-3, {"goal": 1})}), relrl.RmaxAgent()
    relrl.train(agent, task, 20)
    assert agent.states(task) < 10


def test_unmet_goal_atoms_steer_the_search():
    names = [f"l{n}" for n in range(16)]
    task = relrl.loads(f"""(define (domain lamps) (:predicates (lit ?l))
        (:action press :parameters (?l) :effect (lit ?l)))
      (define (problem row) (:domain lamps) (:objects {" ".join(names)})
        (:goal (and {" ".join(f"(lit {name})" for name in names)})))""")
    assert relrl.train(agent := relrl.RmaxAgent(), task, 1).steps.tolist() == [16]
    assert agent.states(task) < 2**16 / 50


@pytest.mark.parametrize("name", AGENTS)
def test_results_depend_on_neither_slices_nor_evaluations(name, small_maze, monkeypatch):
    def run(between):
        agent = AGENTS[name]()
        relrl.train(agent, small_maze, 3)
        between(agent)
        return relrl.train(agent, small_maze, 30, seed=1).returns.tolist()

    plain = run(id)
    monkeypatch.setattr(relrl.planning.optimistic.planner, "_SLICE", 7)
    assert run(lambda agent: relrl.evaluate(agent, small_maze, 5)) == plain


def test_m_follows_from_hoeffdings_bound():
    assert relrl.RmaxAgent(epsilon=0.1, delta=0.05).m == 185


@pytest.mark.parametrize("name", AGENTS)
def test_settings_rebuild_the_agent(name):
    agent = AGENTS[name]()
    assert type(agent)(**json.loads(json.dumps(agent.settings()))).settings() == agent.settings()
    assert agent.settings()["hidden"] == WALL


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "all"}, "unknown model"),
        ({"m": 0}, "m must be"),
        ({"m": 5, "epsilon": 0.1, "delta": 0.1}, "either m"),
        ({"epsilon": 0.1}, "delta must be"),
        ({"rho": 0}, "above 0"),
        ({"hidden": ["walls"]}, "Did you mean 'wall'"),
        ({"bounds": (0, 0.2)}, "fit the bounds"),
        ({"bounds": {"mvoe": (0, 1)}}, "Did you mean 'move'"),
        ({"bounds": {"move": [(0, 1)]}}, "declares 3 branches"),
        ({"bounds": (0, 0.8), "rho": 0.8}, "replace rho"),
        ({"potential": lambda state: math.nan}, "potential must be"),
    ],
)
def test_bad_settings_are_named(given, message, small_maze):
    with pytest.raises(relrl.InputError, match=message):
        relrl.train(relrl.RmaxAgent(**given), small_maze, 1)
