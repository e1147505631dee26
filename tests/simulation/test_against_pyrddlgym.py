"""From states that random play visits, both simulators give each fluent and the reward the same mean."""

import numpy as np
import pyRDDLGym
import pytest

import relrl
from tests.inputs import ARCHIVE

SAMPLES = 40
INSTANCES = [
    *(f"competitions/IPPC2011/{x}/MDP/instance2" for x in ("CooperativeRecon", "Elevators", "GameOfLife", "Traffic")),
    *(f"competitions/IPPC2014/{x}/MDP/instance2" for x in ("SkillTeaching", "Tamarisk", "Wildfire")),
    *(f"competitions/IPPC2018/{x}/instance2" for x in ("ChromaticDice", "Manufacturer", "RedFinnedBlueEye")),
    *(f"competitions/IPPC2023/{x}/instance1" for x in ("HVAC", "MarsRover", "RaceCar", "RecSim", "Reservoir")),
    *(f"{x}/instance0" for x in ("arcade/Sokoban", "arcade/Tetris", "arcade/Blackjack", "or/Option", "gym/Acrobot")),
]


def grounded(atom):
    return "___".join(filter(None, [atom.name, "__".join(name.lstrip("@") for name in atom.arguments)]))


def compare(instance):
    files = [str((ARCHIVE / instance).parent / "domain.rddl"), str(ARCHIVE / f"{instance}.rddl")]
    task, peer = relrl.load(*files), pyRDDLGym.make(*files)
    generator, types = np.random.default_rng(0), task.model.types
    ranges = {atom: task.model.fluents[atom.name].range for atom in task.fluents}

    def number(atom, value):
        return (
            [x.lstrip("@") for x in types[ranges[atom]]].index(value.lstrip("@")) if isinstance(value, str) else value
        )

    def their_step(values, action):
        peer.sampler.subs = dict(values)
        settings = {grounded(atom): x.lstrip("@") if isinstance(x, str) else x for atom, x in action.settings}
        _, reward, _ = peer.sampler.step(peer.sampler.prepare_actions_for_sim(settings))
        states = peer.sampler.states
        return [*(number(atom, states[grounded(atom)]) for atom in ranges), reward]

    def our_step(state, action):
        following, reward = task.sample(state, action, generator)
        return [*(number(atom, following[atom]) for atom in ranges), reward]

    peer.reset(seed=0)
    state = task.initial_state
    for step in range(9):
        if task.is_terminal(state):
            return
        action = task.random_action(state, generator)
        values = dict(peer.sampler.subs)
        theirs = np.array([their_step(values, action) for _ in range(SAMPLES if step % 4 == 0 else 1)], float)
        if step % 4 == 0:
            ours = np.array([our_step(state, action) for _ in range(SAMPLES)], float)
            spread = np.concatenate([ours, theirs]).std(axis=0)
            allowed = 4.5 * spread * np.sqrt(2 / SAMPLES) * (ours.std(axis=0) + theirs.std(axis=0) > 1e-12)
            gaps = abs(ours.mean(axis=0) - theirs.mean(axis=0)) - allowed - 1e-7 * (1 + abs(ours.mean(axis=0)))
            assert [str(x) for x, gap in zip([*ranges, "reward"], gaps, strict=True) if gap > 0] == []
        last = zip(ranges.items(), theirs[-1], strict=False)
        state = state.replace({atom: types[kind][int(x)] if kind in types else x for (atom, kind), x in last})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("instance", INSTANCES)
def test_a_step_has_pyrddlgyms_distribution(instance):
    compare(instance)
