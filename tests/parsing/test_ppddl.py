import pytest

from relrl.errors import InputError
from relrl.model.declarations import Kind
from relrl.model.effects import NOTHING, Assign, ForEach, Increase, OneOf, Reward, Together, When
from relrl.model.expressions import FALSE, TRUE, Atom, Constant, Parameter, Variable, apply
from relrl.parsing import read
from tests.parsing.texts import CASES, FERRY, model, parse, ppddl, prefix

P, F = Atom("p"), Atom("f")
ADD = Assign(P, TRUE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("()", "True"),
        ("(or)", "False"),
        ("(imply p (q))", "(or (not p) q)"),
        ("(not (= ?b A))", "(not (== ?b a))"),
        ("(exists (?B - box) (open ?b))", "(or[?B'] (open ?B'))"),
        ("(forall (?x) (open ?x))", "(and[?x] (open ?x))"),
        ("(= f (- 1/2 (- (f))))", "(== f (+ 0.5 (neg (neg f))))"),
        ("(<= (+ 1 2 3) (/ (f) -2))", "(<= (+ 1.0 2.0 3.0) (/ f -2.0))"),
    ],
)
def test_conditions_reduce_to_the_forms_of_the_model(text, expected):
    assert prefix(model(ppddl(precondition=text)).schemas["act"].precondition.expression) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("()", NOTHING),
        ("(and p (not (p)))", Together((ADD, Assign(P, FALSE)))),
        ("(when (p) (p))", When(P, ADD)),
        (
            "(forall (?b - box) (open ?b))",
            ForEach((Parameter("?b'", "box"),), Assign(Atom("open", (Variable("?b'"),)), TRUE)),
        ),
        ("(probabilistic 1/3 p 0 p)", OneOf((1 / 3, 0.0, 2 / 3), (ADD, ADD, NOTHING))),
        ("(probabilistic .7 p .2 p .1 p)", OneOf((0.7, 0.2, 0.1), (ADD, ADD, ADD))),
        ("(increase (reward) (f))", Reward(F)),
        ("(decrease REWARD (f))", Reward(apply("neg", F))),
        ("(decrease (f) 2)", Increase(F, apply("neg", 2))),
        ("(assign (f) 2)", Assign(F, Constant(2))),
        ("(scale-up (f) 2)", Assign(F, apply("*", F, 2))),
        ("(scale-down f 2)", Assign(F, apply("/", F, 2))),
    ],
)
def test_effects_reduce_to_the_forms_of_the_model(text, expected):
    assert model(ppddl(text)).schemas["act"].effect == expected


def test_only_what_an_effect_or_a_random_start_changes_is_state():
    task = model(ppddl("(p)", problem="(:init (open a) (probabilistic .5 (q)))"))
    assert [fluent.name for fluent in task.fluents_of(Kind.STATE)] == ["p", "q"]
    assert [fluent.name for fluent in task.fluents_of(Kind.STATIC)] == ["open", "f"]


def test_the_initial_state_splits_into_facts_and_draws():
    task = model(ppddl(problem="(:init (and (open a) (= (f) 0)) (not (q)) (= (reward) 0) (probabilistic 1 (p)))"))
    assert task.facts == {"open": {("a",): True}, "f": {(): 0.0}}
    assert task.initial_effect == Together((OneOf((1.0,), (ADD,)),))


@pytest.mark.parametrize("fact", ["OPEN A", "open", "open a a", "open z", "opn a", "f", "reward", "not p", "and p q"])
@pytest.mark.parametrize("around", ["{}", "(probabilistic .5 {})"])
def test_a_fact_means_the_same_as_one_token_and_as_several(fact, around):
    def outcome(text):
        try:
            task = model(ppddl(problem=f"(:init {around.format(text)})"))
        except InputError as error:
            return error.message, error.column
        return task.facts, task.initial_effect

    assert outcome(f"({fact})") == outcome(f"({fact} )")


def test_types_hold_constants_subtypes_and_unions():
    types = parse([read(FERRY)]).types
    assert types["vehicle"] == ("mini", "lorry")
    assert types["(either bank vehicle)"] == types["object"] == ("east", "mini", "lorry", "west")


def test_an_action_may_lack_everything_and_share_a_predicates_name():
    schema = model(ppddl(sections="(:action p)")).schemas["p"]
    assert (schema.parameters, schema.precondition.expression, schema.effect) == ((), TRUE, NOTHING)


def test_names_keep_the_spelling_of_their_declaration():
    task = parse([read(CASES / "mixed-case.pddl")], "MIXED-case-1")
    assert (task.facts, list(task.schemas), task.types["Kite"]) == ({"Folded": {("Red",): True}}, ["Launch"], ("Red",))


def test_a_predicate_may_start_like_a_keyword():
    task = model(ppddl("(and (not-flat) (android))", sections="(:predicates (not-flat) (android))"))
    assert [effect.target.fluent for effect in task.schemas["act"].effect.effects] == ["not-flat", "android"]


@pytest.mark.parametrize(
    ("effect", "problem", "expected"),
    [("(p)", "", 1), ("(increase (reward) 1)", "", 0), ("(p)", "(:goal-reward 0)", 0), ("(p)", "(:goal-reward 5)", 5)],
)
def test_the_goal_pays_what_is_stated_or_else_one_in_a_domain_without_rewards(effect, problem, expected):
    assert model(ppddl(effect, problem=problem)).goal_reward == expected


def test_a_cost_to_minimize_is_a_negative_reward_and_no_fluent():
    task = model(ppddl("(increase (f) 3)", problem="(:init (= (f) 0)) (:metric minimize (f))"))
    assert task.schemas["act"].effect == Reward(apply("neg", 3))
    assert "f" not in task.fluents
    assert not task.facts
