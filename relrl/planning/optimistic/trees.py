"""The tree of draws behind a choice: building it from the trail, and the most hopeful probabilities on it."""

import numpy as np

from relrl.grounding import instructions as ops
from relrl.planning.optimistic.belief import NONE, Belief
from relrl.planning.tables import intern
from relrl.simulation.draws import POINT
from relrl.simulation.jit import inline, kernel

_NEGLIGIBLE = 1e-12


@kernel
def add_leaf(belief: Belief, words: np.ndarray, trail: np.ndarray, edge: int) -> None:
    """Adds the outcome in the frame, with the draws on its way that the previous outcome did not share."""
    agenda, nodes = belief.agenda[0], belief.network.nodes
    close_nodes(belief, words[ops.PREFIX])
    for depth in range(agenda.depth, words[ops.DEPTH]):
        nodes[agenda.nodes].label, nodes[agenda.nodes].edge = label_number(belief, trail[depth]), 0
        belief.path[depth] = agenda.nodes
        agenda.nodes += 1
    leaf, agenda.depth = nodes[agenda.nodes], words[ops.DEPTH]
    leaf.label, leaf.size, leaf.edge = NONE, 1, edge
    agenda.nodes += 1


@inline
def label_number(belief: Belief, draw: np.ndarray) -> int:
    count = belief.label_table.size[0]
    label = intern(belief.label_table, draw, POINT)
    if label == count:
        belief.labels[label] = belief.points[draw[POINT]]
        for branch in range(belief.labels[label].branches):
            belief.network.branches[label, branch] = belief.point_branches[draw[POINT], branch]
    return label


@kernel
def close_nodes(belief: Belief, depth: int) -> None:
    """Finishes the open nodes from this depth down. A draw whose branches are all alike gives way to one of them."""
    agenda, nodes = belief.agenda[0], belief.network.nodes
    while agenda.depth > depth:
        agenda.depth -= 1
        root = belief.path[agenda.depth]
        nodes[root].size, size = agenda.nodes - root, nodes[root + 1].size
        alike = True
        for number in range(root + 1 + size, agenda.nodes):
            alike &= (
                nodes[number].label == nodes[number - size].label and nodes[number].edge == nodes[number - size].edge
            )
        if alike:
            for number in range(root, root + size):
                nodes[number] = nodes[number + 1]
            agenda.nodes = root + size


@inline
def finish_tree(belief: Belief, root: int, state: int) -> None:
    """Lists the state under each label of the tree, so that it is rated again when that label's bounds change."""
    close_nodes(belief, 0)
    for number in range(root, belief.agenda[0].nodes):
        node = belief.network.nodes[number]
        if node.label != NONE:
            node.source, node.next_use = state, belief.labels[node.label].first_use
            belief.labels[node.label].first_use = number


@kernel
def maximise(nodes: np.ndarray, branches: np.ndarray, root: int) -> float:
    """The greatest expected worth of the leaves. Each node is left with its share of its parent's probability."""
    for number in range(root + nodes[root].size - 1, root - 1, -1):
        if nodes[number].label != NONE:
            _share_out(nodes, branches[nodes[number].label], number)
    return nodes[root].worth


@inline
def _share_out(nodes: np.ndarray, bounds: np.ndarray, parent: int) -> None:
    """Each branch gets its lower bound, and the rest goes to the best up to their upper (Givan et al., 2000)."""
    end, total = parent + nodes[parent].size, 0.0
    child, branch = parent + 1, 0
    while child < end:
        nodes[child].share = bounds[branch].low
        total += bounds[branch].low
        child, branch = child + nodes[child].size, branch + 1
    while total < 1 - _NEGLIGIBLE:
        best, high = _best_with_room(nodes, bounds, parent)
        if not best:
            break
        share = min(high, nodes[best].share + 1 - total)
        total, nodes[best].share = total + share - nodes[best].share, share
    child, nodes[parent].worth = parent + 1, 0.0
    while child < end:
        nodes[child].share /= total  # Intervals that were learnt apart may admit no distribution.
        nodes[parent].worth += nodes[child].share * nodes[child].worth
        child += nodes[child].size


@inline
def _best_with_room(nodes: np.ndarray, bounds: np.ndarray, parent: int) -> tuple[int, float]:
    best, high = 0, 0.0
    child, branch = parent + 1, 0
    while child < parent + nodes[parent].size:
        if nodes[child].share < bounds[branch].high and (not best or nodes[child].worth > nodes[best].worth):
            best, high = child, bounds[branch].high
        child, branch = child + nodes[child].size, branch + 1
    return best, high
