import math
import pickle
import random

import clingo
import numpy as np
import pytest
from typer.testing import CliRunner

import relrl
from relrl.cli import app
from relrl.experiments.venues import venues
from relrl.reasoning.variation import varied
from relrl.simulation.task import Task
from tests.inputs import buttons, declare, flags, rddl_text

YARD = """
domain yard {
    types { spot : object; gear : {@low, @high}; };
    pvariables {
        LINK(spot, spot) : { non-fluent, bool, default = false };
        WORTH(spot) : { non-fluent, int, default = 1 };
        lit(spot) : { state-fluent, bool, default = false };
        open(spot, spot) : { state-fluent, bool, default = false };
        mode(spot) : { state-fluent, gear, default = @low };
        fuel : { state-fluent, int, default = 3 };
        busy : { interm-fluent, bool };
        poke(spot) : { action-fluent, bool, default = false };
    };
    cpfs {
        busy = exists_{?s : spot} [poke(?s)];
        lit'(?s) = poke(?s); open'(?s, ?t) = poke(?s) ^ lit(?t); fuel' = fuel - busy;
        mode'(?s) = if (poke(?s)) then @high else mode(?s);
    };
    reward = sum_{?s : spot} [lit(?s) * WORTH(?s)];
}
non-fluents map {
    domain = yard; objects { spot : {a, b, c, d}; };
    non-fluents { LINK(a, b); LINK(b, c); LINK(c, a); LINK(c, d); WORTH(b) = -2; WORTH(c) = 3; };
}
instance small { domain = yard; non-fluents = map; max-nondef-actions = 1; horizon = 5; discount = 1.0; }
"""
DEPOT = """
(define (domain depot) (:types truck plane - vehicle place)
  (:predicates (at ?v - vehicle ?p - place) (way ?a ?b - place))
  (:action go :parameters (?v - vehicle ?a ?b - place) :precondition (and (at ?v ?a) (way ?a ?b))
    :effect (and (not (at ?v ?a)) (at ?v ?b))))
(define (problem one) (:domain depot) (:objects t1 - truck Home far - place)
  (:init (at t1 Home) (way Home far)) (:goal (at t1 far)))
"""
ROADS = """
reach(L) :- vehicle_at(L).
reach(B) :- reach(A), road(A, B), spare_in(B).
exits(L, N) :- location(L), N = #count { B : road(L, B) }.
steps(L, 0) :- goal_location(L).
steps(A, N + 1) :- steps(B, N), road(A, B).
distance(L, D) :- location(L), D = #min { N : steps(L, N) }.
stocked(N) :- N = #count { L : spare_in(L) }.
label(L, start) :- vehicle_at(L).
"""


def random_program(draw):
    """Predicates p0 to p4 over spots. Each may recur positively, and count or negate only those before it."""

    def atom(level, variable):
        name = draw.choice(["lit", "mode", *(f"p{n}" for n in range(level))])
        return f"mode({variable}, {draw.choice(['low', 'high'])})" if name == "mode" else f"{name}({variable})"

    def literal(level):
        edge, relation = draw.choice(["link(X, Y)", "open(X, Y)", "open(Y, X)"]), draw.choice(["<", "=", "!=", ">="])
        bound = f"{relation} {draw.randint(-1, 3)}"
        return draw.choice(
            [
                draw.choice(["", "not ", "not not "]) + atom(level, "X"),
                f"{edge.replace('Y', 'Z')}, {atom(level + 1, 'Z')}",
                f"{edge.replace('Y', 'Z')}, p{level}(Z)",
                f"#count {{ Y : {edge}, {atom(level, 'Y')} }} {bound}",
                f"#count {{ Y : {edge}, p{level}(Y) }} >= {draw.randint(1, 2)}",
                f"#{draw.choice(['sum', 'min', 'max'])} {{ W, Y : worth(Y, W), {edge}, {atom(level, 'Y')} }} {bound}",
                f"{atom(level, 'Y')} : {edge}",
            ]
        )

    lines = [
        f"p{level}(X) :- spot(X); {'; '.join(literal(level) for _ in range(draw.randint(1, 2)))}."
        for level in range(5)
        for _ in range(draw.randint(2, 3))
    ]
    function = draw.choice(["count", "sum", "min", "max"])
    return "\n".join([*lines, f"n(X, N) :- spot(X), N = #{function} {{ W, Y : open(X, Y), p3(Y), worth(Y, W) }}."])


def random_state(task, draw):
    density = draw.random()
    flags = {atom: draw.random() < density for atom in task.ground.layout.state.booleans}
    return task.initial_state.replace(flags | {f"mode({x})": draw.choice(["@low", "@high"]) for x in "abcd"})


def answer_set(program):
    control = clingo.Control(["0", "--warn=none"])
    control.add(program)
    control.ground()
    with control.solve(yield_=True) as models:
        [only] = [set(map(str, model.symbols(atoms=True))) for model in models]
    return only


@pytest.mark.parametrize("seed", range(25))
def test_the_kernel_derives_what_clingo_does_from_random_programs(seed):
    draw = random.Random(seed)
    rules = random_program(draw)
    plain, task = relrl.loads(YARD), relrl.loads(YARD, rules=rules)
    for _ in range(12):
        state = random_state(task, draw)
        expected = answer_set(plain.to_facts(state, actions=False) + rules)
        assert answer_set(task.to_facts(state, actions=False)) == expected
        assert [state[f"p4({x})"] for x in "abcd"] == [f"p4({x})" in expected for x in "abcd"]


@pytest.fixture(scope="module")
def roads():
    return relrl.load("tireworld-3", rules=ROADS)


def test_states_and_queries_know_the_derived_atoms(roads):
    start = roads.initial_state
    cut = start.replace({"spare-in(la3a1)": False})
    assert (start["reach(la5a1)"], cut["reach(la5a1)"], "reach(la2a1)" in cut) == (True, False, True)
    assert relrl.query(roads, "answer(L) :- reach(L).", cut) == [("la1a1",), ("la2a1",)]
    assert (start["exits(la1a1)"], start["exits(la1a1, 2)"], start["exits(la1a1, 1)"]) == (2, True, False)
    assert (start["distance(la1a1)"], start["distance(la1a5)"], start["stocked"] - cut["stocked"]) == (4, 0, 1)
    assert (start["label(la1a1, start)"], start["label(la1a2, start)"]) == (True, False)
    assert relrl.query(roads, "answer(L) :- label(L, start).") == [("la1a1",)]
    with pytest.raises(relrl.InputError, match="derived by rules"):
        start.replace({"reach(la1a1)": False})
    with pytest.raises(relrl.InputError, match="Did you mean 'reach'"):
        start["reahc(la1a1)"]


def test_a_number_is_the_largest_derived_or_false():
    rules = "w(X, W) :- link(X, Y), worth(Y, W). least(W) :- W = #min { V : lit(X), worth(X, V) }."
    state = relrl.loads(YARD, rules=rules).initial_state
    assert [state["w(a)"], state["w(c)"], state["w(d)"], state["least"]] == [-2, 1, False, math.inf]


def test_types_follow_from_the_text_and_not_from_the_instance():
    rules = """
        parked(V) :- at(V, _).  lorry(V) :- at(V, _), truck(V).  craft(V) :- truck(V).  craft(V) :- plane(V).
        flying(V) :- plane(V).  base(home; elsewhere).  alias(Q) :- base(P), Q = P.  pair((V, P)) :- at(V, P).
        size(N) :- N = #count { V : craft(V) }.  first(P) :- P = #min { Q : place(Q) }.  size(V, 1) :- truck(V).
    """
    model = relrl.loads(DEPOT, rules=rules).model
    assert {name: (*model.fluents[name].types, model.fluents[name].range) for name in model.rules.fluents} == {
        "parked": ("vehicle", "bool"),
        "lorry": ("truck", "bool"),
        "craft": ("vehicle", "bool"),
        "flying": ("plane", "bool"),
        "base": ("place", "bool"),
        "alias": ("place", "bool"),
        "first": ("place", "bool"),
        "size/1": ("int",),
        "size/2": ("truck", "int"),
    }
    assert set(model.rules.fluents) - model.rules.static == {"parked", "lorry"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{ p(X) } :- spot(X).", "no choices"),
        ("p(X) ; q(X) :- spot(X).", "no disjunctions"),
        (":- lit(a).", "no constraints"),
        (":~ lit(X). [1, X]", "no directives"),
        ("#external p(a).", "no directives"),
        ("#program later.", "no directives"),
        ('#include "other.lp".', "not allowed"),
        ("-p(X) :- lit(X).", "classical negation"),
        ("p(X) :- lit(X), not q(X). q(X) :- spot(X), not p(X).", "depend on its negation"),
        ("p :- not p.", "depend on its negation"),
        ("p(X) :- spot(X), #count { Y : p(Y), lit(Y) } != 1.", "depend on its negation"),
        ("lit(X) :- spot(X).", "not derive them"),
        ("link(a, a).", "not derive them"),
        ("answer(X) :- lit(X).", "kept for queries"),
        ("p :- fuel(0).", "cannot read 'fuel'"),
        ("p :- busy.", "cannot read 'busy'"),
        ("p(X) :- applicable(poke(X)).", "cannot read 'applicable'"),
        ("p(X) :- litt(X).", "Did you mean 'lit'"),
        ("p(X) :- not lit(X).", "unsafe variable"),
        ("p(X) :- link(X, e).", "unknown object 'e'"),
        ("p(X) :- lit(X) lit(X).", "syntax error"),
    ],
)
def test_rules_that_cannot_be_compiled_are_refused_with_their_line(rule, message, tmp_path):
    path = tmp_path / "knowledge.lp"
    path.write_text(f"% Fine.\ndark(X) :- spot(X), not lit(X).\n{rule}\nbright :- not dark(a).\n")
    with pytest.raises(relrl.InputError, match=message) as caught:
        relrl.loads(YARD, rules=str(path))
    assert (caught.value.path, caught.value.line) == (str(path), 3)


def test_runaway_grounding_is_stopped(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_ASP_SECONDS", "1")
    with pytest.raises(relrl.LimitError, match="Grounding the rules"):
        relrl.loads(YARD, rules="n(0). n(N + 1) :- n(N).")


def test_a_missing_file_is_not_taken_for_text():
    with pytest.raises(relrl.InputError, match=r"Cannot read 'absent\.lp'"):
        relrl.loads(YARD, rules="absent.lp")


def test_rules_survive_copies_of_the_task(roads):
    for copy in (pickle.loads(pickle.dumps(roads)), relrl.determinize(roads), relrl.determinize(roads, "fsa")):
        assert copy.initial_state["distance(la1a1)"] == 4
    assert pickle.loads(pickle.dumps(roads.initial_state))["reach(la2a1)"]
    for seed in range(3):
        other = Task(varied(roads.model, [roads.model], np.random.default_rng(seed)))
        [(goal,)] = relrl.query(other, "answer(L) :- goal_location(L).")
        assert other.initial_state[f"distance({goal}, 0)"]
    depot = relrl.determinize(relrl.loads(DEPOT, rules="near(B) :- at(_, A), way(A, B)."), hidden=["way"])
    assert not depot.initial_state["near(far)"]
    assert "near" not in relrl.determinize(relrl.loads(DEPOT, rules="near(B) :- at(_, B).")).to_pddl()


def test_commands_and_experiments_take_rules(tmp_path):
    (path := tmp_path / "roads.lp").write_text(ROADS)
    words = ["query", "tireworld-3", "--rules", str(path), "--program", "answer(D) :- distance(la1a1, D)."]
    assert CliRunner().invoke(app, words).output.split() == ["4"]
    [task] = venues({"files": "tireworld-3", "rules": str(path)})(0).tasks
    assert task.initial_state["reach(la5a1)"]


def bound(task, context, state=None):
    return {row["!location"] for row in relrl.substitutions(task, "noop", state, context)}


def test_derived_predicates_serve_as_contexts():
    rules = """
        ahead(B) :- vehicle_at(A), road(A, B).  supplied(L) :- ahead(L), spare_in(L).
        emptied(L) :- road(la1a1, L), not spare_in(L).  context(L) :- goal_location(L).
    """
    task = relrl.load("tireworld-3", rules=rules)
    assert list(map(str, relrl.contexts(task))) == ["rules (!location)"]
    assert bound(task, None) == bound(task, "rules") == {"la1a5"}
    assert bound(task, "location=ahead") == {"la1a2", "la2a1"}
    assert bound(task, "goal=emptied") == {"la2a1"}
    assert bound(task, "context(L) :- ahead(L), not supplied(L).") == {"la1a2"}


def heavy_things(rules=None):
    fluents = declare("non-fluent", "int", "900000000", "MASS(thing)") + flags("held(thing)") + buttons("lift")
    return relrl.loads(rddl_text(fluents, "held'(?x) = held(?x) | lift;", start="held(a);"), rules=rules)


def test_a_sum_that_could_wrap_is_not_assigned_by_the_kernel():
    total = "#sum { M, X : held(X), mass(X, M) }"
    task = heavy_things()
    assert {tuple(relrl.query(task, f"answer(S) :- S = {total}.")) for _ in range(200)} == {((900_000_000,),)}
    with pytest.raises(relrl.InputError, match="32-bit"):
        relrl.query(heavy_things(f"load(S) :- S = {total}."), "answer(S) :- load(S).")


@pytest.mark.parametrize(("bound", "answers"), [(899_999_999, [(1,)]), (900_000_000, []), (2_000_000_000, [])])
def test_a_sum_that_could_wrap_is_compared_rightly(bound, answers):
    task = heavy_things(f"heavy :- #sum {{ M, X : held(X), mass(X, M) }} > {bound}.")
    assert relrl.query(task, "answer(1) :- heavy.") == answers
