"""Incremental replanning: a first-in, first-out list of the states whose successors have changed.

Where every step costs, the way ahead leads through states of ever higher value. As in D* Lite (Koenig and Likhachev,
2002), a fall is then not passed on to states well below the agenda's `focus`, whose values stay upper bounds. They are
postponed, and later taken up a band of values at a time, highest first, so that each is revised once for many falls.
In a dense belief a single fall would have most states backed up, so there all falls wait while there is a focus.
So do rises under a prior, which has no optimism to lose.
"""

from typing import Any

import numpy as np

from relrl.planning.optimistic.backups import back_up
from relrl.planning.optimistic.belief import NONE, PRIOR, Network
from relrl.planning.optimistic.estimates import bonus
from relrl.simulation.jit import index, inline, kernel

_STEEP = 16
"""A fall by half a step's cost counts as this many. Smaller ones are usually convergence, unless a bonus cuts costs."""
PATIENCE = 24 * _STEEP
"""How often a value may fall in one revision before the fall is taken to have no near end."""
_LONG_REVISION = 256
"""In backups for each state."""
_DENSE_EDGES, _DENSE_FAN_OUT = 200_000, 128
_BONUS_NOISE = 0.25
"""A change below this share of the best choice's bonus is not passed on: the next visits will change it by more."""


@inline
def enqueue(states: np.ndarray, agenda: Any, number: int) -> None:
    if not states[number].queued:
        states[number].queued, states[number].next_queued = True, NONE
        if agenda.first_queued == NONE:
            agenda.first_queued = number
        else:
            states[agenda.last_queued].next_queued = number
        agenda.last_queued = number


@kernel
def revise(network: Network, rules: Any, agenda: Any) -> None:
    """Backs up the queued states, and those that they affect, until none is left or the slice's work is done."""
    fan_out = agenda.edges // (agenda.expanded + 1)
    while agenda.first_queued != NONE or _take_up_band(network.states, rules, agenda):
        if agenda.work <= 0:
            return
        number = agenda.first_queued
        state = network.states[index(number)]
        agenda.first_queued, state.queued, state.searched = state.next_queued, False, NONE
        agenda.work, agenda.effort = agenda.work - 1 - state.choices - fan_out // 4, agenda.effort + 1
        _update(network, rules, agenda, number)
        agenda.backups += 1
        if rules.bonus and rules.discount == 1 and agenda.backups > _LONG_REVISION * agenda.expanded << agenda.restarts:
            _restart(network.states, agenda)
    agenda.level, agenda.patience, agenda.backups, agenda.restarts = -np.inf, PATIENCE, 0, 0
    while agenda.fallen != NONE:
        state = network.states[agenda.fallen]
        agenda.fallen, state.falls = state.next_fallen, 0


@inline
def _update(network: Network, rules: Any, agenda: Any, number: int) -> None:
    state = network.states[index(number)]
    value, idle = back_up(network, rules, number)
    scale, fall = min(abs(value), value - rules.floor), state.value - value
    noise = rules.tolerance + rules.relative * scale
    slack = rules.slack * min(scale, rules.ceiling - value)
    if rules.bonus and state.best != NONE and network.choices[state.best].known:
        noise += _BONUS_NOISE * bonus(rules, network.choices[state.best].visits, network.choices[state.best].samples)
    if -noise - 2 * slack <= fall <= noise and idle == state.idle:
        return
    only_fell = fall > 0 and idle == state.idle
    state.value, state.idle = value - slack * (fall > 0), idle
    _alert_predecessors(network, rules, agenda, number, only_fell)
    if fall > noise:
        _note_fall(network, rules, agenda, number, _STEEP if fall > rules.least_cost / 2 else 1)


@inline
def _alert_predecessors(network: Network, rules: Any, agenda: Any, number: int, only_fell: bool) -> None:
    """A fall matters only to a state whose best choice leads here. A rise waits only under a prior."""
    states, has_dropped = network.states, agenda.patience > PATIENCE
    level = -np.inf if has_dropped else max(agenda.level, _lowest_needed(states, rules, agenda))
    may_wait = only_fell or (rules.optimism == PRIOR and level == np.inf)
    agenda.epoch += 1
    into = states[index(number)].into
    while into:
        edge = network.edges[index(into)]
        source, into = states[index(edge.source)], edge.next_into
        if edge.source == number or (only_fell and not (edge.weight and source.best == edge.choice)):
            continue
        if may_wait and source.value < level:
            postpone(states, agenda, edge.source)
        else:
            enqueue(states, agenda, edge.source)


@inline
def _lowest_needed(states: np.ndarray, rules: Any, agenda: Any) -> float:
    if agenda.focus == NONE:
        return -np.inf
    is_dense = agenda.edges > max(_DENSE_EDGES, _DENSE_FAN_OUT * agenda.expanded)
    return np.inf if is_dense else states[index(agenda.focus)].value - rules.band


@inline
def postpone(states: np.ndarray, agenda: Any, number: int) -> None:
    state = states[index(number)]
    agenda.highest_postponed = max(agenda.highest_postponed, state.value)
    if not state.postponed:
        state.postponed, state.next_postponed, agenda.postponed = True, agenda.postponed, number


@kernel
def _take_up_band(states: np.ndarray, rules: Any, agenda: Any) -> bool:
    """Queues the highest of the postponed states, if the focus needs them. Tells whether it did."""
    needed = _lowest_needed(states, rules, agenda)
    if agenda.postponed == NONE or agenda.highest_postponed < needed:
        return False
    _take_up(states, agenda, max(needed, _highest_postponed(states, agenda) - rules.band))
    return agenda.first_queued != NONE


@kernel
def _take_up(states: np.ndarray, agenda: Any, level: float) -> None:
    """Queues the postponed states from this value up."""
    agenda.level = level
    number, agenda.postponed, agenda.highest_postponed = agenda.postponed, NONE, -np.inf
    while number != NONE:
        state = states[index(number)]
        following, state.postponed = state.next_postponed, False
        if state.value < agenda.level:
            postpone(states, agenda, number)
        else:
            enqueue(states, agenda, number)
        number = following


@inline
def _highest_postponed(states: np.ndarray, agenda: Any) -> float:
    """The agenda's own note of it misses the changes of states that were backed up while they waited."""
    highest, number = -np.inf, agenda.postponed
    while number != NONE:
        highest, number = max(highest, states[index(number)].value), states[index(number)].next_postponed
    return highest


@inline
def _note_fall(network: Network, rules: Any, agenda: Any, number: int, weight: int) -> None:
    state = network.states[index(number)]
    if not state.falls:
        state.next_fallen, agenda.fallen = agenda.fallen, number
    state.falls += weight
    if state.falls > agenda.patience:
        _drop(network, rules, agenda)


@kernel
def _drop(network: Network, rules: Any, agenda: Any) -> None:
    """States on a cycle hold each other up, and sink by one step's cost a round. From the floor they rise at once.

    A postponed state would lift them again, so none waits from here to the end of the revision.
    """
    _take_up(network.states, agenda, -np.inf)
    number, patience = agenda.fallen, agenda.patience
    agenda.patience += _STEEP
    while number != NONE:
        state = network.states[index(number)]
        if state.falls > patience // 4:
            state.value, state.falls = rules.floor, 1
            enqueue(network.states, agenda, number)
            if patience > PATIENCE + _STEEP:
                _drop_dependents(network, rules, agenda, number)
        number = state.next_fallen
    number = agenda.fallen
    while number != NONE:
        if network.states[index(number)].value == rules.floor:
            _alert_predecessors(network, rules, agenda, number, True)
        number = network.states[index(number)].next_fallen


@kernel
def _drop_dependents(network: Network, rules: Any, agenda: Any, root: int) -> None:
    """Where two drops have not sufficed, the states whose best choices lead here have been lifting it again."""
    states, stack = network.states, root
    states[root].next_searched = NONE
    while stack != NONE:
        into, stack = states[stack].into, states[stack].next_searched
        while into:
            edge = network.edges[into]
            source, into = states[edge.source], edge.next_into
            if edge.weight and source.best == edge.choice and source.value != rules.floor:
                source.value, source.next_searched, stack = rules.floor, stack, edge.source
                enqueue(states, agenda, edge.source)


@kernel
def _restart(states: np.ndarray, agenda: Any) -> None:
    """A cycle that its bonuses pay for climbs from the floor by a little each round. From above it rests at once."""
    agenda.restarts, agenda.epoch = agenda.restarts + 1, agenda.epoch + 1
    for number in range(len(states)):
        if states[number].choices:
            states[number].value = states[number].potential
            enqueue(states, agenda, number)
