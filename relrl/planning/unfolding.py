"""A belief over every state that the knowledge or the task can reach, whose counts are the true probabilities."""

from typing import Any

import numpy as np

from relrl.grounding import instructions as ops
from relrl.planning.optimistic.backups import weigh
from relrl.planning.optimistic.belief import NONE, Belief, Network, has_room
from relrl.planning.optimistic.expansion import add_edge, expand, state_number
from relrl.planning.optimistic.guide import Bridge
from relrl.planning.optimistic.search import place_action
from relrl.simulation import stepping
from relrl.simulation.draws import fail
from relrl.simulation.jit import entry, inline, kernel
from relrl.simulation.stepping import World

_STATES, _CHOICES = range(2)


@entry
def add_start(belief: Belief, words: np.ndarray, ends: bool) -> int:
    return state_number(belief, words, 0, ends)


@entry
def unfold(world: World, knowledge: World, bridge: Bridge, belief: Belief, done: np.ndarray) -> bool:
    """`done` counts the states that have been expanded and the choices that have been measured. Tells if all have."""
    agenda = belief.agenda[0]
    while agenda.work > 0 and not world.machine.words[ops.FAULT]:
        if agenda.expanding != NONE:
            if not expand(knowledge, belief):
                return False
        elif done[_CHOICES] < agenda.choices:
            if not _measure(world, bridge, belief, done[_CHOICES]):
                return False
            done[_CHOICES] += 1
        elif done[_STATES] < belief.table.size[0]:
            agenda.expanding = NONE if belief.network.states[done[_STATES]].expanded else done[_STATES]
            done[_STATES] += 1
        else:
            return True
    return False


@kernel
def _measure(world: World, bridge: Bridge, belief: Belief, number: int) -> bool:
    """Counts each true outcome by its probability. Without room it gives up, and starts afresh the next time."""
    network, agenda, machine = belief.network, belief.agenda[0], world.machine
    choice = network.choices[number]
    choice.reward_sum, edge = 0.0, choice.first_edge
    while edge:
        network.edges[edge].count, edge = 0.0, network.edges[edge].next
    stepping.enter(world, belief.table.rows[choice.state])
    action = place_action(world, bridge, choice.action)
    choice.barred = not stepping.is_offered(world, action)
    if choice.barred:
        return True
    stepping.first_outcome(world, ops.FIRST_ACTION + action)
    for _ in range(belief.walk[0].most // belief.walk[0].weight + 1):
        if not has_room(belief):
            return False
        target = state_number(belief, machine.words, ops.STATE + world.width, machine.words[ops.ENDING] != 0)
        network.edges[_edge_to(network, agenda, number, target)].count += machine.values[ops.PROBABILITY]
        choice.reward_sum += machine.values[ops.PROBABILITY] * machine.values[ops.REWARD]
        agenda.work -= 1
        if not stepping.next_outcome(world, ops.FIRST_ACTION + action):
            return True
    fail(machine.words, machine.values, ops.TOO_MANY_OUTCOMES, 0.0)
    return False


@inline
def _edge_to(network: Network, agenda: Any, choice: int, target: int) -> int:
    """The choice's state was expanded last, so its edges lead the target's list."""
    number, source = network.states[target].into, network.choices[choice].state
    while number and network.edges[number].source == source:
        if network.edges[number].choice == choice:
            return number
        number = network.edges[number].next_into
    return add_edge(network, agenda, choice, target, 0.0)


@entry
def weigh_all(network: Network, rules: np.ndarray, choices: int) -> None:
    for number in range(choices):
        choice = network.choices[number]
        weigh(network, rules[0], choice, network.states[choice.state].value)
