"""A policy's episodes: greedy ones, and those of advantage actor-critic, which add up a gradient."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from relrl.agents.policy.scores import Actor, add_gradient, look, score, value
from relrl.agents.policy.softmax import best_action, draw_action, is_forced, score_of, weigh
from relrl.concepts.derivatives import Tape
from relrl.grounding import instructions as ops
from relrl.simulation import episodes, stepping
from relrl.simulation.episodes import BUDGET, EPISODE, STOP, Log
from relrl.simulation.jit import entry, inline, kernel
from relrl.simulation.randomness import uniform
from relrl.simulation.stepping import World

DECISION = np.dtype([("time_left", "i8"), ("value", "f8"), ("reward", "f8"), ("discount", "f8")])
"""Its reward and discount run on through the steps that offer no choice."""
TALLY = np.dtype([("decisions", "f8"), ("targets", "f8"), ("residuals", "f8"), ("advantages", "f8")])
"""By time left, sums over a batch. The last two are of squares."""

_SHORTEST_EPISODE = 3
_CRITICISM = 0.5
"""The weight of the critic's error, beside the policy's gradient."""
_WILDEST_ADVANTAGE = 5.0


class Lesson(NamedTuple):
    """The critic estimates a return as `baseline[time left] + spread * output`; with no time limit, time left is 0.

    `shortened` is the share of episodes that get a shorter horizon, and `unit` the usual size of an advantage.
    """

    gamma: float
    lam: float
    entropy: float
    shortened: float
    timed: bool
    verdict: int
    spread: float
    unit: float
    baseline: np.ndarray


class Diary(NamedTuple):
    """The decisions of one episode, with their states and the parts that were taken."""

    decisions: np.ndarray
    states: np.ndarray
    parts: np.ndarray
    tallies: np.ndarray


@entry
def play(world: World, log: Log, actor: Actor, members: np.ndarray) -> None:
    while episodes.has_step(world, log):
        action = world.offered[0]
        if not is_forced(world):
            action = decide(world, actor, members, log.horizon - log.steps[log.cursor[EPISODE]])
        episodes.take(world, log, action)


@entry
def decide(world: World, actor: Actor, members: np.ndarray, time_left: int) -> int:
    """The best action by the mean of the members' scores, which is left in the menu. A member is a table of weights."""
    choice = actor.choice
    look(world, actor, time_left)
    for member in range(len(members)):
        score(actor, members[member], False)
        for place in range(choice.offered[0]):
            part = choice.offered[place + 1]
            choice.usage[part] += choice.menu.values[part] / len(members)
            choice.menu.values[part] = choice.usage[part]
    return best_action(world, choice.menu)


@entry
def practise(
    world: World, log: Log, actor: Actor, weights: np.ndarray, tape: Tape, diary: Diary, lesson: Lesson, quota: int
) -> None:
    """Plays the log's episodes until they have had `quota` decisions, and adds up the gradient of their returns."""
    cursor, words = log.cursor, world.machine.words
    while quota > 0 and cursor[EPISODE] < len(log.returns) and not words[ops.FAULT]:
        horizon, wander, number = log.horizon, 0, cursor[EPISODE]
        if uniform(words) < lesson.shortened and horizon > _SHORTEST_EPISODE:
            horizon = int(_SHORTEST_EPISODE * (horizon / _SHORTEST_EPISODE) ** math.sqrt(uniform(words)))
            wander = int((log.horizon - horizon if lesson.timed else horizon // 4) * uniform(words) ** 2)
            wander = min(wander, log.horizon - horizon)
            horizon += wander
        cursor[BUDGET], cursor[STOP] = horizon + 2, number + 1
        episode = Log(log.returns, log.steps, log.endings, cursor, log.start, horizon)
        count, beyond = _explore(world, episode, actor, weights, diary, lesson, wander), 0.0
        if not lesson.timed and not stepping.is_over(world):
            beyond = _estimate(world, actor, weights, lesson, 0)
        _review(world, actor, weights, tape, diary, lesson, count, beyond)
        quota -= max(1, count)


@kernel
def _estimate(world: World, actor: Actor, weights: np.ndarray, lesson: Lesson, time_left: int) -> float:
    look(world, actor, time_left)
    score(actor, weights, True)
    return lesson.baseline[time_left] + lesson.spread * value(actor, weights, lesson.verdict)


@inline
def _explore(
    world: World, log: Log, actor: Actor, weights: np.ndarray, diary: Diary, lesson: Lesson, wander: int
) -> int:
    """The first `wander` steps are random, so that practice also starts from states that the policy would avoid."""
    count = 0
    while episodes.has_step(world, log):
        action = world.offered[0]
        if log.steps[log.cursor[EPISODE]] < wander:
            action = stepping.random_action(world)
        elif not is_forced(world):
            decision = diary.decisions[count]
            decision.time_left = (log.horizon - log.steps[log.cursor[EPISODE]]) * lesson.timed
            decision.value = _estimate(world, actor, weights, lesson, decision.time_left)
            decision.reward, decision.discount = 0.0, 1.0
            weigh(world, actor.choice)
            action = draw_action(world, actor.choice)
            for word in range(world.width):
                diary.states[count, word] = world.machine.words[ops.STATE + word]
            for slot in range(diary.parts.shape[1]):
                diary.parts[count, slot] = actor.choice.menu.parts[action, slot]
            count += 1
        reward = episodes.take(world, log, action)
        if count:
            diary.decisions[count - 1].reward += diary.decisions[count - 1].discount * reward
            diary.decisions[count - 1].discount *= lesson.gamma
    return count


@inline
def _review(
    world: World, actor: Actor, weights: np.ndarray, tape: Tape, diary: Diary, lesson: Lesson, count: int, beyond: float
) -> None:
    """Generalised advantage estimation (Schulman et al., 2016), from the last decision back to the first."""
    advantage = 0.0
    for number in range(count - 1, -1, -1):
        decision = diary.decisions[number]
        advantage = decision.reward + decision.discount * (beyond + lesson.lam * advantage) - decision.value
        beyond, tally = decision.value, diary.tallies[decision.time_left]
        tally.decisions += 1
        tally.targets += decision.value + advantage
        tally.residuals += (decision.value + advantage - lesson.baseline[decision.time_left]) ** 2
        tally.advantages += advantage**2
        if lesson.unit > 0:
            stepping.enter(world, diary.states[number])
            _estimate(world, actor, weights, lesson, decision.time_left)
            _reinforce(world, actor, diary.parts, number, _bounded(advantage / lesson.unit), lesson.entropy)
            add_gradient(actor, weights, tape, lesson.verdict, _CRITICISM * _bounded(advantage / lesson.spread))


@inline
def _bounded(advantage: float) -> float:
    return min(max(advantage, -_WILDEST_ADVANTAGE), _WILDEST_ADVANTAGE)


@inline
def _reinforce(world: World, actor: Actor, parts: np.ndarray, row: int, advantage: float, entropy: float) -> None:
    """Turns each part's usage into the slope of its score. A surprising action gains by the entropy that it adds."""
    choice, usual = actor.choice, 0.0
    weigh(world, choice)
    for place in range(choice.offered[0]):
        usual += choice.usage[choice.offered[place + 1]] * choice.menu.values[choice.offered[place + 1]]
    advantage += entropy * (usual - score_of(choice.menu, parts, row))
    for place in range(choice.offered[0]):
        choice.usage[choice.offered[place + 1]] *= -advantage
    for slot in range(parts.shape[1]):
        choice.usage[parts[row, slot]] += advantage
