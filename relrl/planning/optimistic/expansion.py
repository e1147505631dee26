"""Adding a state's choices to a belief, with the outcomes that the knowledge foresees for them."""

from typing import Any

import numpy as np

from relrl.grounding import instructions as ops
from relrl.planning.optimistic.belief import INTERVAL, NONE, PRIOR, UNINFORMED, Belief, Network, has_room
from relrl.planning.optimistic.estimates import adopt_estimate
from relrl.planning.optimistic.revision import enqueue
from relrl.planning.optimistic.trees import add_leaf, finish_tree
from relrl.planning.tables import intern
from relrl.planning.walk import FINISHED, NEW_ACTION, SAME_ACTION, advance
from relrl.simulation.bits import popcount
from relrl.simulation.jit import inline, kernel
from relrl.simulation.stepping import World

_OUTCOME_WORK = 4


@kernel
def state_number(belief: Belief, words: np.ndarray, start: int, ends: bool) -> int:
    """The number of the state at `words[start:]`. A new one is worth Vmax, or nothing if it ends the episode."""
    count = belief.table.size[0]
    number = intern(belief.table, words, start)
    state, agenda = belief.network.states[number], belief.agenda[0]
    if number == count:
        state.value = state.potential = 0.0 if ends else belief.rules[0].ceiling
        if belief.rules[0].lure and not ends:
            state.value -= belief.rules[0].lure * _unmet_goals(belief.goal, words, start)
        state.best, state.idle, state.expanded = NONE, True, ends
        agenda.expanded += ends
    elif ends and (state.choices or not state.expanded):
        agenda.expanded += not state.expanded
        state.choices, state.expanded = 0, True
        enqueue(belief.network.states, agenda, number)
    return number


@kernel
def _unmet_goals(goal: np.ndarray, words: np.ndarray, start: int) -> int:
    count = 0
    for offset in range(goal.shape[1]):
        count += popcount(goal[0, offset] & words[start + offset] | goal[1, offset] & ~words[start + offset])
    return count


@kernel
def add_edge(network: Network, agenda: Any, choice: int, target: int, reward: float) -> int:
    number = agenda.edges
    edge, owner = network.edges[number], network.choices[choice]
    edge.target, edge.source, edge.choice, edge.reward = target, owner.state, choice, reward
    edge.next, owner.first_edge = owner.first_edge, number
    edge.next_into, network.states[target].into = network.states[target].into, number
    agenda.edges += 1
    return number


@inline
def observed_edge(network: Network, agenda: Any, choice: int, target: int, reward: float) -> int:
    """The choice's edge to the target whose reward is nearest. It is added if there is none."""
    nearest, distance, number = 0, np.inf, network.choices[choice].first_edge
    while number:
        edge = network.edges[number]
        if edge.target == target and (not nearest or abs(edge.reward - reward) < distance):
            nearest, distance = number, abs(edge.reward - reward)
        number = edge.next
    return nearest or add_edge(network, agenda, choice, target, reward)


@kernel
def expand(knowledge: World, belief: Belief) -> bool:
    """Goes on with the state that the agenda is expanding. Tells whether it is done."""
    agenda, rules, network = belief.agenda[0], belief.rules[0], belief.network
    state = network.states[agenda.expanding]
    while agenda.work > 0 and has_room(belief) and not knowledge.machine.words[ops.FAULT]:
        agenda.work -= _OUTCOME_WORK * belief.walk[0].weight + knowledge.width // 8
        event = advance(knowledge, belief.walk, belief.table.rows[agenda.expanding], rules.all_outcomes)
        if event != SAME_ACTION and state.choices:
            _finish_choice(belief, network.choices[agenda.choices - 1])
        if event == FINISHED:
            enqueue(network.states, agenda, agenda.expanding)
            state.expanded, agenda.expanded, agenda.expanding = True, agenda.expanded + 1, NONE
            return True
        if event == NEW_ACTION:
            choice = network.choices[agenda.choices]
            choice.state, choice.action, choice.tree = agenda.expanding, belief.walk[0].action, agenda.nodes
            state.first_choice, state.choices = agenda.choices - state.choices, state.choices + 1
            agenda.choices += 1
        if rules.optimism != UNINFORMED:
            _add_outcome(knowledge, belief, agenda.choices - 1)
    return False


@inline
def _add_outcome(knowledge: World, belief: Belief, choice: int) -> None:
    machine, network, rules = knowledge.machine, belief.network, belief.rules[0]
    target = state_number(belief, machine.words, ops.STATE + knowledge.width, machine.words[ops.ENDING] != 0)
    reward = machine.values[ops.REWARD]
    reward = reward / rules.rho if reward < 0 else reward * rules.rho  # Section 6.3
    # This choice is the latest, so its edges lead the target's list.
    number = network.states[target].into
    while number and network.edges[number].choice == choice and network.edges[number].reward != reward:
        number = network.edges[number].next_into
    if not number or network.edges[number].choice != choice:
        number = add_edge(network, belief.agenda[0], choice, target, reward)
        network.edges[number].foreseen = True
    if rules.optimism == INTERVAL:
        add_leaf(belief, machine.words, machine.trail, number)


@inline
def _finish_choice(belief: Belief, choice: Any) -> None:
    rules, number = belief.rules[0], choice.first_edge
    if rules.optimism == INTERVAL:
        finish_tree(belief, choice.tree, choice.state)
    elif rules.optimism == PRIOR:
        while number:
            edge = belief.network.edges[number]
            edge.count, number = rules.pseudo_count, edge.next
            choice.samples += rules.pseudo_count
            choice.reward_sum += rules.pseudo_count * edge.reward
        adopt_estimate(belief.network.edges, rules, choice)
