"""What goes wrong at run time is named, in the interpreter and in machine code alike."""

import numpy as np
import pytest

import relrl
from tests.inputs import buttons, declare, flags, rddl

COUNTER = declare("state-fluent", "real", "0", "n(thing)", "out(thing)") + buttons("wait")


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1 / (n(?x) - 3)", "division by zero"),
        ("Bernoulli(n(?x) * 1.3 / 3)", "Bernoulli needs a probability between 0 and 1, but got 1.3"),
        ("mod[pow[500000, n(?x)], 7]", r"mod of 1.25e\+17, and integers are exact only"),
        ("sqrt[2.5 - n(?x)]", "square root of a negative"),
        ("Normal(0, 2.5 - n(?x))", "Normal needs a variance"),
        ("(Discrete(shade, @mid : 0.5, @dark : max[0.5, n(?x) / 4]) == @mid)", "they sum to 1.25"),
        ("exp[n(?x) * 300] - exp[n(?x) * 301]", "not a number"),
    ],
)
def test_a_fault_names_its_cpf_and_objects(expression, message, compiled):
    task = rddl(COUNTER, f"n'(?x) = n(?x) + 1;\nout'(?x) = {expression};", start="n(b) = 1;", horizon=3)
    if compiled:
        task.engine().expect(np.inf)
    assert relrl.evaluate("noop", task, 3, horizon=2).mean == 0
    with pytest.raises(relrl.InputError, match=rf"in the cpf of out\(b\): .*{message}") as caught:
        relrl.evaluate("noop", task, 1)
    assert caught.value.line == 5


def test_a_slightly_negative_weight_takes_from_its_neighbour():
    weights = "Discrete(shade, @light : 0.1, @mid : 0.95 - n, @dark : n - 0.05)"
    task = rddl(
        declare("state-fluent", "real", "1", "n") + declare("state-fluent", "shade", "@mid", "s"),
        f"n' = n; s' = {weights};",
    )
    outcomes = task.successors(task.initial_state, "noop")
    assert {x.state["s"]: x.probability for x in outcomes} == pytest.approx({"@light": 0.1, "@dark": 0.9})


def test_a_broken_invariant_is_named_unless_the_episode_ends_there():
    parts = declare("state-fluent", "int", "0", "n"), "n' = n + 1;", "1"
    with pytest.raises(relrl.PreconditionError, match="the invariant n < 2 fails"):
        relrl.evaluate("noop", rddl(*parts, "state-invariants { n < 2; };"), 1)
    result = relrl.evaluate("noop", rddl(*parts, "state-invariants { n < 2; }; termination { n == 2; };"), 1)
    assert (result.mean, result.goal_rate, result.truncated) == (2, 1, 0)


def test_an_illegal_noop_names_its_precondition():
    task = rddl(flags("late") + buttons("go"), "late' = true;", extra="action-preconditions { late => go; };")
    with pytest.raises(relrl.PreconditionError, match="noop is not applicable: it needs late => go"):
        relrl.evaluate("noop", task)


def test_a_continuous_draw_can_be_sampled_but_not_listed():
    task = rddl(declare("state-fluent", "real", "0", "x"), "x' = Uniform(2, 3);")
    assert 2 < task.sample(task.initial_state, "noop", 0)[0]["x"] < 3
    with pytest.raises(relrl.InputError, match="infinitely many outcomes"):
        task.successors(task.initial_state, "noop")
