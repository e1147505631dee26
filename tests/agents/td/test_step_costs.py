"""Tasks whose only reward is a step cost, and whose goal only the problem file names."""

import pytest

import relrl
from tests.agents.td.texts import corridor, weights

FERRY = """(define (domain ferry) (:requirements :typing :rewards :negative-preconditions :equality)
  (:types car port) (:predicates (ferry-at ?p - port) (at ?c - car ?p - port) (on ?c - car) (empty))
  (:action sail :parameters (?a ?b - port) :precondition (and (ferry-at ?a) (not (= ?a ?b)))
    :effect (and (decrease (reward) 1) (ferry-at ?b) (not (ferry-at ?a))))
  (:action board :parameters (?c - car ?p - port) :precondition (and (ferry-at ?p) (at ?c ?p) (empty))
    :effect (and (decrease (reward) 1) (on ?c) (not (at ?c ?p)) (not (empty))))
  (:action debark :parameters (?c - car ?p - port) :precondition (and (ferry-at ?p) (on ?c))
    :effect (and (decrease (reward) 1) (not (on ?c)) (at ?c ?p) (empty))))"""


def ferry(*trips):
    """A car for each pair of ports."""
    cars = " ".join(f"c{n}" for n in range(len(trips)))
    start, goal = (" ".join(f"(at c{n} {trip[end]})" for n, trip in enumerate(trips)) for end in (0, 1))
    return relrl.loads(
        f"""{FERRY} (define (problem trips) (:domain ferry) (:objects {cars} - car a b c - port)
        (:init (ferry-at a) (empty) {start}) (:goal (and {goal})))"""
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_default_agent_reaches_the_goal_and_another_problems_too(seed):
    relrl.train(agent := relrl.FirstOrderAgent(), task := ferry("bc", "ab", "cb"), horizon=60, seed=seed)
    assert relrl.evaluate(agent, task, 10, horizon=60).mean >= -10  # The optimum is -9.
    assert relrl.evaluate(agent, ferry("ba", "ac", "ca", "ab", "bc"), 10, horizon=60).steps.max() < 30


def test_what_the_goal_wants_is_a_feature():
    agent, task = relrl.FirstOrderAgent(), ferry("ab")
    agent.act(task, task.initial_state)
    assert {"debark(?c, ?p): [goal at](?c, ?p)", "sail(?a, ?b): [goal at](!car, ?b)"} <= weights(agent).keys()


def test_weights_count_from_the_baseline():
    # Both rewards hold 10, which for ever is worth 50. Step 1: δ = 10 + 0.8 × 50 - 50 = 0. Step 2: δ = 20 - 50.
    agent, task = relrl.FirstOrderAgent(alpha=0.5, gamma=0.8, lam=0, xi=100), corridor()
    relrl.train(agent, task, 1)
    assert {name: weight for name, weight in weights(agent).items() if weight} == pytest.approx(
        {"go: a": -7.5, "go: ¬b": -7.5}
    )
    for each in (agent, relrl.FirstOrderAgent.restored(agent.snapshot())):
        assert each.q_values(task, task.initial_state) == pytest.approx({task.action("go"): 50 - 7.5})
    assert "a baseline of 50." in agent.explain()


def test_without_a_discount_there_is_no_baseline():
    relrl.train(agent := relrl.FirstOrderAgent(alpha=0.5, gamma=1, lam=0), task := corridor(horizon=1), 1)
    assert agent.q_values(task, task.initial_state) == {task.action("go"): 5}
