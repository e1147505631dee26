"""`asp/substitutions.lp` under plain clingo, on hand-written facts."""

from importlib import resources

import clingo
import pytest

OBJECTS = "free(pos; obj). object(pos, (p1; p2)). object(obj, (o1; o2; o3))."
LOCATION = """
context(here). anchor(here, at(P)) :- object(pos, P). mentions(at(P), pos, P) :- object(pos, P).
"""
GOAL = """
context(goal). anchor(goal, done(o1; o2)). avoids(goal, done(o1; o2)). mentions(done(O), obj, O) :- object(obj, O).
"""


def answers(*facts):
    control = clingo.Control(["0"], logger=lambda _, message: pytest.fail(message))
    control.add("\n".join([resources.files("relrl.asp").joinpath("substitutions.lp").read_text(), *facts]))
    control.ground()
    with control.solve(yield_=True) as models:
        return sorted(" ".join(sorted(str(x.arguments[1]) for x in model.symbols(shown=True))) for model in models)


def test_without_a_context_every_combination_is_an_answer():
    assert answers(OBJECTS) == ["o1 p1", "o1 p2", "o2 p1", "o2 p2", "o3 p1", "o3 p2"]


def test_a_location_binds_its_type_and_leaves_the_others():
    assert answers(OBJECTS, LOCATION, "holds(at(p2)).") == ["at(p2) o1 p2", "at(p2) o2 p2", "at(p2) o3 p2"]


def test_only_unachieved_goals_count():
    assert answers(OBJECTS, LOCATION, GOAL, "holds(at(p1); done(o1)).") == ["at(p1) done(o2) o2 p1"]


def test_a_context_with_no_anchor_that_counts_rules_nothing_out():
    assert answers(OBJECTS, GOAL, "holds(done(o1; o2)).") == answers(OBJECTS)


def test_an_open_state_gives_each_anchor_and_the_case_of_none():
    assert answers("free(pos). object(pos, (p1; p2)). open.", LOCATION) == ["at(p1) p1", "at(p2) p2", "p1", "p2"]


def test_an_anchor_with_two_objects_of_a_type_offers_both():
    facts = "free(block). object(block, (a; b; c)). context(0). anchor(0, on). mentions(on, block, (a; b)). holds(on)."
    assert answers(facts) == ["a on", "b on"]


def test_a_type_without_objects_stays_unbound():
    assert answers("free(pos; ghost). object(pos, p1).") == ["p1"]
