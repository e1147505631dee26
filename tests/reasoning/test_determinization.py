import pickle
import random

import pytest
from pyperplan import planner, search

import relrl
from relrl.reasoning.knowledge import knowledge_model
from tests.inputs import COURIER, archived, buttons, declare, flags, rddl
from tests.random_domains import random_ppddl, random_rddl


def results(task, state):
    return {(x.state, round(x.reward, 7)) for action in task.applicable(state) for x in task.successors(state, action)}


def described(task):
    return sorted(str(state) for state, _ in results(task, task.initial_state))


@pytest.mark.parametrize("seed", range(200, 215))
@pytest.mark.parametrize("write", [random_rddl, random_ppddl])
def test_all_outcomes_reaches_exactly_what_the_task_can(write, seed):
    task, generator = relrl.loads(write(seed)), random.Random(seed)
    every, likeliest, state = relrl.determinize(task, "ao"), relrl.determinize(task, "fsa"), task.initial_state
    for _ in range(2):
        possible = results(task, state)
        assert results(every, state) == possible
        assert results(likeliest, state) <= possible
        assert {len(x.successors(state, action)) for x in (every, likeliest) for action in x.applicable(state)} <= {1}
        state = generator.choice(sorted((x for x, _ in possible), key=str) or [state])


def test_free_space_takes_the_likeliest_outcome_with_nothing_hidden_in_the_way():
    task = relrl.loads(COURIER.replace("(flooded Cork)", "(flooded Bude)"))
    assert described(relrl.determinize(task, "fsa")) == ["{at(Bude), parcel, muddy}"]
    assert described(relrl.determinize(task, "fsa", hidden=["flooded"])) == ["{at(Bude), parcel}"]


def test_a_hidden_atom_goes_either_way_but_only_one_way_in_a_step():
    text = COURIER.replace(
        "(when (flooded ?to) (muddy))", "(when (flooded ?to) (muddy)) (when (not (flooded ?to)) (not (parcel)))"
    )
    task = relrl.loads(text.replace("0.7 (and (at ?to) (not (at ?from))) 0.2 (not (parcel))", "1 (at ?to)"))
    expected = ["{at(Ayr), at(Bude), parcel, muddy}", "{at(Ayr), at(Bude)}"]
    assert described(relrl.determinize(task, "ao", hidden=["Flooded"])) == expected
    assert described(relrl.Task(knowledge_model(task.model, "ao", ["flooded"]))) == expected


def test_a_hidden_precondition_may_hold_anywhere():
    task = relrl.determinize(relrl.loads(COURIER), "ao", hidden=["road"])
    assert {action.arguments[1] for action in task.applicable(task.initial_state)} == {"Ayr", "Bude", "Cork", "Deal"}


def test_a_hidden_rddl_predicate_goes_either_way():
    pvariables = flags("through") + buttons("walk") + declare("non-fluent", "bool", "true", "WALL")
    task = rddl(pvariables, "through' = walk ^ ~WALL;")
    assert described(task) == ["{}"]
    assert described(relrl.determinize(task, "ao", hidden=["WALL"])) == ["{through}", "{}"]


def test_independent_choices_stay_factored():
    task = relrl.determinize(archived("competitions/IPPC2011/SysAdmin/MDP/instance10"), "ao")
    actions = task.applicable(task.initial_state)
    assert len(actions) == 2**50 + 50 * 2**49
    assert len(task.successors(task.initial_state, actions[-1])) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("all",), "Choose 'ao' or 'fsa'"),
        (("ao", ["floded"]), "Did you mean 'flooded'"),
        (("ao", [3]), "cannot hide '3'"),
        (("ao", ["at"]), "only a static"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.determinize(relrl.loads(COURIER), *arguments)


def test_an_outside_planner_solves_the_export_and_its_plan_reaches_our_goal(tmp_path):
    task = relrl.determinize(relrl.loads(*relrl.bundled.maze(size=4)), "fsa", hidden=["wall"])
    files = task.to_pddl()
    (tmp_path / "domain.pddl").write_text(files.domain)
    (tmp_path / "problem.pddl").write_text(files.problem)
    plan = planner.search_plan(tmp_path / "domain.pddl", tmp_path / "problem.pddl", search.breadth_first_search, None)
    state = task.initial_state
    for step in plan:
        state = task.successors(state, step.name)[0].state
    assert (len(plan), task.is_goal(state)) == (6, True)


@pytest.mark.parametrize("seed", range(6))
def test_the_export_reads_back_as_the_same_task(seed):
    task = relrl.determinize(relrl.loads(random_ppddl(seed)), "ao")
    copy = relrl.loads(task.to_pddl())
    assert set(described(copy)) == set(described(task))


CROSSED = """(define (domain d) (:types s t) (:predicates (p ?x) (is-t) (seen ?x - t)) (:functions (f ?x))
  (:action one :parameters (?x - t) :effect (when (p ?x) (forall (?x - (either s t)) (not (p ?x)))))
  (:action two :parameters (?x - s) :precondition (forall (?y - t) (p ?y)) :effect (is-t))
  (:action three :precondition (exists (?y - t) (and (not (p ?y)) (< (f ?y) 1))) :effect (is-t)))
(define (problem x) (:domain d) (:objects a b - s b c - t d) (:init (p b) (p c) (p d)) (:goal (is-t)))"""


def test_the_export_keeps_types_that_overlap_and_variables_that_shadow():
    task = relrl.loads(CROSSED)
    text = pickle.loads(pickle.dumps(task.to_pddl()))
    copy = relrl.loads(text.domain, text.problem)
    assert sorted(map(str, copy.applicable(copy.initial_state))) == ["one(b)", "one(c)", "two(a)", "two(b)"]
    assert described(copy) == described(task)
    assert "(either" not in text
    assert "(= (f a) 0)" in text


def test_a_task_without_a_goal_is_not_exported():
    with pytest.raises(relrl.InputError, match="no goal"):
        relrl.loads(CROSSED.replace("(:goal (is-t))", "")).to_pddl()


def test_a_probabilistic_task_is_not_exported():
    with pytest.raises(relrl.InputError, match="determinize"):
        relrl.loads(COURIER).to_pddl()


@pytest.mark.parametrize(("method", "counts"), [("ao", [0, 1, 2, 3]), ("fsa", [1])])
def test_a_binomial_gives_any_count_or_its_mode(method, counts):
    task = relrl.determinize(rddl(declare("state-fluent", "int", "0", "n"), "n' = Binomial(3, 0.4);"), method)
    outcomes = [task.successors(task.initial_state, action) for action in task.applicable(task.initial_state)]
    assert sorted(outcome.state["n"] for (outcome,) in outcomes) == counts


def test_draws_nested_too_deep_are_refused():
    task = rddl(flags("on"), f"on' = {'Bernoulli(0.5 * ' * 40}1{')' * 40};")
    for job in (relrl.determinize, relrl.RmaxAgent(None).vmax):
        with pytest.raises(relrl.InputError, match="nest more than 6 deep"):
            job(task)
