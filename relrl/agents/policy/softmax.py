"""A choice among the actions on offer, in which an action's score is the sum of its parts' scores.

Listed actions are weighed one by one. Those of a diagram are its paths, which sums over its nodes weigh all at once.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from relrl.agents.joint_choice import IDLE, Menu, edge_chance, is_open, place_best, place_path, prospect, read_parts
from relrl.grounding import instructions as ops
from relrl.simulation.jit import inline, kernel
from relrl.simulation.randomness import below, uniform
from relrl.simulation.stepping import World


class Choice(NamedTuple):
    """`offered` begins with the number of parts on offer, and then lists them. `menu.values` has their scores.

    `chances` is by offered action, or by node of the diagram, and `usage` is how often each part is expected.
    """

    menu: Menu
    offered: np.ndarray
    is_offered: np.ndarray
    chances: np.ndarray
    usage: np.ndarray


def new_choice(menu: Menu, parts: int, actions: int) -> Choice:
    chances = np.zeros(max(actions, len(menu.prospects)))
    return Choice(
        menu._replace(values=np.zeros(parts)),
        np.zeros(parts + 1, np.int64),
        np.zeros(parts, bool),
        chances,
        np.zeros(parts),
    )


@inline
def is_forced(world: World) -> bool:
    return not world.diagram.nodes and world.machine.words[ops.CANDIDATES] == 1


@kernel
def list_parts(world: World, choice: Choice) -> None:
    for place in range(choice.offered[0]):
        choice.is_offered[choice.offered[place + 1]] = False
    choice.offered[0] = 0
    for number in range(len(world.diagram.edges)):
        if is_open(world.machine, world.diagram.edges, number):
            _offer(choice, choice.menu.edge_parts[number])
    for place in range(0 if world.diagram.nodes else world.machine.words[ops.CANDIDATES]):
        for slot in range(choice.menu.parts.shape[1]):
            _offer(choice, choice.menu.parts[world.offered[place], slot])


@inline
def _offer(choice: Choice, part: int) -> None:
    if not choice.is_offered[part]:
        choice.offered[0] += 1
        choice.is_offered[part], choice.offered[choice.offered[0]], choice.usage[part] = True, part, 0.0


@inline
def score_of(menu: Menu, parts: np.ndarray, row: int) -> float:
    score = 0.0
    for slot in range(parts.shape[1]):
        score += menu.values[parts[row, slot]]
    return score


@kernel
def best_action(world: World, menu: Menu) -> int:
    """Ties are broken at random. A diagram's action is left in the frame."""
    if world.diagram.nodes:
        place_best(world.machine, world.diagram.edges, menu)
        return 0
    best, chosen, ties = -np.inf, world.offered[0], 0
    for place in range(world.machine.words[ops.CANDIDATES]):
        score = score_of(menu, menu.parts, world.offered[place])
        if score >= best:
            best, ties = score, 1 + ties * (score == best)
            chosen = world.offered[place] if below(world.machine.words, ties) == 0 else chosen
    return chosen


@kernel
def weigh(world: World, choice: Choice) -> float:
    """Finds the softmax and each part's usage, and gives the logarithm of the sum of the actions' weights."""
    if world.diagram.nodes:
        return _weigh_paths(world, choice)
    menu, chances, count = choice.menu, choice.chances, world.machine.words[ops.CANDIDATES]
    best, total = -np.inf, 0.0
    for place in range(count):
        chances[place] = score_of(menu, menu.parts, world.offered[place])
        best = max(best, chances[place])
    for place in range(count):
        chances[place] = math.exp(chances[place] - best)
        total += chances[place]
    for place in range(count):
        chances[place] /= total
        for slot in range(menu.parts.shape[1]):
            choice.usage[menu.parts[world.offered[place], slot]] += chances[place]
    return best + math.log(total)


@inline
def _weigh_paths(world: World, choice: Choice) -> float:
    menu, edges, width = choice.menu, world.diagram.edges, choice.menu.parts.shape[1]
    for node in range(1, len(menu.prospects)):
        menu.prospects[node], choice.chances[node] = -np.inf, node == 1
    for number in range(len(edges) - 1, -1, -1):
        node = edges[number].node
        menu.prospects[node] = np.logaddexp(menu.prospects[node], prospect(world.machine, edges, menu, number))
    choice.usage[IDLE] = width
    for number in range(len(edges)):
        if choice.chances[edges[number].node] > 0:
            flow = choice.chances[edges[number].node] * edge_chance(world.machine, edges, menu, number)
            choice.chances[edges[number].child] += flow
            choice.usage[menu.edge_parts[number]] += flow
            choice.usage[IDLE] -= flow
    return menu.prospects[1] + width * menu.values[IDLE]


@kernel
def draw_action(world: World, choice: Choice) -> int:
    """From the softmax that `weigh` has found. A diagram's action is left in the frame, and its parts in the menu."""
    words = world.machine.words
    if world.diagram.nodes:
        place_path(world.machine, world.diagram.edges, choice.menu, False)
        read_parts(words, choice.menu)
        return 0
    place, left = 0, uniform(words) - choice.chances[0]
    while left > 0 and place + 1 < words[ops.CANDIDATES]:
        place += 1
        left -= choice.chances[place]
    return world.offered[place]
