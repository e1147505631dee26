"""Acting on the steps that are left, by backward induction on a belief that is small enough to be swept whole.

The discounted planner still runs beside it. It breaks the ties, and takes over if the belief outgrows the sweep.
"""

from typing import Any

from relrl.planning.optimistic.belief import INTERVAL, NONE, UNINFORMED, Belief
from relrl.planning.optimistic.trees import maximise
from relrl.simulation.jit import entry, inline, kernel

_MOST_ENTRIES = 10_000
_MOST_SWEPT = 250_000
_ROUNDING = 1e-9


def most_entries(horizon: int) -> int:
    """How many states, choices, edges and nodes a belief may have in all."""
    return min(_MOST_ENTRIES, _MOST_SWEPT // horizon)


@entry
def counts_down(belief: Belief) -> bool:
    return _entries(belief) <= belief.rules[0].most_entries


@inline
def _entries(belief: Belief) -> int:
    agenda = belief.agenda[0]
    return belief.table.size[0] + agenda.choices + agenda.edges + agenda.nodes


@kernel
def best_in_time(belief: Belief, favourite: int, left: int, may_sweep: bool) -> int:
    """The best choice with `left` steps to go, in the state where the discounted planner has that `favourite`."""
    choices, agenda = belief.network.choices, belief.agenda[0]
    if not agenda.swept or (may_sweep and agenda.has_news):
        _sweep(belief)
    best, state = favourite, belief.network.states[choices[favourite].state]
    highest = value_in_time(belief, favourite, left)
    for place in range(state.first_choice, state.first_choice + state.choices):
        if not choices[place].barred:
            value, noise = value_in_time(belief, place, left), _ROUNDING * abs(highest)
            is_sooner = best != favourite and choices[place].value > choices[best].value
            if value > highest + noise or (value >= highest - noise and is_sooner):
                best, highest = place, value
    return best


@inline
def _sweep(belief: Belief) -> None:
    """Row n of the stages holds the value of each state with n steps to go."""
    network, rules, agenda = belief.network, belief.rules[0], belief.agenda[0]
    agenda.swept, agenda.has_news = belief.table.size[0], False
    agenda.work -= rules.horizon * _entries(belief) // 4
    for left in range(1, rules.horizon):
        for number in range(agenda.swept):
            state, decided = network.states[number], False
            best = 0.0 if state.expanded else _most(rules, left)
            for place in range(state.first_choice, state.first_choice + state.choices):
                if not network.choices[place].barred:
                    value = _rate(belief, place, left)
                    best, decided = max(best, value) if decided else value, True
            belief.stages[left, number] = best


@entry
def value_in_time(belief: Belief, number: int, left: int) -> float:
    """A choice's value with `left` steps to go, given the last sweep."""
    return _rate(belief, number, left)


@inline
def _rate(belief: Belief, number: int, left: int) -> float:
    network, rules, choice = belief.network, belief.rules[0], belief.network.choices[number]
    if not choice.known and rules.optimism == UNINFORMED:
        return _most(rules, left)
    if not choice.known and rules.optimism == INTERVAL:
        for place in range(choice.tree, choice.tree + network.nodes[choice.tree].size):
            if network.nodes[place].label == NONE:
                edge = network.edges[network.nodes[place].edge]
                network.nodes[place].worth = edge.reward + _later(belief, edge.target, left - 1)
        return min(maximise(network.nodes, network.branches, choice.tree), _most(rules, left))
    value, place = choice.reward if choice.known else -1e308, choice.first_edge
    while place:
        edge = network.edges[place]
        later, place = _later(belief, edge.target, left - 1), edge.next
        if choice.known:
            value += edge.weight * later
        elif edge.foreseen:
            value = max(value, edge.reward + later)
    return min(value, _most(rules, left))


@inline
def _later(belief: Belief, state: int, left: int) -> float:
    rules, is_new = belief.rules[0], state >= belief.agenda[0].swept
    return rules.own_discount * (_most(rules, left) if is_new and left else belief.stages[left, state])


@inline
def _most(rules: Any, left: int) -> float:
    return min(rules.most_per_step * left + rules.most_at_goal, rules.ceiling)
