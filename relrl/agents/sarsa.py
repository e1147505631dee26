"""SARSA(λ) with iFDD+, as compiled loops. Several approximations may learn side by side and act by their sum."""

from typing import NamedTuple

import numpy as np

from relrl.features.evaluation import View, active_features, look, q_value
from relrl.features.ifdd import CANDIDATES, CROWDED, Packed, discover
from relrl.grounding import instructions as ops
from relrl.simulation import episodes, stepping
from relrl.simulation.episodes import Log
from relrl.simulation.jit import entry, inline, kernel
from relrl.simulation.randomness import below, uniform
from relrl.simulation.stepping import World

TRACED, LAST, PENDING = range(3)
"""The entries of `progress`: how many features have traces, which half of `active` holds the last action's
features, and whether that action still awaits its update."""

_FAINTEST_TRACE = 1e-4


class Settings(NamedTuple):
    alpha: float
    gamma: float
    lam: float
    xi: float


class Memory(NamedTuple):
    """What an approximation carries from step to step. `active` lists features by action (last, next) and part."""

    active: np.ndarray
    counts: np.ndarray
    traces: np.ndarray
    traced: np.ndarray
    progress: np.ndarray
    reward: np.ndarray


class Learner(NamedTuple):
    packed: Packed
    tables: View  # numba keeps the name `view` for arrays
    memory: Memory
    settings: Settings


def new_memory(packed: Packed, view: View) -> Memory:
    features, parts = len(packed.features), view.action_parts.shape[1]
    active, counts = np.zeros((2, parts, features), np.int32), np.zeros((2, parts), np.int64)
    return Memory(active, counts, np.zeros(features), np.zeros(features, np.int32), np.zeros(3, np.int64), np.zeros(1))


@inline
def _action_value(learners: tuple[Learner, ...], action: int) -> float:
    total = 0.0
    for learner in learners:
        spare = learner.memory.active[1 - learner.memory.progress[LAST], 0]
        total += q_value(learner.packed, learner.tables, action, spare)
    return total


@kernel
def _choose(learners: tuple[Learner, ...], words: np.ndarray, offered: np.ndarray, epsilon: float) -> int:
    """An ε-greedy action, with ties broken at random."""
    for learner in learners:
        look(learner.tables, words)
    if words[ops.CANDIDATES] == 1 or uniform(words) < epsilon:
        return offered[below(words, words[ops.CANDIDATES])]
    chosen, best, ties = offered[0], -np.inf, 0
    for place in range(words[ops.CANDIDATES]):
        value = _action_value(learners, offered[place])
        if value >= best:
            best, ties = value, 1 if value > best else ties + 1
            if ties == 1 or below(words, ties) == 0:
                chosen = offered[place]
    return chosen


@inline
def _value(packed: Packed, memory: Memory, half: int) -> float:
    total = 0.0
    for part in range(memory.counts.shape[1]):
        for place in range(memory.counts[half, part]):
            total += packed.features[memory.active[half, part, place]].weight
    return total


@inline
def _mark_traces(memory: Memory, half: int) -> None:
    """Accumulating traces, with Equation 4's division by the number of active features."""
    count = 0
    for part in range(memory.counts.shape[1]):
        count += memory.counts[half, part]
    for part in range(memory.counts.shape[1]):
        for place in range(memory.counts[half, part]):
            feature = memory.active[half, part, place]
            if not memory.traces[feature]:
                memory.traced[memory.progress[TRACED]] = feature
                memory.progress[TRACED] += 1
            memory.traces[feature] += 1 / count


@inline
def _follow_traces(packed: Packed, memory: Memory, step: float, decay: float) -> None:
    """Equation 2, and then the traces fade."""
    kept = 0
    for place in range(memory.progress[TRACED]):
        feature = memory.traced[place]
        packed.features[feature].weight += step * memory.traces[feature]
        faded = memory.traces[feature] * decay
        memory.traces[feature], memory.traced[kept] = faded * (faded > _FAINTEST_TRACE), feature
        kept += faded > _FAINTEST_TRACE
    memory.progress[TRACED] = kept


@kernel
def _learn(learner: Learner, action: int, is_last: bool) -> None:
    """Updates the last action towards the next one in the state in view; that is -1 where the episode has ended.

    With `is_last`, the next action will not be taken, and the traces are dropped.
    """
    packed, view, memory, settings = learner
    last, following = memory.progress[LAST], 1 - memory.progress[LAST]
    for part in range(memory.counts.shape[1]):
        found = (
            0
            if action < 0
            else active_features(packed, view, view.action_parts[action, part], memory.active[following, part])
        )
        memory.counts[following, part] = found
    if memory.progress[PENDING]:
        error = memory.reward[0] + settings.gamma * _value(packed, memory, following) - _value(packed, memory, last)
        _mark_traces(memory, last)
        _follow_traces(packed, memory, settings.alpha * error, 0.0 if is_last else settings.gamma * settings.lam)
        for part in range(memory.counts.shape[1]):
            discover(packed, memory.active[last, part], memory.counts[last, part], error, settings.xi)
    memory.progress[LAST], memory.progress[PENDING] = following, not is_last


@inline
def _has_room(learners: tuple[Learner, ...]) -> bool:
    crowded = False
    for learner in learners:
        crowded |= learner.packed.counts[CANDIDATES] > learner.packed.counts[CROWDED]
    return not crowded


@entry
def play(world: World, log: Log, learners: tuple[Learner, ...], first_epsilon: float, learning: bool) -> None:
    words = world.machine.words
    while (not learning or _has_room(learners)) and episodes.has_step(world, log):
        epsilon = first_epsilon * (1 - log.cursor[episodes.EPISODE] / len(log.returns))
        action = _choose(learners, words, world.offered, epsilon)
        for learner in learners:
            if learning:
                _learn(learner, action, False)
        reward = episodes.take(world, log, action)
        for learner in learners:
            learner.memory.reward[0] = reward
        if learning and not log.cursor[episodes.UNDER_WAY]:
            # Time is no part of a state, so an episode that the horizon cuts off is still worth its next action.
            action = -1 if stepping.is_over(world) else _choose(learners, words, world.offered, epsilon)
            for learner in learners:
                _learn(learner, action, True)


@entry
def rate(words: np.ndarray, learners: tuple[Learner, ...], actions: np.ndarray, values: np.ndarray) -> None:
    """The values of some actions in the state of a frame."""
    for learner in learners:
        look(learner.tables, words)
    for place in range(len(actions)):
        values[place] = _action_value(learners, actions[place])


@entry
def learn_towards(words: np.ndarray, learner: Learner, action: int, is_last: bool) -> None:
    """One update, towards an action in the state of a frame."""
    look(learner.tables, words)
    _learn(learner, action, is_last)
