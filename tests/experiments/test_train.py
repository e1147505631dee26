import os
import signal
import threading
import time

import numpy as np
import pytest

import relrl
from relrl.experiments import playing
from tests.inputs import COURIER, buttons, declare, rddl
from tests.learners import Batches, Tabular


def counter(reward="n", **options):
    return rddl(declare("state-fluent", "int", "0", "n") + buttons("go"), "n' = n + go;", reward, **options)


def interrupted(agent, task, monkeypatch, after, **options):
    """Trains until a real Ctrl-C, which comes in the middle of an episode."""
    play, slices = playing._Seat.play, iter(range(after, -(10**9), -1))

    def counted(*arguments, **named):
        if not next(slices):
            signal.raise_signal(signal.SIGINT)
        play(*arguments, **named)

    with monkeypatch.context() as patch:
        patch.setattr(playing, "_SLICE_SECONDS", 0)
        patch.setattr(playing._Seat, "play", counted)
        with pytest.raises(KeyboardInterrupt):
            relrl.train(agent, task, **options)
    return agent


AGENTS = {
    "first-order": relrl.FirstOrderAgent,
    "ground": relrl.GroundAgent,
    "mixed": lambda: relrl.MixedAgent(combine="switch", switch_at=40),
    "rmax": relrl.RmaxAgent,
    "lifted-rmax": relrl.LiftedRmaxAgent,
    "plain": Tabular,
}


@pytest.mark.parametrize("name", AGENTS)
def test_a_resumed_run_is_the_run_that_never_stopped(name, monkeypatch, tmp_path):
    task = relrl.load("tireworld-3")
    whole = relrl.train(unbroken := AGENTS[name](), task, 80, seed=3)
    agent = interrupted(AGENTS[name](), task, monkeypatch, 150, episodes=80, seed=3)
    assert 0 < agent.last_run.done < 40
    agent.save(tmp_path / "stopped")
    for each in (agent, relrl.load_agent(tmp_path / "stopped", type(agent))):
        assert list(relrl.train(each, task, resume=True).returns) == list(whole.returns)
        assert each.q_values(task, task.initial_state) == unbroken.q_values(task, task.initial_state)


def test_tasks_take_turns_and_resume_in_their_turn(monkeypatch):
    tasks = [counter("1"), counter("10", horizon=3)]
    agent = interrupted(Tabular(), tasks, monkeypatch, 6, episodes=7)
    assert list(relrl.train(agent, tasks, resume=True).returns) == [5, 30, 5, 30, 5, 30, 5]


def test_a_larger_budget_extends_a_run():
    task, agent = relrl.load("tireworld-3"), relrl.RmaxAgent()
    relrl.train(agent, task, 20)
    assert list(relrl.train(agent, task, 50, resume=True).steps) == list(relrl.train(relrl.RmaxAgent(), task, 50).steps)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (COURIER, {"seed": 1}, "has seed 0, not 1"),
        (COURIER, {"episodes": 2}, "5 episodes already"),
        (COURIER.replace("(flooded Cork)", ""), {}, "facts have changed"),
        (COURIER.replace("round", "tour"), {}, "not on 'tour'"),
    ],
)
def test_only_the_same_run_resumes(task, options, message):
    relrl.train(agent := Tabular(), relrl.loads(COURIER), 5)
    with pytest.raises(relrl.InputError, match=message):
        relrl.train(agent, relrl.loads(task), resume=True, **options)


def test_an_endless_episode_is_abandoned():
    task, agent = counter("0"), Tabular()
    agent.observe = lambda *_: None
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        relrl.train(agent, task, 5, horizon=10**12)
    assert agent.last_run.done == 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_epsilon_falls_over_a_budget_of_seconds(monkeypatch):
    class Idle:
        steps = 0

        def act(self, task, state):
            return "noop"

        def observe(self, *step):
            self.steps += 1

    agent = Idle()
    monkeypatch.setattr(time, "perf_counter", lambda: agent.steps / 1000 + time.monotonic() * 1e-6)
    returns = relrl.train(agent, counter("go"), seconds=10, epsilon=1).returns
    assert len(returns) == pytest.approx(2000, abs=15)
    # Half the random actions pay 1, over 5 steps.
    assert [part.mean() for part in np.array_split(returns, 4)] == pytest.approx([2.19, 1.56, 0.94, 0.31], abs=0.2)


def test_a_plain_agent_learns_the_best_policy():
    relrl.train(agent := Tabular(), task := counter("go * (n < 2) - go * (n >= 2)"), 300)
    assert relrl.evaluate(agent, task, 3).mean == 2


def test_batches_are_numbered_through_an_interrupt():
    agent, tasks = Batches(interrupt_in=1), [counter(), counter()]
    with pytest.raises(KeyboardInterrupt):
        relrl.train(agent, tasks, 10, seed=7)
    result = relrl.train(agent, tasks, resume=True)
    assert agent.calls == ["prepare", (7, 0, 0, 10), (7, 1, 0.4, 6), "prepare", (7, 2, 0.8, 2), "finish"]
    assert (list(result.returns), result.goal_rate) == ([0] * 4 + [1] * 4 + [2] * 2, 1)


@pytest.mark.parametrize(
    ("agent", "task", "options", "message"),
    [
        (Tabular, None, {}, "needs an agent"),
        (Tabular(), [], {}, "expected a task"),
        (Tabular(), None, {"seconds": 0}, "seconds must be"),
        (Tabular(), None, {"resume": True}, "no run to resume"),
    ],
)
def test_bad_arguments_are_explained(agent, task, options, message):
    with pytest.raises(relrl.InputError, match=message):
        relrl.train(agent, counter() if task is None else task, **options)


def test_a_model_based_agent_is_not_evaluated_in_another_domain():
    relrl.train(agent := relrl.RmaxAgent(), relrl.loads(COURIER), 5)
    with pytest.raises(relrl.InputError, match="learnt in the domain 'courier'"):
        relrl.evaluate(agent, relrl.load("tireworld-3"))
