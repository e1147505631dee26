import numpy as np
import pytest

import relrl
from relrl.grounding.forecasts import Forecaster
from relrl.model.atoms import NOOP
from relrl.reasoning.relations import holds
from tests.inputs import COURIER, archived, buttons, declare, flags, rddl


def worth(task, term, state):
    """By folding the term, with the state's values in the place of its leaves."""
    terms, layout = task.ground.terms, task.ground.layout
    leaves = {task.ground.instantiator.leaf(layout.state, x): layout.encode(state[x]) for x in layout.state.atoms}
    return terms.substitute(term, lambda x: terms.constant(leaves[x]) if x in leaves else None, {}).data


def mixed():
    return rddl(
        flags("on", "echo")
        + declare("state-fluent", "shade", "@light", "tint")
        + declare("state-fluent", "int", "0", "level")
        + buttons("dye", "pump"),
        """on' = Bernoulli(0.3) | (pump ^ Bernoulli(0.5)); echo' = ~on';
        tint' = if (dye) then Discrete(shade, @light : 0.1, @mid : 0.2, @dark : 0.7) else tint;
        level' = level + pump * Binomial(3, 0.2);""",
        reward="2 * on' - dye + (tint' == @dark)",
    )


@pytest.mark.parametrize(
    "make",
    [
        mixed,
        lambda: relrl.loads(COURIER.replace("(:goal-reward 10)", "")),
        lambda: archived("competitions/IPPC2011/Navigation/MDP/instance1"),
        lambda: archived("competitions/IPPC2014/AcademicAdvising/MDP/instance1"),
    ],
)
def test_forecasts_are_the_means_of_the_exact_successors(make):
    task, random = make(), np.random.default_rng(0)
    forecaster, state = Forecaster(task.ground), task.initial_state
    for _ in range(6):
        for action in task.applicable(state):
            forecast, outcomes = forecaster.of(action), task.successors(state, action)
            assert action != NOOP or not forecast.atoms
            for atom, term in (forecaster.idle.atoms | forecast.atoms).items():
                is_number = task.model.fluents[atom.name].range == "int"
                mean = sum(p * (x[atom] if is_number else holds(task.model, x, atom)) for p, _, x in outcomes)
                assert worth(task, term, state) == pytest.approx(mean), (action, atom)
            assert worth(task, forecast.reward, state) == pytest.approx(sum(p * reward for p, reward, _ in outcomes))
        following = task.sample(state, task.random_action(state, random), random)[0]
        state = task.initial_state if task.is_terminal(following) else following


@pytest.mark.parametrize(
    ("cpf", "reward", "stalls"),
    [
        ("on | push", "on - 1", [1, 0]),
        ("on | push", "on - 1 - push", [0, 0]),
        ("on | push | Normal(0, 1) > 3", "on - 1", [0, 0]),
        ("on | push", "on + 1", [0, 0]),
    ],
)
def test_waiting_stalls_only_where_nothing_can_change_and_nothing_pays_less(cpf, reward, stalls):
    task = rddl(flags("on") + buttons("push"), f"on' = {cpf};", reward=reward)
    term = Forecaster(task.ground).stalls()
    assert [worth(task, term, task.initial_state.replace({"on": on})) for on in (False, True)] == stalls
