"""Incremental replanning: a first-in, first-out list of the states whose successors have changed."""

from typing import Any

import numpy as np

from relrl.planning.backups import back_up
from relrl.planning.belief import NONE, Network
from relrl.simulation.jit import index, inline, kernel

_STEEP = 16
"""A fall by half a step's cost counts as this many. Smaller ones are usually convergence, unless a bonus cuts costs."""
PATIENCE = 24 * _STEEP
"""How often a value may fall in one revision before the fall is taken to have no near end."""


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
    while agenda.first_queued != NONE and agenda.work > 0:
        number = agenda.first_queued
        state = network.states[index(number)]
        agenda.first_queued, state.queued = state.next_queued, False
        agenda.work, agenda.effort = agenda.work - 1 - state.choices, agenda.effort + 1
        value, idle = back_up(network, rules, number)
        scale = min(abs(value), value - rules.floor)
        noise, slack = rules.tolerance + rules.relative * scale, rules.slack * min(scale, rules.ceiling - value)
        if not -noise <= value - state.value <= noise + 2 * slack or idle != state.idle:
            fall, only_fell = state.value - value, value < state.value and idle == state.idle
            state.value, state.idle = value - slack * (fall > 0), idle
            _alert_predecessors(network, agenda, number, only_fell)
            if fall > noise:
                _note_fall(network, rules, agenda, number, _STEEP if fall > rules.least_cost / 2 else 1)
    while agenda.first_queued == NONE and agenda.fallen != NONE:
        state = network.states[agenda.fallen]
        agenda.fallen, agenda.patience, state.falls = state.next_fallen, PATIENCE, 0


@inline
def _alert_predecessors(network: Network, agenda: Any, number: int, only_fell: bool) -> None:
    """A fall matters only to a state whose best choice leads here."""
    agenda.epoch += 1
    into = network.states[index(number)].into
    while into:
        edge = network.edges[index(into)]
        if edge.source != number and (not only_fell or network.states[index(edge.source)].best == edge.choice):
            enqueue(network.states, agenda, edge.source)
        into = edge.next_into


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
    """States on a cycle hold each other up, and sink by one step's cost a round. From the floor they rise at once."""
    number = agenda.fallen
    while number != NONE:
        state = network.states[index(number)]
        if state.falls > agenda.patience // 4:
            state.value, state.falls = rules.floor, 1
            enqueue(network.states, agenda, number)
        number = state.next_fallen
    number = agenda.fallen
    while number != NONE:
        if network.states[index(number)].value == rules.floor:
            _alert_predecessors(network, agenda, number, True)
        number = network.states[index(number)].next_fallen
    agenda.patience += _STEEP
