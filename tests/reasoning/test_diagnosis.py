import pytest

import relrl
from relrl.bundled import TASKS
from tests.inputs import COURIER, buttons, declare, flags, rddl


def found(task):
    return {(finding.kind, finding.subject) for finding in relrl.check(task).warnings}


@pytest.mark.parametrize("name", TASKS)
def test_the_bundled_tasks_have_no_mistakes(name):
    assert found(relrl.load(name)) == set()


def test_contexts_are_inferred():
    assert relrl.check(relrl.loads(COURIER)).contexts == ["location (at)"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("(road Bude Cork)", "", {("unreachable-goal", "goal"), ("never-changes", "muddy")}),
        ("(and (at Cork) (parcel))", "(and (at Cork) (at Bude))", {("unreachable-goal", "goal")}),
        ("(and (at Cork) (parcel))", "(at Ayr)", {("ends-at-once", "round")}),
        ("(parcel) (muddy))", "(parcel) (muddy) (sunny))", {("unused", "sunny")}),
        (
            "(:action",
            "(:action Wash :parameters () :precondition (and (muddy) (at Deal)) :effect (not (muddy))) (:action",
            {("never-applicable", "Wash")},
        ),
    ],
)
def test_mistakes_in_ppddl(old, new, expected):
    assert found(relrl.loads(COURIER.replace(old, new))) == expected


def test_an_action_that_only_a_search_can_rule_out():
    task = rddl(
        flags("on", "off") + buttons("flip", "both"),
        "on' = flip; off' = ~flip;",
        "both",
        "action-preconditions { both => on ^ off; };",
    )
    assert found(task) == {("never-applicable", "both")}


def test_mistakes_in_rddl_with_too_many_states_to_search():
    task = rddl(
        declare("state-fluent", "real", "0", "level", "stuck")
        + declare("non-fluent", "bool", "false", "OPEN")
        + flags("done")
        + buttons("fill", "drain", "wave"),
        "level' = level + fill - drain; stuck' = stuck; done' = OPEN;",
        "level",
        "action-preconditions { drain => OPEN; }; termination { done; };",
    )
    assert found(task) == {
        ("never-applicable", "drain"),
        ("never-changes", "stuck"),
        ("never-changes", "done"),
        ("no-effect", "wave"),
        ("unreachable-goal", "termination"),
    }


def test_a_fault_in_random_play_is_an_error():
    task = rddl(declare("state-fluent", "int", "0", "n") + flags("x"), "n' = n + 1; x' = Bernoulli(n / 2);", "x")
    with pytest.raises(relrl.InputError, match="probability"):
        relrl.check(task)
