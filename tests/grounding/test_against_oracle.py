"""Random tasks give the oracle's answers, by every way of compiling them."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import relrl
from relrl.grounding import ground_task, loops, terms
from relrl.simulation import bits
from tests import oracle
from tests.random_domains import random_ppddl, random_rddl


def every_action(task):
    if task.model.schemas:
        return list(task.actions)
    atoms = ["go(a)", "go(b)", "go(c)", "stop", "dial"]
    choices = itertools.product(*[(False, True)] * 4, ("@light", "@mid", "@dark"))
    return [task.action(dict(zip(atoms, values, strict=True))) for values in choices]


def assert_agrees(task, seed, steps=12):
    generator, state, candidates = random.Random(seed), task.initial_state, every_action(task)
    for _ in range(steps):
        if task.is_goal(state):
            return
        legal = [action for action in candidates if oracle.is_legal(task.model, state, action)]
        assert Counter(task.applicable(state)) == Counter(legal)
        outcomes = task.successors(state, action := generator.choice(legal))
        found = Counter()
        for outcome in outcomes:
            found[oracle.outcome_key(outcome.state.items(), outcome.reward)] += outcome.probability
        assert found == pytest.approx(oracle.successors(task.model, state, action))
        sampled, reward = task.sample(state, action, generator.randrange(1000))
        assert oracle.outcome_key(sampled.items(), reward) in found
        state = generator.choice(outcomes).state


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("write", [random_rddl, random_ppddl])
def test_listed_actions_and_their_successors_are_the_oracles(write, seed):
    assert_agrees(relrl.loads(write(seed)), seed)


@pytest.mark.parametrize("seed", range(40, 60))
def test_a_diagram_gives_the_oracles_answers(seed, monkeypatch):
    monkeypatch.setattr(ground_task.GroundTask, "has_short_list", False)
    task = relrl.loads(random_rddl(seed))
    assert task.engine().actions is None
    assert_agrees(task, seed)


@pytest.mark.parametrize("seed", range(40, 52))
def test_a_diagram_draws_each_applicable_action_equally_often(seed, monkeypatch):
    monkeypatch.setattr(ground_task.GroundTask, "has_short_list", False)
    task, generator = relrl.loads(random_rddl(seed)), np.random.default_rng(seed)
    state = task.sample(task.initial_state, task.random_action(task.initial_state, seed), seed)[0]
    for start in (task.initial_state, state):
        legal = task.applicable(start)
        counts = Counter(task.random_action(start, generator) for _ in range(40 * len(legal)))
        assert set(counts) == set(legal)
        assert all(15 <= count <= 70 for count in counts.values())


def test_a_processor_without_an_instruction_to_gather_bits_gets_the_same_returns(monkeypatch):
    task = relrl.load("recon-3")
    expected = relrl.evaluate("random", task, 30).returns
    monkeypatch.setattr(bits, "_has_gather_instruction", lambda: False)
    task.engine(for_sampling=True).expect(np.inf)
    assert relrl.evaluate("random", task, 30).returns.tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(130, 145))
@pytest.mark.parametrize("write", [random_rddl, random_ppddl])
def test_quantifiers_that_are_too_wide_to_copy_give_the_oracles_answers(write, seed, monkeypatch):
    monkeypatch.setattr(terms, "_WIDEST_COPIED", 1)
    assert_agrees(relrl.loads(write(seed)), seed)


@pytest.mark.parametrize("seed", range(60, 80))
def test_loops_give_the_oracles_answers(seed, monkeypatch):
    monkeypatch.setattr(loops, "_LARGEST_WRITTEN_OUT", 0)
    task = relrl.loads(random_rddl(seed))
    assert task.ground.layout.arrays
    assert_agrees(task, seed)


@pytest.mark.parametrize("seed", range(80, 96))
@pytest.mark.parametrize("write", [random_rddl, random_ppddl])
def test_machine_code_gives_the_interpreters_returns_bit_for_bit(write, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(loops, "_LARGEST_WRITTEN_OUT", 0)
    task = relrl.loads(write(seed))
    interpreted = relrl.evaluate("random", task, 30, horizon=10)
    engine = task.engine(for_sampling=True)
    before = engine.world.machine.entries.copy()
    engine.expect(np.inf)
    assert not np.isin(engine.world.machine.entries, before).any()
    assert relrl.evaluate("random", task, 30, horizon=10).returns.tobytes() == interpreted.returns.tobytes()


@pytest.mark.parametrize("seed", range(100, 130))
def test_an_action_that_learners_skip_does_no_better_than_the_noop(seed):
    task = relrl.loads(random_rddl(seed))
    engine, generator, state = task.engine(useful_only=True), random.Random(seed), task.initial_state

    def summary(action):
        states = Counter()
        for outcome in task.successors(state, action):
            states[outcome.state] += outcome.probability
        return states, sum(outcome.probability * outcome.reward for outcome in task.successors(state, action))

    for _ in range(6):
        engine.visit(task.words(state))
        kept, legal = {engine.actions[n] for n in engine.offered(engine.world)}, list(task.applicable(state))
        assert kept <= set(legal)
        for action in set(legal) - kept:
            (states, reward), (idle_states, idle_reward) = summary(action), summary("noop")
            assert states == pytest.approx(idle_states)
            assert reward <= idle_reward + 1e-9
        state, _ = task.sample(state, generator.choice(legal), seed)
