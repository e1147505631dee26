"""One step of a task: what the state offers, where an action leads, and whether the episode is over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.bits import lowest_bit
from relrl.simulation.draws import fail, next_trail
from relrl.simulation.jit import index, inline, kernel
from relrl.simulation.joint_sampling import Census, count_paths, sample_joint_action
from relrl.simulation.machine import Machine, execute, holds
from relrl.simulation.randomness import below


class World(NamedTuple):
    """A running task. `offered` begins with the state's listed actions."""

    machine: Machine
    gate: ops.Gate
    diagram: ops.Diagram
    offered: np.ndarray
    census: Census
    width: int


@inline
def transition(world: World, route: int) -> None:
    """Computes the next state, its ending and the reward, and leaves the state as it is."""
    words, values, width = world.machine.words, world.machine.values, world.width
    for offset in range(ops.STATE, ops.STATE + width):
        words[index(offset + width)], words[index(offset + 2 * width)] = words[index(offset)], 0
    words[ops.REWARD], words[ops.ENDING], values[ops.ACTION] = 0, 0, route
    execute(world.machine, route)
    if np.isnan(values[ops.REWARD]):
        fail(words, values, ops.BAD_REWARD, 0.0)


@inline
def load_state(world: World, state: np.ndarray) -> None:
    for offset in range(world.width):
        world.machine.words[index(ops.STATE + offset)] = state[index(offset)]


@inline
def copy_next_state(world: World, target: np.ndarray, start: int) -> None:
    for offset in range(world.width):
        target[index(start + offset)] = world.machine.words[index(ops.STATE + world.width + offset)]


@inline
def step(world: World, route: int) -> None:
    """Moves to a sampled successor, and finds what it offers."""
    transition(world, route)
    copy_next_state(world, world.machine.words, ops.STATE)
    offer(world)


@inline
def is_over(world: World) -> bool:
    return world.machine.words[ops.CANDIDATES] == 0


@inline
def offer(world: World) -> None:
    """Finds the actions of the state in hand. A state that ends the episode has none."""
    words = world.machine.words
    if words[ops.ENDING]:
        words[ops.CANDIDATES] = 0
    elif world.diagram.nodes:
        words[ops.CANDIDATES] = count_paths(world.machine, world.diagram, world.census) > 0
    elif len(world.gate.tests):
        words[ops.CANDIDATES] = _pass_gate(world.machine, world.gate, world.offered)
    else:
        words[ops.CANDIDATES] = len(world.gate.unconditional)


@kernel
def _pass_gate(machine: Machine, gate: ops.Gate, offered: np.ndarray) -> int:
    if len(gate.guards):
        execute(machine, ops.GUARDS)
    count = _pass_tests(machine, gate, 0, offered, len(gate.unconditional))
    for word in range(len(gate.watched)):
        bits = machine.words[ops.STATE + word] & gate.watched[word]
        while bits:
            count = _pass_tests(machine, gate, 1 + word * 64 + lowest_bit(bits), offered, count)
            bits &= bits - 1
    return count


@inline
def _pass_tests(machine: Machine, gate: ops.Gate, watcher: int, offered: np.ndarray, count: int) -> int:
    row, stop = np.int64(gate.starts[watcher]), gate.starts[watcher + 1]
    while row < stop:
        test = gate.tests[np.uint32(row)]
        row += 1
        if machine.words[test.word] & test.mask != test.want:
            row = np.int64(test.skip)
        elif test.action >= 0 and (test.route == 0 or holds(machine, test.route)):
            offered[np.uint32(count)] = test.action
            count += 1
    return count


@inline
def random_action(world: World) -> int:
    """A uniform choice among the actions on offer. A diagram's is left in the frame, for action number 0."""
    if world.diagram.nodes:
        sample_joint_action(world.machine, world.diagram.hops, world.census)
        return 0
    return world.offered[index(below(world.machine.words, world.machine.words[ops.CANDIDATES]))]


@inline
def is_offered(world: World, action: int) -> bool:
    """Whether a listed action, or the diagram's action in the frame, is applicable."""
    count = world.machine.words[ops.CANDIDATES]
    if world.diagram.nodes:
        return count > 0 and holds(world.machine, ops.CHECK_ACTION)
    if count == len(world.offered) - 1:
        return action >= 0
    found = False
    for place in range(count):
        found |= world.offered[place] == action
    return found


@inline
def first_outcome(world: World, route: int) -> None:
    """Like `transition`, for the first of the exact outcomes. Its probability is left in the frame."""
    world.machine.words[ops.PREFIX] = 0
    _outcome(world, route)


@inline
def next_outcome(world: World, route: int) -> bool:
    """Computes the next outcome, if there is one. Several may reach the same state."""
    if world.machine.words[ops.FAULT] or not next_trail(world.machine.words, world.machine.trail):
        return False
    _outcome(world, route)
    return True


@inline
def _outcome(world: World, route: int) -> None:
    words = world.machine.words
    words[ops.SCRIPTED], words[ops.DEPTH], world.machine.values[ops.PROBABILITY] = 1, 0, 1.0
    transition(world, route)
    words[ops.SCRIPTED] = 0


@inline
def enter(world: World, state: np.ndarray) -> None:
    """Takes up a given state: whether it ends the episode, and what it offers."""
    load_state(world, state)
    arrive(world)


@inline
def arrive(world: World) -> None:
    """Like `enter`, for the state in the frame."""
    transition(world, ops.ARRIVE)
    offer(world)
