"""The choice of a joint action where there are too many to list: a path through their diagram."""

import math
from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.jit import inline, kernel
from relrl.simulation.machine import Machine, execute
from relrl.simulation.randomness import uniform

IDLE = 0
"""The part that is the no-op, in a task that has one."""
SETTING = np.dtype([("word", "i8"), ("mask", "i8"), ("want", "i8")])
"""A part is in the frame's action if `word & mask == want`."""


class Menu(NamedTuple):
    """Each action as a row of `parts`, filled up with no-ops. A diagram has one row, for the action in the frame.

    The rest serves diagrams: each edge's part, each part's setting and value, and the highest gain over the no-op
    from each node on. The first edge sets nothing, so the no-op always has its value.
    """

    parts: np.ndarray
    edge_parts: np.ndarray
    settings: np.ndarray
    values: np.ndarray
    prospects: np.ndarray


@inline
def is_open(machine: Machine, edges: np.ndarray, number: int) -> bool:
    return machine.words[edges[number].guard >> 6] >> (edges[number].guard & 63) & 1


@inline
def prospect(machine: Machine, edges: np.ndarray, menu: Menu, number: int) -> float:
    gain = menu.values[menu.edge_parts[number]] - menu.values[IDLE]
    return gain + menu.prospects[edges[number].child] if is_open(machine, edges, number) else -np.inf


@kernel
def place_best(machine: Machine, edges: np.ndarray, menu: Menu) -> None:
    """Puts the action with the highest gains in the frame. Ties are broken at random, node by node."""
    for node in range(1, len(menu.prospects)):
        menu.prospects[node] = -np.inf
    for number in range(len(edges) - 1, -1, -1):
        node = edges[number].node
        menu.prospects[node] = max(menu.prospects[node], prospect(machine, edges, menu, number))
    place_path(machine, edges, menu, True)


@inline
def edge_chance(machine: Machine, edges: np.ndarray, menu: Menu, number: int) -> float:
    """Under a softmax, for which a node's prospect is the logarithm of its paths' weights."""
    return math.exp(prospect(machine, edges, menu, number) - menu.prospects[edges[number].node])


@kernel
def place_path(machine: Machine, edges: np.ndarray, menu: Menu, greedy: bool) -> None:
    """Draws an edge at each node: one of those that reach the node's prospect if `greedy`, and else by its chance."""
    execute(machine, ops.FRESH_ACTION)
    node, number = 1, 0
    while node:
        chosen, total = number, 0.0
        while number < len(edges) and edges[number].node == node:
            if greedy:
                weight = 1.0 if prospect(machine, edges, menu, number) == menu.prospects[node] else 0.0
            else:
                weight = edge_chance(machine, edges, menu, number)
            total += weight
            if weight > 0 and uniform(machine.words) * total < weight:
                chosen = number
            number += 1
        if edges[chosen].route:
            execute(machine, edges[chosen].route)
        node, number = edges[chosen].child, edges[chosen].onwards


@inline
def read_parts(words: np.ndarray, menu: Menu) -> None:
    """Lists the parts of the action in the frame."""
    count = 0
    for part in range(IDLE + 1, len(menu.settings)):
        if words[menu.settings[part].word] & menu.settings[part].mask == menu.settings[part].want:
            menu.parts[0, count], count = part, count + 1
    for slot in range(count, menu.parts.shape[1]):
        menu.parts[0, slot] = IDLE
