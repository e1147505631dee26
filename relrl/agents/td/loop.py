"""ε-greedy episodes. Several approximations learn side by side, each from its own error, and act by their sum."""

import numpy as np

from relrl.agents.joint_choice import Menu, is_open, place_best, read_parts
from relrl.agents.td.sarsa import Learner, learn
from relrl.features.evaluation import look, part_value
from relrl.features.packed import CANDIDATES, CROWDED, DIVERGED
from relrl.grounding import instructions as ops
from relrl.simulation import episodes, stepping
from relrl.simulation.episodes import Log
from relrl.simulation.jit import entry, inline, kernel
from relrl.simulation.machine import Machine
from relrl.simulation.randomness import below, uniform
from relrl.simulation.stepping import World

Learners = tuple[Learner, ...]


@entry
def play(world: World, log: Log, menu: Menu, learners: Learners, first_epsilon: float) -> None:
    """Returns early when a learner needs Python: to grow its table of candidates, or to report that it diverged."""
    while _can_go_on(learners) and episodes.has_step(world, log):
        episode = log.cursor[episodes.EPISODE]
        epsilon = first_epsilon * (1 - episode / len(log.returns))
        reward = episodes.take(world, log, decide(world, menu, learners, episode, epsilon, False))
        learning = False
        for learner in learners:
            learner.memory.progress[0].reward, learning = reward, learning or learner.learns
        if learning and not log.cursor[episodes.UNDER_WAY]:
            # Time is no part of a state, so an episode that the horizon cuts off is still worth its next action.
            decide(world, menu, learners, episode, epsilon, True)


@inline
def _can_go_on(learners: Learners) -> bool:
    stopped = False
    for learner in learners:
        stopped |= learner.packed.counts[CANDIDATES] > learner.packed.counts[CROWDED]
        stopped |= learner.packed.counts[DIVERGED] != 0
    return not stopped


@kernel
def decide(world: World, menu: Menu, learners: Learners, episode: int, epsilon: float, is_last: bool) -> int:
    """Chooses the next action, if the episode has one, and unless there is a fault updates the last towards it."""
    action, count = 0, 0
    if not stepping.is_over(world):
        look_all(learners, world.machine)
        action, count = _choose(world, menu, learners, episode, epsilon), menu.parts.shape[1]
    for learner in learners:
        if learner.learns and not world.machine.words[ops.FAULT]:
            learn(learner, menu.parts[action], count, is_last)
    return action


@inline
def look_all(learners: Learners, machine: Machine) -> None:
    for learner in learners:
        look(learner.tables, machine)


@inline
def _choose(world: World, menu: Menu, learners: Learners, episode: int, epsilon: float) -> int:
    words, is_listed = world.machine.words, not world.diagram.nodes
    if (is_listed and words[ops.CANDIDATES] == 1) or uniform(words) < epsilon:
        action = stepping.random_action(world)
    elif is_listed:
        action = _best_listed(world, menu, learners, episode)
    else:
        action = best_path(world, menu, learners, episode)
    if not is_listed:
        read_parts(words, menu)
    return action


@inline
def _best_listed(world: World, menu: Menu, learners: Learners, episode: int) -> int:
    """Ties are broken at random."""
    chosen, best, ties = world.offered[0], -np.inf, 0
    for place in range(world.machine.words[ops.CANDIDATES]):
        value = action_value(menu, learners, world.offered[place], episode)
        if value >= best:
            best, ties = value, 1 if value > best else ties + 1
            if ties == 1 or below(world.machine.words, ties) == 0:
                chosen = world.offered[place]
    return chosen


@inline
def best_path(world: World, menu: Menu, learners: Learners, episode: int) -> int:
    for number in range(len(menu.edge_parts)):
        if is_open(world.machine, world.diagram.edges, number):
            menu.values[menu.edge_parts[number]] = summed_value(learners, menu.edge_parts[number], episode)
    place_best(world.machine, world.diagram.edges, menu)
    return 0


@inline
def action_value(menu: Menu, learners: Learners, action: int, episode: int) -> float:
    """The sum over a listed action's parts."""
    total = 0.0
    for slot in range(menu.parts.shape[1]):
        total += summed_value(learners, menu.parts[action, slot], episode)
    return total


@inline
def summed_value(learners: Learners, part: int, episode: int) -> float:
    """Equations 12 and 13."""
    total = 0.0
    for learner in learners:
        if learner.acts_from <= episode < learner.acts_until:
            spare = learner.memory.active[1 - learner.memory.progress[0].last, 0]
            total += part_value(learner.packed, learner.tables, part, spare)
    return total
