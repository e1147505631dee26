"""The kernels behind `act`, `q_values` and `observe`, for one state at a time."""

from typing import Any, NamedTuple

import numpy as np

from relrl.agents.joint_choice import IDLE, Menu
from relrl.agents.td.loop import Learners, action_value, best_path, decide, look_all, summed_value
from relrl.agents.td.sarsa import learn
from relrl.grounding import instructions as ops
from relrl.simulation import stepping
from relrl.simulation.jit import entry
from relrl.simulation.pinning import unpin
from relrl.simulation.stepping import World

NO_ACTION = -1


class Desk(NamedTuple):
    """Python writes a call's arguments here, from `state` to `reward`, and reads each listed action's value."""

    world: World
    menu: Menu
    learners: Learners
    state: np.ndarray
    next_state: np.ndarray
    parts: np.ndarray
    reward: np.ndarray
    values: np.ndarray


@entry
def rate(pinned: Any) -> int:
    """Rates what the state offers, and gives the first of the best actions. A diagram's is left in the frame."""
    world, menu, learners, state, _, _, _, values = unpin(pinned)
    stepping.enter(world, state)
    if stepping.is_over(world):
        return NO_ACTION
    look_all(learners, world.machine)
    if world.diagram.nodes:
        world.machine.words[ops.RANDOM] = 0  # Ties then fall the same way at every call.
        menu.values[IDLE] = summed_value(learners, IDLE, 0)
        return best_path(world, menu, learners, 0)
    best = world.offered[0]
    for place in range(world.machine.words[ops.CANDIDATES]):
        action = world.offered[place]
        values[action] = action_value(menu, learners, action, 0) / menu.parts.shape[1]
        if values[action] > values[best] or (values[action] == values[best] and action < best):
            best = action
    return best


@entry
def observe(pinned: Any) -> bool:
    """Updates an action towards a greedy one of the next state, and tells whether the episode has ended there."""
    world, menu, learners, state, next_state, parts, reward, _ = unpin(pinned)
    stepping.load_state(world, state)
    look_all(learners, world.machine)
    for learner in learners:
        if learner.learns:
            learner.memory.progress[0].pending = False
            learn(learner, parts, len(parts), False)
            learner.memory.progress[0].reward = reward[0]
    stepping.enter(world, next_state)
    world.machine.words[ops.RANDOM] = 0
    decide(world, menu, learners, 0, 0.0, stepping.is_over(world))
    return stepping.is_over(world)
