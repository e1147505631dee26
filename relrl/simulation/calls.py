"""The kernels behind a task's methods, for one state at a time."""

from typing import Any

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation import stepping
from relrl.simulation.jit import entry
from relrl.simulation.pinning import unpin
from relrl.simulation.stepping import World


@entry
def visit(pinned: Any, action: int) -> bool:
    """Takes up the state in the frame, and tells whether it offers the action."""
    world = unpin(pinned)
    stepping.arrive(world)
    return stepping.is_offered(world, action)


@entry
def sample_successor(pinned: Any, route: int) -> None:
    stepping.transition(unpin(pinned), route)


@entry
def sample_action(pinned: Any) -> int:
    return stepping.random_action(unpin(pinned))


@entry
def list_outcomes(world: World, route: int, rows: np.ndarray, resume: bool) -> int:
    """Fills rows with probability, reward and next state, and counts them. If all are filled, more may follow."""
    words = world.machine.words
    for row in range(len(rows)):
        if row == 0 and not resume:
            stepping.first_outcome(world, route)
        elif not stepping.next_outcome(world, route):
            return row
        rows[row, 0], rows[row, 1] = words[ops.PROBABILITY], words[ops.REWARD]
        stepping.copy_next_state(world, rows[row], 2)
    return len(rows)
