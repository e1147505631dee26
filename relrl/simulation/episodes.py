"""The bookkeeping that every compiled episode loop shares, and the loop of the baseline policies.

A loop runs `while has_step(...)`, and can stop between any two steps, so that results do not depend on the slicing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation import stepping
from relrl.simulation.draws import fail
from relrl.simulation.jit import entry, index, inline
from relrl.simulation.stepping import World

EPISODE, UNDER_WAY, BUDGET, STOP = range(4)
"""The cursor: the episode's number, whether it has begun, the steps left in this slice, and the episode to stop at."""
CUT_OFF, REACHED_GOAL, DEAD_END = range(3)
RANDOM_POLICY = -2


class Log(NamedTuple):
    returns: np.ndarray
    steps: np.ndarray
    endings: np.ndarray
    cursor: np.ndarray
    start: np.ndarray
    horizon: int


def new_log(program: ops.Program, episodes: int, horizon: int) -> Log:
    start = program.frame[ops.STATE : ops.STATE + program.width].copy()
    counts, cursor = np.zeros(episodes, np.int64), np.array([0, 0, 0, episodes], np.int64)
    return Log(np.zeros(episodes), counts, np.zeros(episodes, np.int8), cursor, start, horizon)


@inline
def has_step(world: World, log: Log) -> bool:
    """Whether there is a step to take now. It begins a new episode when the last has ended."""
    cursor = log.cursor
    while cursor[BUDGET] > 0 and cursor[EPISODE] < cursor[STOP] and not world.machine.words[ops.FAULT]:
        cursor[BUDGET] -= 1
        if cursor[UNDER_WAY]:
            return True
        cursor[UNDER_WAY] = 1
        stepping.load_state(world, log.start)
        stepping.step(world, ops.START)
        _record(world, log)
    return False


@inline
def is_first_step(log: Log) -> bool:
    return log.steps[log.cursor[EPISODE]] == 0


@inline
def take(world: World, log: Log, action: int) -> float:
    """Takes an action, and gives its reward."""
    log.steps[index(log.cursor[EPISODE])] += 1
    stepping.step(world, ops.FIRST_ACTION + action)
    _record(world, log)
    return world.machine.values[ops.REWARD]


@inline
def _record(world: World, log: Log) -> None:
    episode = index(log.cursor[EPISODE])
    log.returns[episode] += world.machine.values[ops.REWARD]
    if stepping.is_over(world):
        log.endings[episode] = REACHED_GOAL if world.machine.words[ops.ENDING] else DEAD_END
    if stepping.is_over(world) or log.steps[episode] >= log.horizon:
        log.cursor[EPISODE], log.cursor[UNDER_WAY] = log.cursor[EPISODE] + 1, 0


@entry
def play_baseline(world: World, log: Log, policy: int) -> None:
    """Plays at random, or repeats the action numbered `policy`."""
    while has_step(world, log):
        action = stepping.random_action(world) if policy == RANDOM_POLICY else policy
        if policy == RANDOM_POLICY or stepping.is_offered(world, action):
            take(world, log, action)
        else:
            fail(world.machine.words, world.machine.values, ops.ILLEGAL_ACTION, 0.0)
