import itertools

import pytest

import relrl
from tests.small_mdps import COIN, FSA_TRAP, as_task, at, iterate, likeliest_outcome, random_mdp


def test_rho_is_inadmissible_on_a_coin():
    found = relrl.audit(as_task(COIN), "ao", rho=0.5, gamma=0.9).counterexample
    assert (found.value, found.optimal) == pytest.approx((-2, -1 / 0.55))


def test_fsa_is_inadmissible_once_the_lending_action_is_known():
    task = as_task(FSA_TRAP)
    state, value, optimal, known = relrl.audit(task, "fsa").counterexample
    assert (state, value, optimal) == (at(task, "s0"), pytest.approx(-9), pytest.approx(-7))
    assert task.action("s0-b") in known
    assert task.action("s0-a") not in known


def test_rho_is_inadmissible_on_an_empty_grid_where_the_interval_model_is_not():
    task = relrl.loads("".join(relrl.bundled.maze(size=25, density=0)))
    assert not relrl.audit(task, "ao", ["wall"], rho=0.8).admissible
    assert relrl.audit(task, "ao", ["wall"], bounds=(0, 0.8)).admissible


@pytest.mark.parametrize("model", ["ao", "fsa"])
def test_both_models_are_admissible_on_the_maze(model):
    assert relrl.audit(relrl.load("maze-25"), model, ["wall"]) == relrl.Audit(True, None, 625)


@pytest.mark.parametrize("seed", range(15))
def test_ao_and_interval_are_admissible_on_random_mdps(seed):
    mdp = random_mdp(seed, rewards=(-1, 0, 0), size=5, dead_end=True)
    task = as_task(mdp, goal_reward=4)
    bounds = {
        "-".join(pair): [(p / 2, (p + 1) / 2) for p in row.values()] for pair, (_, row) in mdp.items() if len(row) > 1
    }
    assert relrl.audit(task, "ao").admissible
    assert relrl.audit(task, "ao", bounds=bounds).admissible


@pytest.mark.parametrize("seed", range(10))
def test_the_audit_of_fsa_agrees_with_trying_every_known_set(seed):
    mdp = random_mdp(seed, size=3)
    optimal, sets = iterate(mdp, 0.6), (itertools.compress(mdp, x) for x in itertools.product([0, 1], repeat=len(mdp)))
    models = [iterate(mdp, 0.6, likeliest_outcome, set(known)) for known in sets]
    worst = max(optimal[state] - values[state] for values in models for state in optimal)
    found = relrl.audit(as_task(mdp), "fsa", gamma=0.6).counterexample
    assert (found.optimal - found.value if found else 0) == pytest.approx(worst, abs=1e-8)


def test_bounds_that_miss_the_truth_are_found_out():
    found = relrl.audit(as_task(COIN), bounds={"s0-toss": [(0, 0.25), (0, 1)]}).counterexample
    assert (found.value, found.optimal) == pytest.approx((-4, -2))


def test_a_free_cycle_that_hides_the_goal_is_found_out():
    mdp = {("s0", "a"): (0, {"s1": 0.75, "goal": 0.25}), ("s1", "a"): (0, {"s0": 1})}
    found = relrl.audit(as_task(mdp, goal_reward=1), "fsa").counterexample
    assert (found.value, found.optimal) == pytest.approx((0, 1))


def test_a_dead_end_that_a_hidden_precondition_makes_is_underrated():
    task = relrl.loads("""(define (domain door) (:predicates (open) (out))
        (:action leave :precondition (open) :effect (and (out) (decrease (reward) 9))))
      (define (problem shut) (:domain door) (:goal (out)))""")
    assert relrl.audit(task, "ao", ["open"]).counterexample[1:] == (-9, 0, ())
