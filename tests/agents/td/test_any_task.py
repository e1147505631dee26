"""Each kind of fluent and action, in a task whose best return is plain to see."""

import pytest

import relrl
from tests.agents.td.texts import declared, lamps, rddl, weights

KINDS = pytest.mark.parametrize("kind", [relrl.FirstOrderAgent, relrl.GroundAgent, relrl.MixedAgent])


def learnt_return(agent, task, episodes=600, tested=None):
    relrl.train(agent, task, episodes)
    return relrl.evaluate(agent, tested or task, 20).mean


def counter(target, step="1", kind="int"):
    """Cashing in pays at exactly the target, and costs elsewhere. It ends the episode."""
    return rddl(
        f"n : {{ state-fluent, {kind}, default = 0 }};" + declared("state", "done") + declared("action", "up", "cash"),
        f"n' = n + up * {step}; done' = cash;",
        f"cash * (if (n == {target}) then 20 else -1)",
        extra="termination { done; };",
    )


@KINDS
def test_an_integer_fluent(kind):
    assert learnt_return(kind(), counter(3)) == 20


def test_a_real_fluent_is_cut_too():
    agent = relrl.FirstOrderAgent()
    assert learnt_return(agent, counter(0.75, "0.25", "real")) == 20
    assert {"cash: n ≥ 0.75", "cash: n < 1"} <= set(weights(agent))


def test_an_explanation_gives_only_the_tightest_bounds():
    agent = relrl.FirstOrderAgent(xi=0)
    relrl.train(agent, counter(3), 200)
    assert any(name.count("n ≥") > 1 for name in weights(agent))
    lines = agent.explain(top=1_000).splitlines()
    assert max(line.count(bound) for line in lines for bound in ("n ≥", "n <")) == 1


def test_a_subtype_without_objects_in_the_first_task_still_gets_its_features():
    task = relrl.loads("""
        (define (domain shed) (:types van bike - vehicle) (:predicates (fit ?v - vehicle))
          (:action tune :parameters (?b - bike) :effect (fit ?b))
          (:action mend :parameters (?v - van) :effect (fit ?v)))
        (define (problem vans) (:domain shed) (:objects v - van) (:init) (:goal (fit v)))""")
    agent = relrl.FirstOrderAgent()
    agent.act(task, task.initial_state)
    assert "tune(?b): fit(?b)" in weights(agent)


def test_a_value_that_random_play_never_meets_still_gets_its_cuts():
    task, agent = counter(500), relrl.FirstOrderAgent()
    agent.act(task, task.initial_state)
    assert {"cash: n ≥ 500", "cash: n < 501"} <= set(weights(agent))


@KINDS
def test_enum_fluents_and_actions(kind):
    task = rddl(
        "light : { state-fluent, colour, default = @red }; guess : { action-fluent, colour, default = @red };",
        "light' = Discrete(colour, @red : 0.3, @amber : 0.3, @green : 0.4);",
        "guess == light",
        types="colour : {@red, @amber, @green};",
    )
    assert learnt_return(kind(), task) == 10


def crane(count):
    return rddl(
        "hook : { state-fluent, crate, default = c0 }; ORDERED : { non-fluent, crate, default = c0 };"
        + declared("action", "swing(crate)", "lift(crate)"),
        "hook' = if (exists_{?c : crate} [swing(?c)]) then (argmax_{?c : crate} [swing(?c)]) else hook;",
        "(sum_{?c : crate} [lift(?c) * (if (hook == ?c ^ ORDERED == ?c) then 5 else -1)])",
        types="crate : object;",
        objects=f"crate : {{{', '.join(f'c{n}' for n in range(count))}}};",
        facts=f"ORDERED = c{count - 1};",
    )


def test_object_valued_fluents_transfer_and_give_a_location():
    agent = relrl.FirstOrderAgent()
    assert learnt_return(agent, crane(3), tested=crane(7)) == 45
    assert list(map(str, agent.contexts)) == ["location (hook)"]
    assert {"lift(?crate): hook = ?crate", "noop: ORDERED ≠ !crate"} <= set(weights(agent))


@KINDS
def test_listed_joint_actions(kind):
    assert learnt_return(kind(), lamps(4, actions=3), 3_000) == 3 * 2


def test_joint_actions_too_many_to_list():
    agent, task = relrl.FirstOrderAgent(), lamps(40, actions="pos-inf")
    assert learnt_return(agent, lamps(4, actions=3), tested=task) == 3 * 20
    assert set(agent.act(task, task.initial_state).arguments) == {f"l{n}" for n in range(0, 40, 2)}
    with pytest.raises(relrl.LimitError, match="Rating every action"):
        agent.q_values(task, task.initial_state)


def test_the_best_path_of_a_diagram_is_the_best_legal_action():
    task = lamps(14, actions=5, extra="action-preconditions { forall_{?l : lamp} [press(?l) => ~on(?l)]; };")
    agent, state = relrl.GroundAgent(), task.initial_state
    assert task.engine().actions is None
    assert relrl.train(agent, task, 1_500).returns[-50:].mean() > 5
    for _ in range(3):
        values, action = agent.q_values(task, state), agent.act(task, state)
        assert values[action] == pytest.approx(max(values.values()))
        state, _ = task.sample(state, action, 0)


def test_a_joint_action_is_the_mean_of_its_parts():
    # Two presses and one no-op have 3 active features each, which get 0.5 × 18 × (1/3) / 3.
    task, agent = lamps(3, actions=3), relrl.GroundAgent(alpha=0.5, xi=100)
    agent.observe(task, task.initial_state, "press(l0) + press(l2)", 18, task.initial_state)
    values = {str(action): value for action, value in agent.q_values(task, task.initial_state).items()}
    assert [values[x] for x in ("noop", "press(l1)", "press(l0) + press(l2)")] == pytest.approx([3, 2, 3])


@KINDS
def test_a_type_without_objects(kind):
    task = relrl.loads("""
        (define (domain house) (:requirements :typing :rewards) (:types room ghost)
          (:predicates (in ?r - room) (haunts ?g - ghost ?r - room) (exit ?r - room) (out))
          (:action walk :parameters (?a ?b - room) :precondition (in ?a)
            :effect (and (not (in ?a)) (in ?b) (decrease (reward) 1)))
          (:action scare :parameters (?g - ghost ?r - room) :effect (not (haunts ?g ?r)))
          (:action leave :parameters (?r - room) :precondition (and (in ?r) (exit ?r)) :effect (out)))
        (define (problem empty) (:domain house) (:objects a b c - room) (:init (in a) (exit c)) (:goal (out))
          (:goal-reward 10))""")
    assert learnt_return(kind(), task) == 9


@KINDS
def test_a_task_without_state(kind):
    task = rddl(declared("action", "good", "bad"), "", "2 * good + bad")
    assert learnt_return(kind(), task) == 20


def test_a_sparse_static_of_five_arguments():
    task, agent = relrl.load("maze-25"), relrl.FirstOrderAgent(xi=100, baseline=False)
    action = task.applicable(task.initial_state)[0]
    agent.observe(task, task.initial_state, action, -1, task.initial_state)
    active = {name.partition(": ")[2] for name, weight in weights(agent).items() if weight}
    assert {"neighbours(?from, ?facing, ?ahead, ?left, ?right)", "at(?from)"} <= active
    assert any(literal.startswith("¬neighbours") for literal in active)


@pytest.mark.parametrize(
    ("variables", "cpfs", "cause"),
    [
        ("push : { action-fluent, real, default = 0 };", "on' = push > 0;", "'push' is real-valued"),
        ("seen : { observ-fluent, bool };" + declared("action", "push"), "on' = push; seen = on';", "'seen'"),
    ],
)
def test_a_refusal_names_its_cause(variables, cpfs, cause):
    with pytest.raises(relrl.InputError, match=cause):
        relrl.train(relrl.FirstOrderAgent(), rddl(declared("state", "on") + variables, cpfs, "on"))


BOXES = """(define (domain safe) (:requirements :conditional-effects :rewards :typing)
    (:types box) (:predicates (armed ?b - box))
    (:action open :parameters (?b - box) :effect (when (armed ?b) (decrease (reward) 10)))
    (:action arm :parameters (?b - box) :precondition (not (armed ?b))
      :effect (and (armed ?b) (decrease (reward) 5))))
    (define (problem three) (:domain safe) (:objects a b c - box) (:init (armed {})) (:metric maximize (reward)))"""


@KINDS
@pytest.mark.parametrize("armed", "abc")
def test_doing_nothing_stays_on_offer_whichever_ppddl_action_does_it(kind, armed):
    task, agent = relrl.loads(BOXES.format(armed)), kind()
    relrl.train(agent, task, 300, horizon=10)
    assert relrl.evaluate(agent, task, 5, horizon=10).mean == 0


def test_an_agent_that_learnt_with_idle_actions_keeps_them():
    task, agent = relrl.loads(BOXES.format("c")), relrl.GroundAgent()
    relrl.train(agent, task, 5, horizon=10)
    earlier = {key: value for key, value in agent.snapshot().items() if key != "skips_idle"}
    assert len(agent.q_values(task, task.initial_state)) == 4
    assert len(relrl.GroundAgent.restored(earlier).q_values(task, task.initial_state)) == 5


@KINDS
def test_ppddl_actions_are_skipped_where_they_do_nothing_but_for_the_first(kind):
    task = relrl.loads("""(define (domain relay) (:requirements :typing :conditional-effects)
        (:types post) (:predicates (at ?p - post) (link ?a ?b - post))
        (:action pass :parameters (?a ?b - post)
          :effect (when (and (at ?a) (link ?a ?b)) (and (at ?b) (not (at ?a))))))
        (define (problem line) (:domain relay) (:objects w x y z - post)
          (:init (at x) (link x y) (link y x) (link y z)) (:goal (at z)))""")
    agent, state = kind(), task.initial_state
    assert list(map(str, agent.q_values(task, state))) == [str(task.applicable(state)[0]), "pass(x, y)"]
    agent.observe(task, state, "pass(y, z)", 0, state)
    relrl.train(agent, task, 100)
    assert relrl.evaluate(agent, task, 5).steps.tolist() == [2] * 5
