"""Steps a batch of episodes in one world, and writes what Gymnasium wants to see."""

from typing import Any, NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation import stepping
from relrl.simulation.jit import entry, inline
from relrl.simulation.machine import holds
from relrl.simulation.pinning import unpin
from relrl.simulation.stepping import World

FIELD = np.dtype([("place", "u4"), ("word", "u4"), ("mask", "i8"), ("codes", "i4"), ("size", "i4")])
"""Links a place in a vector to a bit of the frame, or with no `mask` to a word. If `size` is positive the value is
an object, and is translated by the table from `codes` on. If it is `WHOLE`, the value is rounded."""
WHOLE = -1

STEP, RESET, ENTER, WAIT = range(4)
"""The orders that an episode can have. ENTER begins one in the state that its row holds."""
DONE, FAULTED = -1, -2


class Batch(NamedTuple):
    """Arrays with a row for each episode, and the tables that read and write them."""

    orders: np.ndarray
    choices: np.ndarray
    settings: np.ndarray
    states: np.ndarray
    steps: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray
    flags: np.ndarray
    readings: np.ndarray
    observed: np.ndarray
    controlled: np.ndarray
    codes: np.ndarray
    start: np.ndarray
    horizon: int


@inline
def _write_action(world: World, batch: Batch, row: int) -> bool:
    """Puts a row of settings in the frame, and tells whether they are values of their fluents."""
    words, valid = world.machine.words, True
    for number in range(len(batch.controlled)):
        field = batch.controlled[number]
        value = batch.settings[row, field.place]
        value = np.rint(value) if field.size else value
        if not (0 <= value < field.size if field.size > 0 else np.isfinite(value)):
            valid = False
        elif field.mask:
            words[field.word] = words[field.word] & ~field.mask | field.mask * np.int64(value)
        else:
            world.machine.values[field.word] = batch.codes[field.codes + int(value)] if field.size > 0 else value
    return valid


@inline
def _is_legal(world: World, batch: Batch, row: int) -> bool:
    if world.diagram.nodes:
        stepping.load_state(world, batch.states[row])
        return not batch.terminated[row] and _write_action(world, batch, row) and holds(world.machine, ops.CHECK_ACTION)
    return 0 <= batch.choices[row] < batch.masks.shape[1] and batch.masks[row, batch.choices[row]] != 0


@inline
def _observe(world: World, batch: Batch, row: int) -> None:
    words = world.machine.words
    if batch.flags.shape[1]:
        flags = batch.flags[row]
        for number in range(len(batch.observed)):
            field = batch.observed[number]
            flags[field.place] = words[field.word] & field.mask != 0
        return
    for number in range(len(batch.observed)):
        field = batch.observed[number]
        value = np.float64(words[field.word] & field.mask != 0) if field.mask else world.machine.values[field.word]
        batch.readings[row, field.place] = batch.codes[field.codes + int(value)] if field.size > 0 else value


@inline
def _record(world: World, batch: Batch, row: int) -> None:
    count, mask = world.machine.words[ops.CANDIDATES], batch.masks[row]
    stepping.copy_next_state(world, batch.states[row], 0)
    batch.rewards[row], batch.terminated[row] = world.machine.values[ops.REWARD], count == 0
    batch.truncated[row] = count != 0 and batch.steps[row] >= batch.horizon
    if len(mask) and (len(world.gate.tests) or not count or not batch.steps[row]):
        for action in range(len(mask)):
            mask[action] = 0
        for place in range(count):
            mask[world.offered[place]] = 1


@entry
def advance(pinned: Any) -> int:
    """Carries out each episode's order, and gives DONE or FAULTED. An illegal action stops all, and gives its row."""
    world, batch = unpin(pinned)
    for row in range(len(batch.orders)):
        if batch.orders[row] == STEP and not _is_legal(world, batch, row):
            return row
    for row in range(len(batch.orders)):
        order = batch.orders[row]
        if order != WAIT and not world.machine.words[ops.FAULT]:
            stepping.load_state(world, batch.start if order == RESET else batch.states[row])
            _write_action(world, batch, row)
            opening = ops.START if order == RESET else ops.ARRIVE
            stepping.step(world, ops.FIRST_ACTION + batch.choices[row] if order == STEP else opening)
            batch.steps[row] = batch.steps[row] + 1 if order == STEP else 0
            _record(world, batch, row)
            _observe(world, batch, row)
    return FAULTED if world.machine.words[ops.FAULT] else DONE
