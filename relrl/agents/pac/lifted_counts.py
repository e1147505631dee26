"""What one step tells of a domain's choice points and of the hidden atoms.

A step counts for a branch only if every possible successor would have settled how often that branch was taken. That is
decided from what was known before the step, so the counts are unbiased however the outcomes overlap.
"""

import math
from typing import Any

import numpy as np

from relrl.planning.optimistic.belief import NONE, Belief, Network
from relrl.planning.optimistic.revision import enqueue, postpone
from relrl.planning.optimistic.trees import label_number, maximise
from relrl.simulation.jit import entry, inline, kernel

_IMPOSSIBLE = -1
_DRAW = 1 << 16
"""A tally holds the number of draws times this, plus the number that took the branch."""
_BISECTIONS = 40


@kernel
def learn_lifted(belief: Belief, choice: Any, edge: int) -> bool:
    """Counts the observed edge. Tells whether the tree has a part that neither this visit nor others could inform."""
    network, agenda, stalled = belief.network, belief.agenda[0], False
    _tally(network, choice, NONE, 0)
    if network.edges[edge].tally == _IMPOSSIBLE:
        _reopen_atoms(belief, choice)
        return True
    agenda.stamp = agenda.stamp % (2**31 - 1) + 1
    for hidden in range(2):
        for number in range(choice.tree, choice.tree + network.nodes[choice.tree].size):
            label = network.nodes[number].label
            if label != NONE and belief.labels[label].hidden == hidden and belief.labels[label].stamp != agenda.stamp:
                belief.labels[label].stamp = agenda.stamp
                informed = _judge_atom(belief, choice, edge, label) if hidden else _count(belief, choice, edge, label)
                stalled |= not informed
    return stalled


@kernel
def _tally(network: Network, choice: Any, label: int, taken: int) -> bool:
    """Leaves on each edge the tally of a branch on the way there. Tells whether all the possible ways agree."""
    nodes, agreed, number = network.nodes, True, choice.first_edge
    while number:
        network.edges[number].tally, number = _IMPOSSIBLE, network.edges[number].next
    nodes[choice.tree].tally = 0
    for number in range(choice.tree, choice.tree + nodes[choice.tree].size):
        node, child, branch = nodes[number], number + 1, 0
        while child < number + node.size:
            possible = node.tally != _IMPOSSIBLE and network.branches[node.label, branch].high > 0
            tally = node.tally + (node.label == label) * (_DRAW + (branch == taken))
            nodes[child].tally = tally if possible else _IMPOSSIBLE
            child, branch = child + nodes[child].size, branch + 1
        if node.label == NONE and node.tally != _IMPOSSIBLE:
            edge = network.edges[node.edge]
            agreed &= edge.tally == _IMPOSSIBLE or edge.tally == node.tally
            edge.tally = node.tally
    return agreed


@inline
def _count(belief: Belief, choice: Any, edge: int, label: int) -> bool:
    network, informed = belief.network, True
    for taken in range(belief.labels[label].branches):
        branch = network.branches[label, taken]
        if not _tally(network, choice, label, taken):
            informed &= branch.trials >= choice.visits
            continue
        branch.trials += network.edges[edge].tally // _DRAW
        branch.hits += network.edges[edge].tally % _DRAW
        if branch.trials > branch.due:
            branch.due = branch.trials + branch.trials // 4
            prior = belief.point_branches[belief.labels[label].point, taken]
            mean, radius = branch.hits / branch.trials, belief.rules[0].surprise / branch.trials
            branch.low = min(max(confidence_bound(mean, radius, 0.0), prior.low), prior.high)
            branch.high = max(min(confidence_bound(mean, radius, 1.0), prior.high), prior.low)
            _alert_users(belief, label, False)
    return informed


@kernel
def confidence_bound(mean: float, radius: float, extreme: float) -> float:
    """The probability nearest to `extreme`, 0 or 1, whose KL divergence from the mean is within the radius."""
    inside, outside = mean, extreme
    for _ in range(_BISECTIONS if mean != extreme else 0):
        middle = (inside + outside) / 2
        divergence = mean * math.log(mean / middle) if mean > 0 else 0.0
        divergence += (1 - mean) * math.log((1 - mean) / (1 - middle)) if mean < 1 else 0.0
        inside, outside = (middle, outside) if divergence <= radius else (inside, middle)
    return outside


@inline
def _judge_atom(belief: Belief, choice: Any, edge: int, label: int) -> bool:
    """An outcome that only one truth value allows proves it. Each time that none comes, that value is more in doubt."""
    network, informed = belief.network, False
    if network.branches[label, 0].high == 0 or network.branches[label, 1].high == 0:
        return True
    for truth in range(2):
        _assume(network, label, 1 - truth)
        _tally(network, choice, NONE, 0)
        _assume(network, label, truth)
        if network.edges[edge].tally != _IMPOSSIBLE:
            chance, branch = _least_chance_of_proof(network, choice), network.branches[label, truth]
            branch.doubt -= math.log1p(-min(chance, 1.0))
            informed |= chance > 0
            if branch.doubt < belief.rules[0].hidden_surprise:
                continue
            _assume(network, label, 1 - truth)
        _alert_users(belief, label, True)
        return True
    _assume(network, label, NONE)
    return informed


@inline
def _least_chance_of_proof(network: Network, choice: Any) -> float:
    for number in range(choice.tree, choice.tree + network.nodes[choice.tree].size):
        node = network.nodes[number]
        node.worth = -1.0 if node.label == NONE and network.edges[node.edge].tally == _IMPOSSIBLE else 0.0
    return -maximise(network.nodes, network.branches, choice.tree)


@kernel
def _assume(network: Network, label: int, truth: int) -> None:
    """NONE leaves the atom open."""
    for value in range(2):
        branch = network.branches[label, value]
        branch.low, branch.high = value == truth, value == truth or truth == NONE


@inline
def _reopen_atoms(belief: Belief, choice: Any) -> None:
    """What was taken to be impossible has happened, so some verdict on these atoms was wrong."""
    network = belief.network
    for number in range(choice.tree, choice.tree + network.nodes[choice.tree].size):
        label = network.nodes[number].label
        if label != NONE and belief.labels[label].hidden:
            _assume(network, label, NONE)
            network.branches[label, 0].doubt = network.branches[label, 1].doubt = 0.0
            _alert_users(belief, label, True)


@kernel
def _alert_users(belief: Belief, label: int, urgent: bool) -> None:
    """A new interval is not `urgent`: the old one held with the same confidence, so its values are optimistic."""
    number = belief.labels[label].first_use
    while number:
        node = belief.network.nodes[number]
        if urgent:
            enqueue(belief.network.states, belief.agenda[0], node.source)
        else:
            postpone(belief.network.states, belief.agenda[0], node.source)
        number = node.next_use


@entry
def import_label(belief: Belief, draw: np.ndarray, branches: np.ndarray) -> None:
    """Takes over another problem's counts for a draw, given as a row of the trail."""
    label, changed = label_number(belief, draw), False
    for branch in range(belief.labels[label].branches):
        changed |= belief.network.branches[label, branch].due != branches[branch].due
        belief.network.branches[label, branch] = branches[branch]
    if changed:
        belief.agenda[0].has_news = True
        _alert_users(belief, label, True)
