import pytest

import relrl
from tests.inputs import COURIER, buttons, declare, flags, rddl


def test_a_trace_tells_what_changed():
    task = rddl(declare("state-fluent", "int", "1", "n") + flags("lit") + buttons("go"), "n' = n - go; lit' = go;", "n")
    assert str(relrl.simulate(task, ["go", "noop", "noop"])).splitlines() == [
        "start  {n = 1}",
        "    1  go  (reward 1)",
        "         n = 0  +lit",
        "    2  noop  (reward 0)",
        "         -lit",
        "    3  noop  (reward 0)",
        "         no change",
        "Stopped after 3 steps, with a return of 1.",
    ]


def test_a_solution_is_followed_to_the_goal():
    task = relrl.load("tireworld-3")
    trace = relrl.simulate(task, relrl.solve(task))
    assert trace.steps[-1].state["goal-reward-received"]
    assert trace.total == sum(step.reward for step in trace.steps) > 0


def test_a_seed_gives_one_episode():
    task = relrl.loads(COURIER)
    traces = [relrl.simulate(task, seed=seed) for seed in range(20)]
    assert traces[3] == relrl.simulate(task, seed=3)
    assert {trace.ending for trace in traces} == {"goal", "dead end"}


def test_a_scripted_action_must_be_applicable():
    with pytest.raises(relrl.PreconditionError, match=r"it needs at\(Bude\)"):
        relrl.simulate(relrl.loads(COURIER), ["Drive(Bude, Cork)"])


def test_a_policy_that_asks_is_told_the_steps_left():
    class Last:
        def act(self, task, state, steps_left):
            return "go" if steps_left == 1 else "noop"

    trace = relrl.simulate(rddl(flags("lit") + buttons("go"), "lit' = go;"), Last(), horizon=3)
    assert [str(step.action) for step in trace.steps] == ["noop", "noop", "go"]
