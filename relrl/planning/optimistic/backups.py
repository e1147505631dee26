"""Bellman backups on a belief: Equation 1 of Grześ and Kudenko (2010), with their Table 1 for unknown choices."""

from typing import Any

import numpy as np

from relrl.planning.optimistic.belief import BEST_OUTCOME, INTERVAL, NONE, SHAPED, UNINFORMED, Network
from relrl.planning.optimistic.trees import maximise
from relrl.simulation.jit import index, inline, kernel

_LAST_RESORT = 0.1
"""After n visits, an outcome that has not been seen is given this chance, over n, of happening on one more try."""
_SELF_CONSISTENCY_ROUNDS = 8


@kernel
def back_up(network: Network, rules: Any, number: int) -> tuple[float, bool]:
    """Rates the state's choices and notes the best. Gives its value, and whether the state may idle."""
    state = network.states[index(number)]
    value, idle = state.value, False
    # The most hopeful probabilities depend on the state's own value, if a choice may lead back to it.
    for _ in range(_SELF_CONSISTENCY_ROUNDS if rules.optimism == INTERVAL else 1):
        assumed, value, idle, loops, state.best = value, 0.0, False, False, NONE
        for place in range(state.first_choice, state.first_choice + state.choices):
            choice = network.choices[index(place)]
            if not choice.barred:
                choice.value, free, loop = _rate(network, rules, choice, assumed)
                idle, loops = idle or free, loops or loop
                if state.best == NONE or choice.value > value:
                    value, state.best = choice.value, place
        if abs(value - assumed) <= rules.tolerance + rules.relative * abs(value) or not (loops or value < assumed):
            break
    return value, idle or state.best == NONE or not rules.may_idle


@inline
def _rate(network: Network, rules: Any, choice: Any, own_value: float) -> tuple[float, bool, bool]:
    """The value of repeating the choice until the state changes, whether it may idle, and whether it may stay."""
    if not choice.known:
        if rules.optimism != BEST_OUTCOME and rules.optimism != INTERVAL:
            return _by_potential(network, rules, choice), True, False
        best = network.edges[weigh(network, rules, choice, own_value)]
        if rules.optimism == BEST_OUTCOME and not rules.toll:  # Nothing idles, so the other outcomes do not matter.
            stays = best.target == choice.state
            value = best.reward + rules.discount * network.states[index(best.target)].value
            value = _repeated(rules, best.reward, 1.0) if stays else value
            return min(max(value, rules.floor), rules.ceiling), False, stays
    total, staying = choice.reward - rules.toll, 0.0
    windfall = min(rules.most_per_step + rules.most_at_goal, rules.ceiling)
    unseen = windfall if rules.optimism == UNINFORMED else rules.floor
    idle, may_idle, number = choice.reward == 0, False, choice.first_edge
    while number:
        edge = network.edges[index(number)]
        target, number = network.states[index(edge.target)], edge.next
        may_idle |= edge.reward == 0 and target.idle
        if edge.target == choice.state:
            staying += edge.weight
        elif edge.weight:
            total += rules.discount * edge.weight * target.value
            idle &= target.idle
        elif not edge.count:
            unseen = max(unseen, edge.reward + rules.discount * target.value)
    value = _repeated(rules, total, staying)
    if choice.visits:
        # An estimate can lose the goal. One try for what was never seen is then still worth more than nothing.
        value = max(value, rules.floor + _LAST_RESORT / choice.visits * (unseen - rules.floor))
    idle = rules.may_idle and (idle or (may_idle and not choice.known and rules.optimism == BEST_OUTCOME))
    return min(max(value, 0.0 if idle else rules.floor), rules.ceiling), idle, staying > 0


@inline
def _repeated(rules: Any, total: float, staying: float) -> float:
    leaving = 1 - rules.discount * staying
    if leaving > 1e-12:
        return total / leaving
    return rules.ceiling if total > 0 else rules.floor if total < 0 else 0.0


@inline
def _by_potential(network: Network, rules: Any, choice: Any) -> float:
    """Section 7's Vmax + max F for a shaped model, and Rmax's own Vmax, less the shaping's offset of -Φ(s)."""
    if rules.optimism != SHAPED:
        return network.states[choice.state].potential
    best, number = rules.floor, choice.first_edge
    while number:
        edge = network.edges[index(number)]
        best = max(best, max(edge.reward, 0.0) + rules.discount * network.states[index(edge.target)].potential)
        number = edge.next
    return min(best, rules.ceiling)


@inline
def weigh(network: Network, rules: Any, choice: Any, own_value: float) -> int:
    """Sets an unknown choice's most hopeful weights that the knowledge allows, and its reward. Gives its best edge."""
    best, highest, number = 0, -np.inf, choice.first_edge
    while number:
        edge = network.edges[index(number)]
        edge.weight, worth = 0.0, edge.reward + rules.discount * network.states[index(edge.target)].value
        if edge.target == choice.state:
            worth = _repeated(rules, edge.reward, 1.0)
        if edge.foreseen and (not best or worth > highest):
            best, highest = number, worth
        number = edge.next
    if rules.optimism == INTERVAL:
        _weigh_tree(network, rules.discount, choice, own_value)
    else:
        network.edges[best].weight, choice.reward = 1.0, network.edges[best].reward
    return best


@kernel
def _weigh_tree(network: Network, discount: float, choice: Any, own_value: float) -> None:
    nodes, root = network.nodes, choice.tree
    for number in range(root, root + nodes[root].size):
        if nodes[number].label == NONE:
            edge = network.edges[nodes[number].edge]
            later = own_value if edge.target == choice.state else network.states[index(edge.target)].value
            nodes[number].worth = edge.reward + discount * later
    maximise(nodes, network.branches, root)
    nodes[root].share, choice.reward = 1.0, 0.0
    for number in range(root, root + nodes[root].size):
        node, child = nodes[number], number + 1
        while child < number + node.size:
            nodes[child].share *= node.share
            child += nodes[child].size
        if node.label == NONE:
            network.edges[node.edge].weight += node.share
            choice.reward += node.share * network.edges[node.edge].reward
