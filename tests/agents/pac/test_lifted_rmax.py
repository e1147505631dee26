import math

import pytest

import relrl
from tests.inputs import SHARED, buttons, declare, flags, needs_shared, rddl
from tests.pac_agents import WALL, maze
from tests.small_mdps import COIN, as_task, at, q_values


def lamps(effect, count=3, start=""):
    names = [f"l{n}" for n in range(count)]
    return relrl.loads(f"""(define (domain lamps) (:requirements :probabilistic-effects :negative-preconditions)
        (:predicates (lit ?l) (warm ?l))
        (:action press :parameters (?l) :precondition (not (lit ?l)) :effect {effect}))
      (define (problem row) (:domain lamps) (:objects {" ".join(names)}) (:init {start})
        (:goal (and {" ".join(f"(lit {name})" for name in names)})))""")


def test_a_run_of_failures_gives_the_hand_worked_interval_and_value():
    task, agent = as_task(COIN), relrl.LiftedRmaxAgent(delta=0.1)
    for _ in range(4):
        agent.observe(task, task.initial_state, "s0-toss", -1, at(task, "s0"))
    high = 1 - math.exp(-math.log(2 / 0.1) / 4)
    assert agent.estimates(task)[0] == ("s0-toss", 0, 0, 4, 0, pytest.approx(high))
    assert q_values(agent, task)["toss"] == pytest.approx(-1 / high)


def test_objects_share_their_experience():
    task, agent = lamps("(probabilistic 0.3 (lit ?l))"), relrl.LiftedRmaxAgent()
    steps = relrl.train(agent, task, 100).steps.sum()
    lit = agent.estimates(task)[0]
    assert (lit.hits, lit.trials) == (300, steps)
    assert lit.low < 0.3 < lit.high < lit.low + 0.1


def test_outcomes_that_look_alike_do_not_bias_the_counts():
    task = lamps("(probabilistic 0.1 (lit ?l) 0.6 (warm ?l))", start="(warm l0)")
    relrl.train(agent := relrl.LiftedRmaxAgent(delta=0.001), task, 400)
    lit, warm, nothing = agent.estimates(task)
    assert 500 < warm.trials == nothing.trials < lit.trials
    assert all(x.low < p < x.high for x, p in [(lit, 0.1), (warm, 0.6), (nothing, 0.3)])


def test_outcomes_that_can_never_be_told_apart_fall_back_on_counts():
    task = relrl.loads("""(define (domain twins) (:requirements :probabilistic-effects :rewards) (:predicates (won))
        (:action try :effect (and (decrease (reward) 1) (probabilistic 0.05 (won)) (probabilistic 0.05 (won))))
        (:action pay :effect (and (decrease (reward) 3) (won))))
      (define (problem once) (:domain twins) (:goal (won)) (:goal-reward 0))""")
    relrl.train(agent := relrl.LiftedRmaxAgent(), task, 50)
    assert str(agent.act(task, task.initial_state)) == "pay"


@pytest.mark.parametrize(
    "chance",
    [
        "if (tone == @mid) then 0.9 else 0.2",
        "switch (tone) { case @mid : 0.9, default : 0.2 }",
        "0.2 + 0.7 * (tone == @mid)",
    ],
)
def test_each_condition_has_its_own_interval(chance):
    fluents = flags("up") + declare("state-fluent", "shade", "@light", "tone") + buttons("wait")
    task = rddl(fluents, f"up' = Bernoulli({chance}); tone' = if (tone == @mid) then @light else @mid;", "up")
    relrl.train(agent := relrl.LiftedRmaxAgent(delta=0.001), task, 300)
    found = sorted(x.hits / x.trials for x in agent.estimates(task) if x.branch == 0 and x.trials)
    assert found == pytest.approx([0.2, 0.9], abs=0.05)


def test_counts_carry_over_unless_told_not_to():
    small, large = (lamps("(probabilistic 0.3 (lit ?l))", count) for count in (2, 4))
    for transfer in (True, False):
        relrl.train(agent := relrl.LiftedRmaxAgent(transfer=transfer), small, 10)
        relrl.train(agent, large, 10)
        assert agent.estimates(large)[0].hits == 40 + 20 * transfer


def test_tasks_that_take_turns_pool_their_counts():
    tasks = [lamps("(probabilistic 0.3 (lit ?l))", count) for count in (2, 4)]
    relrl.train(agent := relrl.LiftedRmaxAgent(), tasks, 20)
    assert [agent.estimates(task)[0].hits for task in tasks] == [60, 60]


def test_a_least_probability_bounds_every_branch():
    assert q_values(relrl.LiftedRmaxAgent(least_probability=0.2), as_task(COIN))["toss"] == pytest.approx(-1 / 0.8)


@pytest.mark.parametrize("seed", range(3))
def test_hidden_walls_are_found(seed):
    task, agent = maze(seed, size=8), relrl.LiftedRmaxAgent(WALL)
    relrl.train(agent, task, 150, seed=seed)
    assert relrl.evaluate(agent, task, 1_000).mean == pytest.approx(relrl.solve(task).value, rel=0.04)


@needs_shared
def test_triangle_tireworld_p01_teaches_p04():
    folder, agent = SHARED / "corpus/ppddl/ippc2008/triangle-tireworld", relrl.LiftedRmaxAgent()
    small, large = (relrl.load(folder / "domain.pddl", folder / name) for name in ("p01.pddl", "p04.pddl"))
    assert relrl.evaluate(agent, small).goal_rate < 0.7
    relrl.train(agent, small, 50)
    assert relrl.evaluate(agent, large, 50).goal_rate >= 0.95
