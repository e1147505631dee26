"""Going through the outcomes of all of a state's actions, one a call, so that a kernel can stop between any two."""

import numpy as np

from relrl import limits
from relrl.grounding import instructions as ops
from relrl.grounding.program_size import size
from relrl.simulation import stepping
from relrl.simulation.draws import fail
from relrl.simulation.engine import Engine
from relrl.simulation.jit import inline
from relrl.simulation.stepping import World

_FIELDS = "under_way", "place", "action", "listed", "before_action", "before_state", "weight", "most"
WALK = np.dtype([(name, "i8") for name in _FIELDS])
"""`listed` counts the outcomes so far, each as `weight`. It is noted `before` the action and the state in hand."""
FINISHED, NEW_ACTION, SAME_ACTION = range(3)
_ORDINARY_STEP = 32
_WEIGHT_ALLOWED = 4


def new_walk(engine: Engine) -> np.ndarray:
    """An outcome that takes many instructions counts as several, so that the limits bound time."""
    # A schema's step is short, and sizing the program of many thousand actions takes seconds.
    step = size(engine.program).step if engine.ground.cpfs else 0
    walk, weight = np.zeros(1, WALK), max(1, step // _ORDINARY_STEP)
    # One action gets some allowance, since twenty coins alone take more than an ordinary step.
    walk["weight"], walk["most"] = weight, limits.OUTCOMES.value * min(weight, _WEIGHT_ALLOWED)
    return walk


@inline
def advance(world: World, walks: np.ndarray, state: np.ndarray, all_outcomes: bool) -> int:
    """Leaves the next outcome in the frame, and says whose it is. Without `all_outcomes`, each action has its first."""
    walk, words = walks[0], world.machine.words
    if not walk.under_way:
        stepping.enter(world, state)
        walk.under_way, walk.place, walk.before_state = 1, 0, walk.listed
    elif all_outcomes and stepping.next_outcome(world, ops.FIRST_ACTION + walk.action):
        walk.listed += walk.weight
        if walk.listed - walk.before_action > walk.most:
            fail(words, world.machine.values, ops.TOO_MANY_OUTCOMES, 0.0)
        return SAME_ACTION
    if walk.place == words[ops.CANDIDATES]:
        walk.under_way = 0
        return FINISHED
    walk.action, walk.place = world.offered[walk.place], walk.place + 1
    walk.before_action, walk.listed = walk.listed, walk.listed + walk.weight
    stepping.first_outcome(world, ops.FIRST_ACTION + walk.action)
    return NEW_ACTION
