import json

import pytest

from relrl.errors import InputError
from relrl.parsing import read
from tests.parsing.texts import CASES, fault, marked, parse, ppddl, rddl

EXPECTED = json.loads((CASES / "expected.json").read_text())
K = "k : { interm-fluent, int };"
V = "v(box) : { interm-fluent, real };"

RDDL_FAULTS = [
    (rddl("1 +"), ";", "expected an expression, but found ';'"),
    (rddl("(1 + 2"), ";", "expected ')' or an operator"),
    (rddl("!true"), "!", "expected an expression"),
    (rddl("1 \0"), "\0", "U+0000"),
    (rddl("if (p) than 1 else 2"), "than", "Did you mean 'then'?"),
    (rddl(sections="state-invariant { p; };"), "state-invariant", "Did you mean 'state-invariants'?"),
    (rddl().rstrip("}\n"), ";", "found the end of the file"),
    (rddl("puhs"), "puhs", "Did you mean 'push'?"),
    (rddl("Bernouli(x)"), "Bernouli", "Did you mean 'Bernoulli'?"),
    (rddl("n-1"), "n-1", "write 'n - 1'"),
    (rddl("x-0.5"), ".", "'x-0' is one name"),
    (rddl("sqr[x]"), "sqr", "Did you mean 'sqrt'?"),
    (rddl("exist_{?b : box} p"), "exist", "Did you mean 'exists'?"),
    (rddl("sum_{?b : boxes} 1"), "boxes", "Did you mean 'box'?"),
    (rddl("g == @lo"), "@lo", "Did you mean '@low'?"),
    (rddl("abs(x)"), "abs", "square brackets"),
    (rddl("Normal[0, 1]"), "Normal", "round brackets"),
    (rddl("W(?b)"), "?b", "unknown variable"),
    (rddl("W(c)"), "c", "no object 'c' of type 'box'"),
    (rddl("W(a, b)"), "W", "takes 1 argument, not 2"),
    (rddl("max[1]"), "max", "takes 2 arguments, not 1"),
    (rddl("W(g)"), "g", "expected an object of type 'box'"),
    (rddl("sum_{?g : gear} W(?g)"), "?g", "is an object of type 'gear'"),
    (rddl("sum_{?b : box, ?b : box} 1"), "?b", "declared twice"),
    (rddl("p ^ n"), "n", "expected a truth value"),
    (rddl("g + 1"), "g", "expected a number"),
    (rddl("g == a"), "a", "cannot compare"),
    (rddl("if p then 1 else @low"), "@low", "as in the branch before"),
    (rddl("x'"), "x'", "only a state-fluent"),
    (rddl("1e999"), "1e999", "too large"),
    (rddl("switch (g) { case @low : 1 }"), "g", "no case for @mid and @top"),
    (rddl("switch (g) { case @low : 1, case @low : 2 }"), "case @low : 2", "already a case"),
    (rddl("max_{?t : toy} 1", types="toy : object;"), "max", "the instance has none"),
    (rddl("det_{?b : box, ?g : gear} 1"), "det", "2 by 3"),
    (rddl("Bernoulli(1.3)"), "Bernoulli", "between 0 and 1"),
    (rddl("Bernoulli(1 - 3 / 2)"), "Bernoulli", "between 0 and 1"),
    (rddl("Normal(x, -1)"), "Normal", "variance"),
    (rddl("g == Discrete(gear, @low : .5, @top : .4)"), "Discrete", "sum to 0.9"),
    (rddl("g == Discrete(gear, @low : .7, @mid : .7, @top : otherwise)"), "Discrete", "sum to 1.4"),
    (rddl("g == Discrete(gear, @low : -1, @top : x)"), "Discrete", "negative"),
    (rddl("W(_)"), "_", "multivariate"),
    (rddl(fluents=V, cpfs="v(?b) = 2 * Dirichlet[?b](W(_));"), "Dirichlet", "whole right-hand side"),
    (rddl(fluents=V, cpfs="v(?b) = Dirichlet[?b](W(?b));"), "W(?b)", "needs 1 '_'"),
    (rddl(fluents=K), "k", "has no cpf"),
    (rddl(fluents=K, cpfs="k = n / 2;"), "n / 2", "round["),
    (rddl(fluents=K, cpfs="k = k + 1;"), "k", "k -> k"),
    (rddl(fluents=K, cpfs="k' = 1;"), "k", "leave out the prime"),
    (rddl(fluents=V, cpfs="v(a) = 1;"), "a", "expected a variable"),
    (rddl(cpfs="on' = p;"), "on", "already has a cpf"),
    (rddl(cpfs="x = 1;"), "x", "cannot have a cpf"),
    (rddl("k", fluents="k : { observ-fluent, int };", cpfs="k = 1;"), "k", "an observation"),
    (rddl(sections="state-invariants { ~push; };"), "push", "an action"),
    (rddl(sections="termination { on'; };"), "on'", "the next state"),
    (rddl(fluents=K, cpfs="k = Poisson(1);", sections="action-preconditions { k > 0; };"), "k", "a random draw"),
    (rddl(sections="reward = 1;"), "reward = 1;", "already given on line 17"),
    (rddl(fluents="k : { state-fluent, int };"), "k", "needs a default"),
    (rddl(fluents="k : { non-fluent, int, default = 0.5 };"), "0.5", "expected an integer"),
    (rddl(fluents="k : { nonfluent, int, default = 0 };"), "nonfluent", "Did you mean 'non-fluent'?"),
    (rddl(fluents="x : { interm-fluent, int };"), "x", "declared twice"),
    (rddl(types="toy : toy;"), "toy", "its own subtype"),
    (rddl(instance="objects { gear : {high}; };"), "gear", "the domain fixes"),
    (rddl(instance="objects { box : {a}; };"), "a", "declared twice"),
    (rddl(instance="non-fluents { W(z) = 1; };"), "z", "no object 'z'"),
    (rddl(instance="non-fluents { x; };"), "x", "needs a value"),
    (rddl(instance="init-state { p; };"), "p", "declared non-fluent"),
    (rddl(instance="non-fluents = nf;"), "nf", "no non-fluents block named 'nf'"),
    (rddl(instance="horizon = -1;"), "-1", "whole number"),
    (rddl(instance="discount = 1.5;"), "1.5", "between 0 and 1"),
]

PPDDL_FAULTS = [
    (ppddl("(probabilstic 0.5 (p))"), "0.5", "Did you mean 'probabilistic'?"),
    (ppddl("(oneof (p) (q))"), "(", "after 'oneof'"),
    (ppddl(problem="(:goals (p))"), ":goals", "Did you mean ':goal'?"),
    (ppddl().rstrip(")\n"), ")", "found the end of the file"),
    (ppddl("(opne ?b)"), "opne", "Did you mean 'open'?"),
    (ppddl("(open)"), "open", "takes 1 argument, not 0"),
    (ppddl("(open ?c)"), "?c", "unknown variable"),
    (ppddl("(open l)"), "l", "expected an object of type 'box'"),
    (ppddl("(forall (?l - lid) (open ?l))"), "?l", "expected an object of type 'box'"),
    (ppddl("(forall (?x - bax) (p))"), "bax", "Did you mean 'box'?"),
    (ppddl("(f)"), "(f)", "expected a predicate"),
    (ppddl("(increase (p) 1)"), "(p)", "expected a function"),
    (ppddl("(assign (reward) 1)"), "reward", "not part of the state"),
    (ppddl("(probabilistic 1.5 (p))"), "1.5", "between 0 and 1"),
    (ppddl("(probabilistic -.5 (p))"), "-.5", "between 0 and 1"),
    (ppddl("(probabilistic 1/0 (p))"), "1/0", "divides by zero"),
    (ppddl("(probabilistic .6 (p) 1/2 (q))"), ".6", "sum to 1.1"),
    (ppddl(precondition="(f)"), "(f)", "expected a truth value"),
    (ppddl(precondition="(= ?b 1)"), "1", "cannot compare"),
    (ppddl(sections="(:action ACT)"), "act", "declared twice"),
    (ppddl(sections="(:predicates (F))"), "f", "declared twice"),
    (ppddl(sections="(:types toy - toy2 toy2 - toy)"), "toy", "its own subtype"),
    (ppddl(problem="(:init (open c))"), "c", "unknown object"),
    (ppddl(problem="(:goal-reward (f))"), "(f)", "constant"),
    (ppddl(problem="(:metric minimize (total-time))"), "(total-time)", "not supported"),
]


@pytest.mark.parametrize(("text", "place", "words"), RDDL_FAULTS + PPDDL_FAULTS, ids=lambda x: x if len(x) < 50 else "")
def test_a_fault_is_marked_and_explained_once(text, place, words):
    error = fault(text)
    assert words in error.message
    assert marked(error).lower() == place.lower()
    assert not error.others


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error_line" in EXPECTED[name]])
def test_a_faulty_case_gives_its_line_and_word(name):
    with pytest.raises(InputError) as caught:
        parse([read(CASES / name)])
    assert (caught.value.path, caught.value.line) == (str(CASES / name), EXPECTED[name]["error_line"])
    assert EXPECTED[name]["error_mentions"] in caught.value.message


@pytest.mark.parametrize(
    ("text", "places"),
    [
        (rddl("xx + Bernoulli(1 + yy) * W(c)", instance="init-state { of; };"), ["xx", "yy", "c", "of"]),
        (ppddl("(and (pp) (open ?c))", precondition="(qq)", problem="(:goal (open c))"), ["qq", "pp", "?c", "c"]),
    ],
    ids=["rddl", "ppddl"],
)
def test_several_faults_come_together_in_file_order(text, places):
    error = fault(text)
    assert [marked(each) for each in (error, *error.others)] == places


def test_a_flood_of_faults_is_cut_off():
    assert len(fault(rddl(" + ".join(f"missing{i}" for i in range(500)))).others) == 19
