import clingo
import pytest

import relrl
from relrl.reasoning import queries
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
        ('%* %* *% " *% #include "other.lp". % "\nanswer(1).', "not allowed", 1, 15),
        ('answer("é", T) :- rode(T).', "unknown predicate", 1, 19),
        ("answer(T) :- drive(_, T).", r"as in applicable\(drive", 1, 14),
        ("answer(T) :- town(T), -at(T).", "write: not at", 1, 23),
        ("answer(T) :- on-road(T, _), at(T).", "takes _ for -", 1, 27),
        ("answer(0.5).", "no decimals", 1, 9),
        ("answer(2147483648).", "32-bit", 1, 8),
        ("answer(T) :-\n road(T, budee).", "unknown object 'budee'. Did you mean 'bude'", 2, 10),
        ("answer(T) :- applicable(driv(_, T)).", "unknown action 'driv'. Did you mean 'drive'", 1, 25),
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


def test_a_program_may_bring_its_own_constants_and_comments(courier):
    program = """% #include "facts.lp".
        %* é %* é *% é % *%
        é *% #const home = ayr. road(cork, sea). answer(T; -x; -2147483648) :- road(T, sea), at(home)."""
    assert relrl.query(courier, program) == [(-(2**31),), ("-x",), ("Cork",)]


def test_reals_are_not_taken_for_integers_in_silence():
    task = rddl(declare("state-fluent", "real", "0.5", "fuel(thing)"), "fuel'(?x) = 0;")
    with pytest.raises(relrl.InputError, match="F is a real"):
        relrl.query(task, "answer(X) :- fuel(X, F), F > 1.")
    with pytest.warns(UserWarning, match="1:.*left out"):
        relrl.query(task, "answer(S) :- S = #sum { F, X : fuel(X, F) }.")


def test_the_text_of_an_applicable_action_is_an_action():
    pvariables = declare("action-fluent", "bool", "true", "lit(thing)")
    task = rddl(flags("x") + pvariables + declare("action-fluent", "shade", "@mid", "tint"), "x' = x;")
    found = {task.action(text) for (text,) in relrl.query(task, "answer(A) :- applicable(A).")}
    assert found == set(task.applicable(task.initial_state))


def test_strings_tuples_and_signs_come_back_whole(courier):
    program = r'answer("a,(\"b\\\n", (1,), (), (-2, (ayr, "")), -f(bude, 3), #sup). -answer(1). #show other(1).'
    assert relrl.query(courier, program) == [('a,("b\\\n', (1,), (), (-2, ("Ayr", "")), "-f(Bude, 3)", "#sup")]


@pytest.mark.parametrize(
    ("program", "expected", "runs"),
    [
        ("answer(T, 1) :- at(F), road(F, T), not flooded(T). answer :- at(bude).", [[("Bude", 1)], [()]], 1),
        ("answer(T) :- applicable(drive(_, T)).", [[("Bude",)], [("Cork",)]], 4),
        ("{ answer(T) : at(T) }.", [[("Ayr",)], [("Bude",)]], 4),
        ("#show answer(T) : at(T).", [[("Ayr",)], [("Bude",)]], 4),
        ("answer(0). answer(N + 1) :- answer(N), at(ayr), at(bude).", [[(0,)], [(0,)]], 4),
    ],
)
def test_a_repeated_query_is_compiled_where_it_can_be_and_answers_the_same(program, expected, runs, monkeypatch):
    task, asked, answers, compiled = relrl.loads(COURIER), [], queries.answers, queries.compiled
    monkeypatch.setattr(queries, "_OFTEN", 1)
    monkeypatch.setattr(queries, "_LONG", 0)
    monkeypatch.setattr(queries, "answers", lambda *given: asked.append(1) or answers(*given))
    monkeypatch.setattr(queries, "compiled", lambda task, source, _: compiled(task, source, 0.3))
    states = [task.initial_state, task.initial_state.replace({"at(Ayr)": False, "at(Bude)": True})]
    assert [relrl.query(task, program, state) for state in states * 2] == expected * 2
    assert len(asked) == runs


def test_facts_can_be_narrowed_to_some_predicates(courier):
    lines = [line for line in courier.facts_of({"at", "flooded"}, None).split("\n") if line[:1].isalpha()]
    assert lines == ["flooded(cork).", "at(ayr)."]


def test_exported_facts_run_under_plain_clingo(courier):
    control = clingo.Control()
    control.add(courier.to_facts() + "far(T) :- at(F), road(F, M), road(M, T), applicable(drive(F, M)).")
    control.ground()
    assert [str(atom.symbol) for atom in control.symbolic_atoms.by_signature("far", 1)] == ["far(cork)"]
