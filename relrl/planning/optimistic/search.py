"""Planning from the current state: find the unexpanded states that the greedy policy may reach, expand them, revise.

An unexpanded state is worth Vmax, so values stay optimistic, and the search ends when the policy meets none
(Hansen and Zilberstein's LAO*). The agenda holds all of its progress, so it can stop at any point and go on later.
"""

from typing import Any

import numpy as np

from relrl.grounding import instructions as ops
from relrl.planning.optimistic.belief import NONE, Belief, Network, has_room
from relrl.planning.optimistic.countdown import counts_down
from relrl.planning.optimistic.expansion import expand, state_number
from relrl.planning.optimistic.guide import Bridge
from relrl.planning.optimistic.revision import enqueue, revise
from relrl.simulation import stepping
from relrl.simulation.draws import fail
from relrl.simulation.jit import inline, kernel
from relrl.simulation.randomness import below
from relrl.simulation.stepping import World

_EFFORT_PER_EXPANSION = 32
_ENTRIES_PER_STATE = 5


@inline
def decide(world: World, knowledge: World, bridge: Bridge, belief: Belief, thorough: bool) -> int:
    """One of the best choices in the world's state, or NONE if Python must first make room, or hear Ctrl-C.

    Unless it is `thorough`, states of much lower value may be left with values that are too high.
    """
    network, rules, agenda = belief.network, belief.rules[0], belief.agenda[0]
    while has_room(belief):
        number = state_number(belief, world.machine.words, ops.STATE, False)
        state, agenda.focus = network.states[number], NONE if thorough else number
        if not _catch_up(knowledge, belief):
            break
        if not state.expanded:
            agenda.expanding = number
        elif not state.visited:
            _bar_inapplicable(world, bridge, network, agenda, number)
        elif _is_settled(network, rules, agenda, number):
            if state.best == NONE:
                fail(world.machine.words, world.machine.values, ops.ILLEGAL_ACTION, 0.0)
                break
            _break_tie(network, rules, state, world.machine.words)
            if not _may_look_ahead(belief) or not _find_tips(network, agenda, number):
                agenda.effort = 0
                return state.best
            # Expanding in step with the effort of revising keeps a long search from taking quadratic time.
            agenda.eager, agenda.next_eager = agenda.effort // _EFFORT_PER_EXPANSION, belief.table.size[0]
            agenda.effort = 0
    return NONE


@inline
def _is_settled(network: Network, rules: Any, agenda: Any, number: int) -> bool:
    """Rates the state's choices afresh, since revision keeps only the best up to date."""
    epoch, agenda.work = agenda.epoch, agenda.work + 1
    enqueue(network.states, agenda, number)
    revise(network, rules, agenda)
    return agenda.epoch == epoch


@inline
def _catch_up(knowledge: World, belief: Belief) -> bool:
    """Does the expansions and then the revision on the agenda. Tells whether they are done."""
    agenda, states = belief.agenda[0], belief.network.states
    while agenda.expanding != NONE or agenda.tips != NONE or agenda.eager or _lists_more(belief):
        if agenda.expanding != NONE:
            if not expand(knowledge, belief):
                return False
        elif agenda.tips != NONE:
            agenda.expanding, agenda.tips = agenda.tips, states[agenda.tips].next_searched
        elif not _may_look_ahead(belief):
            agenda.eager = 0
        else:
            agenda.expanding = _next_in_line(belief)
            agenda.eager = max(agenda.eager - 1, 0)
    if belief.rules[0].has_potential and agenda.rated < belief.table.size[0]:
        return False
    if agenda.first_queued != NONE or agenda.postponed != NONE:
        revise(belief.network, belief.rules[0], agenda)
    return agenda.work > 0 and has_room(belief)


@inline
def _next_in_line(belief: Belief) -> int:
    """The next unexpanded state beyond the latest tips, or else the oldest. There must be one."""
    agenda, states = belief.agenda[0], belief.network.states
    while agenda.eager and agenda.next_eager < belief.table.size[0]:
        if not states[agenda.next_eager].expanded:
            return agenda.next_eager
        agenda.next_eager += 1
    while states[agenda.next_listed].expanded:
        agenda.next_listed += 1
    return agenda.next_listed


@inline
def _lists_more(belief: Belief) -> bool:
    """The countdown may go where the discounted policy would not, so it has every state expanded."""
    return counts_down(belief) and _may_look_ahead(belief)


@inline
def _may_look_ahead(belief: Belief) -> bool:
    """Outcomes count before they merge into edges, so that the lookahead bounds time as well as memory."""
    agenda, most = belief.agenda[0], belief.rules[0].lookahead
    entries = agenda.choices + belief.walk[0].listed + agenda.nodes
    return agenda.expanded < belief.table.size[0] < most and entries < _ENTRIES_PER_STATE * most


@inline
def place_action(world: World, bridge: Bridge, action: int) -> int:
    """The true task's number for one of the guide's actions."""
    for offset in range(bridge.words.shape[1]):
        world.machine.words[bridge.start + offset] = bridge.words[action, offset]
    return bridge.numbers[action]


@kernel
def _bar_inapplicable(world: World, bridge: Bridge, network: Network, agenda: Any, number: int) -> None:
    """On arriving, the agent sees which actions hidden preconditions rule out."""
    state = network.states[number]
    for place in range(state.first_choice, state.first_choice + state.choices):
        choice = network.choices[place]
        choice.barred = not stepping.is_offered(world, place_action(world, bridge, choice.action))
    state.visited = agenda.has_news = True
    enqueue(network.states, agenda, number)


@inline
def _break_tie(network: Network, rules: Any, state: Any, random: np.ndarray) -> None:
    enough, ties = network.choices[state.best].value - rules.tolerance / 2, 0
    for place in range(state.first_choice, state.first_choice + state.choices):
        if network.choices[place].value >= enough and not network.choices[place].barred:
            ties += 1
            if ties == 1 or below(random, ties) == 0:
                state.best = place


@kernel
def _find_tips(network: Network, agenda: Any, root: int) -> bool:
    """Lists the unexpanded states that the best choices may lead to.

    It skips the states that were searched in this era and have not been backed up since. A thorough search starts a new
    era if any value has changed, since a state far ahead may have turned to another choice that is just as good.
    """
    if agenda.focus == NONE:
        agenda.era = agenda.epoch
    states, era, stack = network.states, agenda.era % 2**31, root
    states[root].next_searched, states[root].searched = NONE, era
    while stack != NONE:
        state = states[stack]
        stack, agenda.effort, agenda.work = state.next_searched, agenda.effort + 1, agenda.work - 1
        number = network.choices[state.best].first_edge if state.best != NONE else 0
        while number:
            edge = network.edges[number]
            target, number = states[edge.target], edge.next
            if edge.weight and target.searched != era:
                target.searched = era
                if target.expanded:
                    target.next_searched, stack = stack, edge.target
                else:
                    target.next_searched, agenda.tips = agenda.tips, edge.target
    if agenda.tips != NONE:
        agenda.era = agenda.epoch = agenda.epoch + 1
    return agenda.tips != NONE
