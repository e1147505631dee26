"""The episode loop of the model-based agents: plan from the state in hand, act, count what happened."""

from inspect import unwrap

import numpy as np

from relrl.agents.pac.lifted_counts import learn_lifted
from relrl.grounding import instructions as ops
from relrl.planning.optimistic.belief import MOST_VISITS, NONE, Belief, Network
from relrl.planning.optimistic.countdown import best_in_time, counts_down
from relrl.planning.optimistic.estimates import adopt_estimate
from relrl.planning.optimistic.expansion import observed_edge, state_number
from relrl.planning.optimistic.guide import Bridge
from relrl.planning.optimistic.revision import enqueue
from relrl.planning.optimistic.search import decide, place_action
from relrl.simulation import episodes, stepping
from relrl.simulation.episodes import Log
from relrl.simulation.jit import entry, inline, kernel
from relrl.simulation.randomness import below, uniform
from relrl.simulation.stepping import World

# Called rather than inlined, these two compile in half the time.
_has_step, _take = kernel(unwrap(episodes.has_step)), kernel(unwrap(episodes.take))


@entry
def play(
    world: World, knowledge: World, bridge: Bridge, belief: Belief, log: Log, learns: bool, epsilon: float
) -> None:
    words = world.machine.words
    while _has_step(world, log):
        choice = decide(world, knowledge, bridge, belief, not learns or episodes.is_first_step(log))
        if choice == NONE:
            return
        if counts_down(belief):
            left = min(log.horizon - log.steps[log.cursor[episodes.EPISODE]], belief.rules[0].horizon)
            choice = best_in_time(belief, choice, left, episodes.is_first_step(log))
        if epsilon and uniform(words) < epsilon * (1 - log.cursor[episodes.EPISODE] / len(log.returns)):
            choice = _random_choice(belief.network, belief.network.choices[choice].state, words)
        reward = _take(world, log, place_action(world, bridge, belief.network.choices[choice].action))
        if learns:
            _learn(belief, choice, reward, words, ops.STATE, stepping.is_over(world))


@entry
def consider(world: World, knowledge: World, bridge: Bridge, belief: Belief, left: int) -> int:
    """Plans from the world's state. Gives the best choice with `left` steps to go, or NONE if there is more to do."""
    choice = decide(world, knowledge, bridge, belief, True)
    return best_in_time(belief, choice, left, True) if choice != NONE and counts_down(belief) else choice


@entry
def observe(belief: Belief, choice: int, reward: float, successor: np.ndarray, ends: bool) -> None:
    """For the state that was considered last, which left room."""
    _learn(belief, choice, reward, successor, 0, ends)


@inline
def _random_choice(network: Network, state: int, random: np.ndarray) -> int:
    while True:
        choice = network.states[state].first_choice + below(random, network.states[state].choices)
        if not network.choices[choice].barred:
            return choice


@kernel
def _learn(belief: Belief, number: int, reward: float, words: np.ndarray, start: int, ends: bool) -> None:
    network, rules, agenda, choice = belief.network, belief.rules[0], belief.agenda[0], belief.network.choices[number]
    if (choice.visits >= rules.m and not rules.update) or choice.visits == MOST_VISITS:
        return
    edge = observed_edge(network, agenda, number, state_number(belief, words, start, ends), reward)
    is_news = network.edges[edge].count == 0 or (choice.known and choice.reward == 0 and reward != 0)
    network.edges[edge].count, agenda.has_news = network.edges[edge].count + 1, True
    choice.visits, choice.samples, choice.reward_sum = choice.visits + 1, choice.samples + 1, choice.reward_sum + reward
    # A lifted agent turns to a choice's own counts only where sharing has stalled.
    relies_on_counts = (not rules.lifted or learn_lifted(belief, choice, edge)) and choice.visits >= rules.m
    if relies_on_counts and (is_news or not choice.known or choice.visits >= choice.due):
        adopt_estimate(network.edges, rules, choice)
        enqueue(network.states, agenda, choice.state)
    elif choice.known and not relies_on_counts:
        choice.known = False
        enqueue(network.states, agenda, choice.state)
