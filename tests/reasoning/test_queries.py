import clingo
import pytest

import relrl
from tests.inputs import COURIER, buttons, declare, flags, rddl


@pytest.fixture(scope="module")
def courier():
    return relrl.loads(COURIER)


def test_answers_come_back_sorted_in_the_files_spelling(courier):
    program = "reach(T) :- at(T). reach(T) :- reach(F), road(F, T). answer(T) :- reach(T), not at(T)."
    assert relrl.query(courier, program) == [("Bude",), ("Cork",)]


def test_a_query_reads_the_state_and_the_actions_that_it_is_given(courier):
    state = courier.initial_state.replace({"at(Ayr)": False, "at(Bude)": True})
    assert relrl.query(courier, "answer(A, T) :- applicable(A), A = drive(_, T).", state) == [
        ("Drive(Bude, Cork)", "Cork")
    ]


def test_a_predicate_that_is_false_everywhere_is_no_error(courier):
    assert relrl.query(courier, "answer :- muddy.") == []
    assert relrl.query(courier, "answer :- parcel.") == [()]


def test_several_answer_sets_are_joined_or_intersected(courier):
    program = "1 { pick(T) : town(T) } 2. :- not pick(ayr). answer(T) :- pick(T). #show pick/1."
    assert len(relrl.query(courier, program)) == 4
    assert relrl.query(courier, program, cautious=True) == [("Ayr",)]
    assert relrl.query(courier, program + "#maximize { 1 : pick(cork) }.") == [("Ayr",), ("Cork",)]


@pytest.mark.parametrize(
    ("program", "message", "line", "column"),
    [
        ("% where\nanswer(T) :- rode(T, _).", "unknown predicate 'rode'. Did you mean 'road'", 2, 14),
        ("answer(T) :- town(T), not floded(T).", "Did you mean 'flooded'", 1, 27),
        ("answer(T) :- road(T).", "'road' takes 2 arguments", 1, 14),
        ("answer(T) :- town(T).\r\nanswer(T) :- town(T) road.", "syntax error", 2, 22),
        ("answer(T) :- not at(T).", "unsafe variable 'T'", 1, 1),
        ("answer(T) :- at(T), T = é.", "not allowed", 1, 25),
        ("#script (python)\nprint(1)\n#end.", "not allowed", 1, 1),
        ("anser(T) :- at(T).", "never derives 'answer'", 1, 1),
    ],
)
def test_a_fault_points_into_the_query(courier, program, message, line, column):
    with pytest.raises(relrl.InputError, match=message) as caught:
        relrl.query(courier, program)
    assert (caught.value.line, caught.value.column) == (line, column)


@pytest.mark.parametrize(("limit", "value"), [("RELRL_MAX_ASP_SECONDS", "1"), ("RELRL_MAX_ASP_MEGABYTES", "100")])
def test_a_runaway_grounding_is_stopped_and_the_next_query_works(courier, monkeypatch, limit, value):
    monkeypatch.setenv(limit, value)
    with pytest.raises(relrl.LimitError, match=limit):
        relrl.query(courier, "n(0). n(X + 1) :- n(X). answer(X) :- n(X).")
    assert relrl.query(courier, "answer(T) :- at(T).") == [("Ayr",)]


def test_names_that_asp_would_merge_or_reject_stay_apart():
    pvariables = flags("on-top(thing)", "on_top(thing)", "thing(thing)", "not") + buttons("wait")
    cpfs = "on-top'(?x) = true; on_top'(?x) = true; thing'(?x) = true; not' = true;"
    task = rddl(pvariables, cpfs, objects="Box, box, x-1", start="on-top(Box); on_top(box); thing(x-1); not;")
    assert relrl.query(task, "answer(X, Y) :- p'on'top(X), p'on_top(Y), p'not.") == [("Box", "box")]
    assert relrl.query(task, 'answer(X) :- t\'thing(X), not thing(X), X != "box".') == [("Box",)]


def test_numbers_and_enums_are_last_arguments_and_reals_compare_in_order():
    pvariables = declare("non-fluent", "real", "0.5", "COST(thing)") + declare("state-fluent", "shade", "@mid", "s")
    task = rddl(
        pvariables + declare("non-fluent", "int", "5000000000", "BIG"), "s' = s;", facts="COST(a) = -1.25; COST(b) = 2;"
    )
    assert relrl.query(task, "answer(X, C) :- cost(X, C), C < real(1, 0).") == [("a", -1.25), ("c", 0.5)]
    assert relrl.query(task, "answer(S, B) :- s(S), S = mid, big(B).") == [("@mid", 5_000_000_000)]


def test_exported_facts_run_under_plain_clingo(courier):
    control = clingo.Control()
    control.add(courier.to_facts() + "far(T) :- at(F), road(F, M), road(M, T), applicable(drive(F, M)).")
    control.ground()
    assert [str(atom.symbol) for atom in control.symbolic_atoms.by_signature("far", 1)] == ["far(cork)"]
