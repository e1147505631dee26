import math

import pytest

from relrl.model.declarations import Kind
from relrl.parsing import read
from tests.parsing.texts import NURSERY, model, parse, prefix, rddl


def parsed(expression, **holes):
    return prefix(model(rddl(expression, **holes)).reward.expression)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x + y * 2", "(+ x (* y 2))"),
        ("x - y - 1 + 2", "(+ x (neg y) (neg 1) 2)"),
        ("x / y / 2", "(/ (/ x y) 2)"),
        ("x * y / 2 * 3 * 4", "(* (/ (* x y) 2) 3 4)"),
        ("-x * +y", "(* (neg x) y)"),
        ("[x + 1] * (y)", "(* (+ x 1) y)"),
        ("x + 1 < y ^ p", "(and (< (+ x 1) y) p)"),
        ("x < y == p", "(== (< x y) p)"),
        ("~p == 1", "(== (not p) 1)"),
        ("p | q ^ r & p | q", "(or p (and q r p) q)"),
        ("p => q => r", "(or (not (or (not p) q)) r)"),
        ("p | q => r <=> p", "(== (or (not (or p q)) r) p)"),
        ("2 * if (p) then 1 else 3 + 4", "(* 2 (if p 1 (+ 3 4)))"),
        ("if p then if q then 1 else 2 else 3", "(if p (if q 1 2) 3)"),
        ("sum_{?b : box} [1] + 1", "(+[?b] (+ 1 1))"),
        ("[sum_{?b : box} 1] + 1", "(+ (+[?b] 1) 1)"),
        ("~exists_{?b : box} [p] ^ q", "(not (or[?b] (and p q)))"),
        ("x / prod_{?b : box} [y] / 2 - 1", "(/ x (*[?b] (+ (/ y 2) (neg 1))))"),
        ("x -1", "(+ x (neg 1))"),
        ("x-(1)", "(+ x (neg 1))"),
    ],
)
def test_operators_bind_by_precedence_and_bodies_run_to_the_right(text, expected):
    assert parsed(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x ~= y", "(!= x y)"),
        ("fmod[x, 2]", "(mod x 2)"),
        ("log[x, 2]", "(/ (ln x) (ln 2))"),
        ("avg_{?b : box, ?g : gear} W(?b)", "(/ (+[?b ?g] (W ?b)) 6.0)"),
        ("KronDelta(p) + DiracDelta(.5)", "(+ p 0.5)"),
        ("W($a) + W(b) + W(@a) + (g == low)", "(+ (W a) (W b) (W a) (== g @low))"),
        ("W(argmax_{?b : box} W(?b))", "(W (argmax[?b] (W ?b)))"),
        ("W(UnnormDiscrete_{?b : box} [W(?b)] / 2)", "(W (pick[a b] (/ (W a) 2) (/ (W b) 2)))"),
        ("g == Discrete(gear, @top : otherwise, @low : x)", "(== g (pick[@top @low] (max 0 (+ 1 (neg x))) x))"),
        ("switch (g) { case @top : 1, default : 2 }", "(switch g 2 2 1)"),
        ("switch (g) { otherwise : 2, case @low : 1 }", "(switch g 1 2 2)"),
        ("sum_{?b : box} W(?b) * sum_{?b : box} W(?b)", "(+[?b] (* (W ?b) (+[?b'] (W ?b'))))"),
        ("sum_{?b : box, ?c : box} inverse[row=?c, col=?b][W(?b)] * 2", "(+[?b ?c] (* (inverse[?c ?b] (W ?b)) 2))"),
        ("det_{?b : box, ?c : box} [W(?b)] + 1", "(det[?b ?c] (+ (W ?b) 1))"),
        ("on' + 1e2", "(+ on' 100.0)"),
    ],
)
def test_shorthands_reduce_to_the_forms_of_the_model(text, expected):
    assert parsed(text) == expected


@pytest.mark.parametrize("name", ["gamma", "level", "reward", "row", "tick-1", "iffy", "elsewhere", "Normal", "sum"])
def test_a_fluent_may_be_named_like_a_keyword_or_a_function(name):
    declaration = f"{name} : {{ non-fluent, real, default = 0 }};"
    assert parsed(f"if p then {name} else abs[{name}]", fluents=declaration) == f"(if p {name} (abs {name}))"


def test_an_enum_value_may_belong_to_two_types():
    holes = {"types": "tide : {@low, @high};", "fluents": "T(tide) : { non-fluent, bool, default = false };"}
    assert parsed("T(@low) ^ g == @low", **holes) == "(and (T @low) (== g @low))"


def test_a_power_of_integers_is_rounded_for_an_integer_fluent():
    task = model(rddl(fluents="k : { interm-fluent, int };", cpfs="k = pow[2, n] + 1;"))
    assert prefix(task.cpfs["k"].expression) == "(round (+ (pow 2 n) 1))"


def test_facts_and_defaults_have_the_python_type_of_their_range():
    task = model(rddl(instance="non-fluents { x = -2; n = 3.0; ~p; q = false; g = @top; y = pos-inf; W(a) = true; };"))
    values = [task.value(name, ()) for name in "xnpqgyr"] + [task.value("W", ("a",)), task.value("W", ("b",))]
    assert list(map(repr, values)) == list(map(repr, [-2.0, 3, False, False, "@top", math.inf, True, 1.0, 1.0]))


def test_the_last_value_of_a_repeated_atom_holds():
    assert model(rddl(instance="init-state { on; on; ~on; };")).value("on", ()) is False


def test_absent_settings_are_unlimited_and_undiscounted():
    task = model(rddl())
    assert (task.concurrency, task.horizon, task.discount, task.schemas) == (None, None, 1.0, None)


def test_a_horizon_may_be_a_termination_condition():
    task = model(rddl(instance="horizon = terminate-when (on);"))
    assert (task.horizon, [formula.text for formula in task.terminations]) == (None, ["on"])


def test_cpfs_follow_those_whose_values_they_read():
    fluents = "late : { interm-fluent, bool, level = 1 }; early : { derived-fluent, bool, level = 2 };"
    task = model(rddl(fluents=fluents, cpfs="late = early; early = on';"))
    assert list(task.cpfs) == ["on", "early", "late"]
    assert task.fluents["early"].kind is Kind.INTERMEDIATE


def test_a_constraint_is_a_precondition_only_if_it_depends_on_the_action():
    sections = "state-action-constraints { ~(busy ^ on); x > // why; not\n   0; push | p; };"
    task = model(rddl(fluents="busy : { interm-fluent, bool };", cpfs="busy = push;", sections=sections))
    assert [formula.text for formula in task.preconditions] == ["~(busy ^ on)", "push | p"]
    assert [formula.text for formula in task.invariants] == ["x > 0"]


def test_a_type_holds_the_objects_of_its_subtypes():
    task = parse([read(NURSERY)])
    assert task.types["plant"] == ("ivy", "bracken", "maidenhair")
    assert task.types["fern"] == ("bracken", "maidenhair")
    assert task.enums == {"weather"}


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (
            "Dirichlet[?b](W(_))",
            {"v-draw1": "(Gamma (W ?b) 1)", "v": "(/ (v-draw1 ?b) (+[?-column] (v-draw1 ?-column)))"},
        ),
        (
            "MultivariateNormal[?b](W(_), C(_, _))",
            {
                "v-draw1": "(Normal 0 1)",
                "v": "(+ (W ?b) (+[?-column] (* (cholesky[?b ?-column] (C ?b ?-column)) (v-draw1 ?-column))))",
            },
        ),
        (
            "Multinomial[?b](n, W(_))",
            {
                "v-draw1": "(Binomial (+ n) (if (== (W a) 0) 0.0 (/ (W a) (+ (W a) (W b)))))",
                "v-draw2": "(Binomial (+ n (neg v-draw1)) (if (== (W b) 0) 0.0 (/ (W b) (+ (W b)))))",
                "v": "(switch ?b v-draw1 v-draw2)",
            },
        ),
    ],
)
def test_a_multivariate_draw_becomes_single_draws_in_generated_fluents(draw, expected):
    fluents = "v(box) : { interm-fluent, real }; C(box, box) : { non-fluent, real, default = 0 };"
    task = model(rddl(fluents=fluents, cpfs=f"v(?b) = {draw};"))
    cpfs = [(name, prefix(cpf.expression)) for name, cpf in task.cpfs.items() if name != "on"]
    assert cpfs == list(expected.items())
    assert all(task.fluents[name].kind is Kind.INTERMEDIATE for name in expected)


def test_the_entries_of_a_student_vector_share_one_spread():
    task = parse([read(NURSERY)])
    assert task.fluents["drift-draw2"].types == ()
    assert prefix(task.cpfs["drift"].expression).endswith("(sqrt (/ 4 drift-draw2))))")


def test_a_mismatched_domain_name_only_warns():
    with pytest.warns(UserWarning, match="task:20:23: .*'other'"):
        model(rddl().replace("domain = d", "domain = other"))


def test_a_lone_non_fluents_block_is_used_even_if_the_instance_omits_its_name():
    with pytest.warns(UserWarning, match="non-fluents = given"):
        assert model(rddl() + "non-fluents given { non-fluents { n = 7; }; }").value("n", ()) == 7
