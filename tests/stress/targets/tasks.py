"""RDDL and PPDDL files, and the texts of actions and states."""

from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

import relrl
from relrl.parsing import read
from tests import oracle
from tests.inputs import COURIER
from tests.parsing.texts import CASES, FERRY, NURSERY
from tests.parsing.well_formed import assert_well_formed
from tests.random_domains import random_ppddl, random_rddl
from tests.reasoning.test_rules import YARD
from tests.stress.mutations import token_edit, tree_edit
from tests.stress.targets.parts import edited, loaded, require_numbers


def rddl(draw):
    return _tasks("rddl", NURSERY, random_rddl, draw)


def ppddl(draw):
    return _tasks("pddl", FERRY, random_ppddl, draw)


def _tasks(suffix, sample, write, draw):
    texts = [read(sample).text, read(draw.choice(sorted(CASES.glob(f"*.{suffix}")))).text, write(draw.random())]
    text = edited(draw.choice(texts), draw, token_edit, partial(tree_edit, donor=draw.choice(texts)))
    return text, lambda: _use_task(relrl.loads(text), draw)


def _use_task(task, draw):
    assert_well_formed(task.model)
    for use in (
        lambda: _walk(task, draw),
        lambda: require_numbers(relrl.evaluate("random", task, 3, horizon=5).returns),
        lambda: repr(relrl.check(task)),
        lambda: relrl.query(task, "answer(A) :- applicable(A)."),
        lambda: relrl.simulate(relrl.determinize(task, draw.choice(["ao", "fsa"])), horizon=3),
        lambda: relrl.loads(relrl.determinize(task).to_pddl()),
    ):
        with suppress(relrl.Error):
            use()


def _walk(task, draw):
    for step, state in enumerate(states := [task.initial_state]):
        action = task.random_action(state, draw.randrange(1000))
        assert task.action(str(action)) == action
        states += [task.sample(state, action, step)[0]] * (step < 3)
        outcomes, found = task.successors(state, action), Counter()
        assert sum(outcome.probability for outcome in outcomes) == pytest.approx(1)
        require_numbers(outcome.reward for outcome in outcomes)
        # The oracle lacks most functions and draws, and its integers are exact where the simulator's are floats.
        with suppress(ArithmeticError, KeyError, NotImplementedError):
            for outcome in outcomes:
                found[oracle.outcome_key(outcome.state.items(), outcome.reward)] += outcome.probability
            if len(outcomes) < 50 and all(abs(reward) < 1e6 for _, reward in found):
                assert found == pytest.approx(oracle.successors(task.model, state, action), abs=1e-4)


def atoms(draw):
    """The texts of actions, fluents and values."""
    task, *texts = draw.choice(
        [
            (loaded(random_rddl(0)), "go(a) + stop = true + dial = @dark", "n = 1.5e3", "s = @mid", "p(a) = false"),
            (loaded(COURIER), "Drive(Ayr, Bude)", "(drive ayr bude)", "at(Bude) = true", "road(Ayr, Bude) = 1"),
            (loaded(YARD), "poke(a)", "noop", "fuel = 7", "mode(a) = @high", "WORTH(b) = -2"),
        ]
    )
    text, start = edited(draw.choice(texts), draw), task.initial_state
    atom, _, value = text.partition("=")

    def job():
        with suppress(relrl.Error):
            assert task.action(str(task.action(text))) == task.action(text)
            task.successors(start, text)
        state = start.replace({atom: value.strip()})
        assert state.replace({atom: state[atom]}) == state
        task.sample(state, task.random_action(state, 0), 0)

    return text, job
