"""The scores that a policy gives the single actions of a state, and their derivatives.

A part's hidden row is the sum of its links. A signal, such as "vehicle-at rises here by 0.6", makes one link from a
vector of weights, and one from each node that it speaks of, all as strong as the signal is.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from relrl.agents.joint_choice import IDLE
from relrl.agents.policy.softmax import Choice, list_parts
from relrl.concepts.derivatives import Tape, run_back
from relrl.concepts.operations import Circuit, product, run
from relrl.concepts.probe import MEASURE, Deduction, deduce
from relrl.grounding import instructions as ops
from relrl.simulation.jit import entry, index, inline, kernel
from relrl.simulation.lanes import LANES, add_to, filled, if_greater, load, store, total
from relrl.simulation.machine import Machine, execute
from relrl.simulation.stepping import World

MOST_NODES = 3
PART = np.dtype([("first", "u4"), ("stop", "u4"), ("shared", "i4"), ("own", "i4")])
"""Its signals, and the two vectors whose sum turns its hidden row into a score."""
SIGNAL = np.dtype(
    [
        *[("word", "u4"), ("baseline", "u4"), ("gain", "f4")],
        *[("vector", "i4"), ("matrix", "i4"), ("count", "i4"), ("nodes", "i4", MOST_NODES)],
    ]
)
"""It is the difference of two of the probe's words. The weights for a fall come after those for a rise."""
LINK = np.dtype([("out", "i4"), ("source", "i4"), ("weights", "i4"), ("strength", "f4")])
_NO_SOURCE = -1
_STALLING = 100.0
_FAINTEST = 1e-4


class Places(NamedTuple):
    """Where the circuit's stages begin: three among its operations, and four among its rows. Then the probe's flags."""

    concepts: int
    layers: int
    critic: int
    first_row: int
    node_rows: int
    critic_row: int
    part_rows: int
    touched: int
    stalls: int


class Actor(NamedTuple):
    circuit: Circuit
    probe: Machine
    choice: Choice
    parts: np.ndarray
    signals: np.ndarray
    links: np.ndarray
    link_count: np.ndarray
    places: Places
    deduction: Deduction


@kernel
def look(world: World, actor: Actor, time_left: int) -> None:
    """Takes in the world's state: its concepts, the parts on offer and their links. No weight has a say yet."""
    list_parts(world, actor.choice)
    _measure(world, actor, time_left)
    run(actor.circuit, actor.places.concepts, actor.places.layers, actor.circuit.rows)


@entry
def score(actor: Actor, weights: np.ndarray, criticise: bool) -> None:
    """Scores the parts in sight. With `criticise`, it also fills the critic's row."""
    circuit, places, choice = actor.circuit, actor.places, actor.choice
    _clear(circuit.rows, places.first_row, places.part_rows + choice.offered[0])
    run(circuit, places.layers, len(circuit.operations) if criticise else places.critic, weights)
    for number in range(actor.link_count[0]):
        link = actor.links[number]
        row = (
            load(weights, link.weights)
            if link.source < 0
            else product(circuit.rows, link.source, weights, link.weights)
        )
        add_to(circuit.rows, link.out, link.strength * row)
    for place in range(choice.offered[0]):
        part, row = choice.offered[place + 1], load(circuit.rows, places.part_rows + place)
        choice.menu.values[part] = total(if_greater(row, 0.0, row, 0.0) * _reader(actor.parts[part], weights))
    # Where practice finds no hope, all actions look alike. A greedy policy that picked this one would wait for ever.
    choice.menu.values[IDLE] -= _STALLING * actor.probe.values[places.stalls]


@inline
def _reader(part: Any, weights: np.ndarray) -> Any:
    return load(weights, part.shared) + load(weights, part.own)


@inline
def _clear(rows: np.ndarray, first: int, stop: int) -> None:
    for row in range(first, stop):
        store(rows, row, filled(0.0))


@inline
def _measure(world: World, actor: Actor, time_left: int) -> None:
    probe, places, links = actor.probe, actor.places, actor.links
    for word in range(ops.STATE, ops.STATE + world.width):
        probe.words[word] = world.machine.words[word]
    for number in range(actor.link_count[0]):
        probe.values[places.touched + max(0, links[number].source - places.node_rows)] = 0
    probe.values[actor.circuit.time_left], count = time_left, 0
    execute(probe, MEASURE)
    if len(actor.deduction.cases):
        deduce(actor.deduction, probe)
    for place in range(actor.choice.offered[0]):
        part = actor.choice.offered[place + 1]
        execute(probe, ops.FIRST_ACTION + part)
        for number in range(actor.parts[part].first, actor.parts[part].stop):
            signal = actor.signals[index(number)]
            change = (probe.values[signal.word] - probe.values[signal.baseline]) * signal.gain
            if abs(change) > _FAINTEST:
                count = _link(actor, signal, change, places.part_rows + place, count)
    actor.link_count[0] = count


@inline
def _link(actor: Actor, signal: Any, change: float, out: int, count: int) -> int:
    falls, strength = change < 0, 2 - 2 / (1 + abs(change))
    for number in range(-1, signal.count):
        link = actor.links[index(count)]
        link.out, link.source, link.weights, link.strength = out, _NO_SOURCE, signal.vector + falls, strength
        if number >= 0:
            link.source = actor.places.node_rows + signal.nodes[number]
            link.weights = signal.matrix + (falls * signal.count + number) * LANES
            actor.probe.values[actor.places.touched + signal.nodes[number]] = 1
        count += 1
    return count


@inline
def value(actor: Actor, weights: np.ndarray, verdict: int) -> float:
    """The critic's estimate, by the vector of one task."""
    return total(load(actor.circuit.rows, actor.places.critic_row) * load(weights, verdict))


@entry
def add_gradient(actor: Actor, weights: np.ndarray, tape: Tape, verdict: int, value_slope: float) -> None:
    """Of the sum of each part's score times its `usage`, and of the critic's estimate times `value_slope`."""
    rows, places, choice, slopes = actor.circuit.rows, actor.places, actor.choice, tape.slopes
    _clear(slopes, places.first_row, places.part_rows)
    store(slopes, places.critic_row, value_slope * load(weights, verdict))
    add_to(tape.gradient, verdict, value_slope * load(rows, places.critic_row))
    for place in range(choice.offered[0]):
        part, row = actor.parts[choice.offered[place + 1]], load(rows, places.part_rows + place)
        slope = if_greater(row, 0.0, choice.usage[choice.offered[place + 1]], 0.0)
        add_to(tape.gradient, part.shared, slope * row)
        add_to(tape.gradient, part.own, slope * row)
        store(slopes, places.part_rows + place, slope * _reader(part, weights))
    for number in range(actor.link_count[0]):
        link = actor.links[number]
        slope = link.strength * load(slopes, link.out)
        if link.source < 0:
            add_to(tape.gradient, link.weights, slope)
        else:
            for lane in range(LANES):
                add_to(tape.gradient, link.weights + lane, rows[index(link.source), lane] * slope)
            add_to(slopes, link.source, link.strength * product(slopes, link.out, tape.transposed, link.weights))
    run_back(actor.circuit, places.layers, len(actor.circuit.operations), tape)
