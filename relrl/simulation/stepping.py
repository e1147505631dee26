"""One step of a task: what the state offers, where an action leads, and whether the episode is over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.draws import fail, next_trail
from relrl.simulation.interpreter import Machine, execute
from relrl.simulation.jit import inline, kernel, lowest_bit
from relrl.simulation.randomness import below, uniform

_TRAIL_LENGTH = 1024
_MOST_PATHS = 1e300
_SAMPLING_ATTEMPTS = 2_000
_BOLD_ATTEMPTS = 20


class World(NamedTuple):
    """A running task. `offered` begins with the state's listed actions; `paths` counts a diagram's open paths."""

    machine: Machine
    gate: ops.Gate
    diagram: ops.Diagram
    offered: np.ndarray
    paths: np.ndarray
    width: int


def new_world(program: ops.Program, seed: int = 0) -> World:
    words = program.frame.copy()
    words[ops.RANDOM] = np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0]
    machine = Machine(*program.code, words, words.view(np.float64), np.zeros((_TRAIL_LENGTH, 2), np.int64))
    offered = np.zeros(program.action_count + 1, np.int32)
    offered[: len(program.gate.unconditional)] = program.gate.unconditional
    return World(
        machine, program.gate, program.diagram, offered, np.zeros(len(program.diagram.starts) - 1), program.width
    )


@inline
def holds(machine: Machine, route: int) -> bool:
    execute(machine, route)
    return machine.values[ops.RESULT] != 0


@inline
def transition(world: World, route: int) -> None:
    """Computes the next state, its ending and the reward, and leaves the state as it is."""
    words, values, width = world.machine.words, world.machine.values, world.width
    for offset in range(ops.STATE, ops.STATE + width):
        words[offset + width], words[offset + 2 * width] = words[offset], 0
    words[ops.REWARD] = words[ops.ENDING] = 0
    execute(world.machine, route)
    if np.isnan(values[ops.REWARD]):
        fail(words, values, ops.BAD_REWARD, 0.0)


@inline
def load_state(world: World, state: np.ndarray) -> None:
    for offset in range(world.width):
        world.machine.words[ops.STATE + offset] = state[offset]


@inline
def copy_next_state(world: World, target: np.ndarray, start: int) -> None:
    for offset in range(world.width):
        target[start + offset] = world.machine.words[ops.STATE + world.width + offset]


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
    elif len(world.paths):
        words[ops.CANDIDATES] = _count_paths(world.machine, world.diagram, world.paths) > 0
    elif len(world.gate.tests):
        words[ops.CANDIDATES] = _pass_gate(world.machine, world.gate, world.offered)
    else:
        words[ops.CANDIDATES] = len(world.gate.unconditional)


@kernel
def _pass_gate(machine: Machine, gate: ops.Gate, offered: np.ndarray) -> int:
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


@kernel
def _count_paths(machine: Machine, diagram: ops.Diagram, paths: np.ndarray) -> float:
    if diagram.guarded or not paths[0]:
        execute(machine, ops.GUARDS)
        paths[0] = 1
        for node in range(len(paths) - 1, 0, -1):
            total = 0.0
            for number in range(diagram.starts[node], diagram.starts[node + 1]):
                edge = diagram.edges[np.uint32(number)]
                total += machine.values[edge.guard] * paths[edge.child]
            paths[node] = min(total, _MOST_PATHS)
    return paths[1]


@inline
def random_action(world: World) -> int:
    """A uniform choice among the actions on offer. A diagram's is left in the frame, for action number 0."""
    if len(world.paths):
        _sample_joint_action(world.machine, world.diagram, world.paths)
        return 0
    return world.offered[below(world.machine.words, world.machine.words[ops.CANDIDATES])]


@kernel
def _sample_joint_action(machine: Machine, diagram: ops.Diagram, paths: np.ndarray) -> None:
    """Rejects samples until one meets the constraints that the diagram does not, ever likelier to keep defaults."""
    for attempt in range(_SAMPLING_ATTEMPTS):
        machine.values[ops.CAUTION] = (attempt >= _BOLD_ATTEMPTS) * (attempt % 21) / 20
        execute(machine, ops.CLEAR_ACTION)
        node = 1
        while node:
            edge = diagram.edges[_random_edge(machine, diagram, paths, node)]
            if edge.route:
                execute(machine, edge.route)
            node = np.int64(edge.child)
        machine.values[ops.RESULT] = 1
        if holds(machine, ops.CHECK_SAMPLE):
            return
    fail(machine.words, machine.values, ops.NO_LEGAL_SAMPLE, 0.0)


@inline
def _random_edge(machine: Machine, diagram: ops.Diagram, paths: np.ndarray, node: int) -> int:
    point, chosen = uniform(machine.words) * paths[node], 0
    for number in range(diagram.starts[node], diagram.starts[node + 1]):
        edge = diagram.edges[np.uint32(number)]
        weight = machine.values[edge.guard] * paths[edge.child]
        if weight > 0 and point >= 0:
            chosen = number
        point -= weight
    return chosen


@inline
def is_offered(world: World, action: int) -> bool:
    """Whether a listed action, or the diagram's action in the frame, is applicable."""
    count = world.machine.words[ops.CANDIDATES]
    if len(world.paths):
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
    transition(world, ops.ARRIVE)
    offer(world)
