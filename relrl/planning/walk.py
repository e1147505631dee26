"""Going through the outcomes of all of a state's actions, one a call, so that a kernel can stop between any two."""

import numpy as np

from relrl import limits
from relrl.grounding import instructions as ops
from relrl.simulation import stepping
from relrl.simulation.draws import fail
from relrl.simulation.jit import inline
from relrl.simulation.stepping import World

WALK = np.dtype([("under_way", "i8"), ("place", "i8"), ("action", "i8"), ("outcomes", "i8"), ("most", "i8")])
FINISHED, NEW_ACTION, SAME_ACTION = range(3)


def new_walk() -> np.ndarray:
    return np.array([(0, 0, 0, 0, limits.OUTCOMES.value)], WALK)


@inline
def advance(world: World, walks: np.ndarray, state: np.ndarray, all_outcomes: bool) -> int:
    """Leaves the next outcome in the frame, and says whose it is. Without `all_outcomes`, each action has its first."""
    walk, words = walks[0], world.machine.words
    if not walk.under_way:
        stepping.enter(world, state)
        walk.under_way, walk.place = 1, 0
    elif all_outcomes and stepping.next_outcome(world, ops.FIRST_ACTION + walk.action):
        walk.outcomes += 1
        if walk.outcomes > walk.most:
            fail(words, world.machine.values, ops.TOO_MANY_OUTCOMES, 0.0)
        return SAME_ACTION
    if walk.place == words[ops.CANDIDATES]:
        walk.under_way = 0
        return FINISHED
    walk.action, walk.outcomes = world.offered[walk.place], 1
    walk.place += 1
    stepping.first_outcome(world, ops.FIRST_ACTION + walk.action)
    return NEW_ACTION
