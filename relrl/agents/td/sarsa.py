"""The SARSA(λ) update of one linear approximation, with iFDD+. An action's features are the mean of its parts'."""

from typing import NamedTuple

import numpy as np

from relrl.agents.joint_choice import IDLE
from relrl.features.evaluation import View, active_features
from relrl.features.ifdd import discover
from relrl.features.packed import DIVERGED, Packed
from relrl.simulation.jit import inline, kernel

PROGRESS = np.dtype(
    [
        ("traced", "i8"),  # how many features have traces
        ("last", "i8"),  # which half of `active` holds the last action's features
        ("pending", "i8"),  # whether that action still awaits its update
        ("reward", "f8"),
    ]
)
SLOT = np.dtype([("count", "i8"), ("share", "f8")])
"""How many features are active for one part of an action, and the part's share of it."""
REWARDS = np.dtype([("largest", "f8"), ("mean", "f8"), ("count", "f8"), ("steady", "f8")])
"""Of the rewards so far: the largest magnitude, and the part that every one has held, such as a step cost."""

_FAINTEST_TRACE = 1e-4
_WILDEST_ERROR = 1e9
"""In units of the largest reward so far. No return comes near it."""


class Settings(NamedTuple):
    """A conjunction is added at a relevance of `xi`, or of the largest or the mean reward times theirs, if more.

    With `baseline`, the weights say how much better an action is than getting the steady reward for ever.
    """

    alpha: float
    gamma: float
    lam: float
    xi: float
    xi_per_largest: float
    xi_per_mean: float
    baseline: bool


class Memory(NamedTuple):
    """What an approximation carries from step to step. `active` lists features by action (last, next) and part."""

    active: np.ndarray
    slots: np.ndarray
    traces: np.ndarray
    traced: np.ndarray
    progress: np.ndarray


class Learner(NamedTuple):
    """It counts towards the policy from one episode of a run until another, and learns in all of them or in none."""

    packed: Packed
    tables: View  # numba keeps the name `view` for arrays
    memory: Memory
    settings: Settings
    rewards: np.ndarray
    acts_from: int
    acts_until: int
    learns: bool


def new_memory(view: View, width: int) -> Memory:
    features = len(view.marks)
    active = np.zeros((2, width, min(features, 64 * view.situations.size)), np.int32)
    slots = np.zeros((2, width), SLOT)
    return Memory(active, slots, np.zeros(features), np.zeros(features, np.int32), np.zeros(1, PROGRESS))


@kernel
def learn(learner: Learner, parts: np.ndarray, count: int, is_last: bool) -> None:
    """Updates the last action towards the next, which has `count` parts in the state in view: 0 at an episode's end.

    With `is_last`, the next action will not be taken, and the traces are dropped.
    """
    packed, memory, settings, progress = learner.packed, learner.memory, learner.settings, learner.memory.progress[0]
    last, following = progress.last, 1 - progress.last
    _activate(packed, learner.tables, memory, following, parts, count)
    if progress.pending:
        reward = _take_reward(settings, learner.rewards, progress.reward, count == 0)
        error = reward + settings.gamma * _value(packed, memory, following) - _value(packed, memory, last)
        threshold = _threshold(settings, learner.rewards)
        if not abs(error) <= _WILDEST_ERROR * learner.rewards[0].largest < np.inf:
            packed.counts[DIVERGED] = 1
            return
        _mark_traces(memory, last)
        _follow_traces(packed, memory, settings.alpha * error, 0.0 if is_last else settings.gamma * settings.lam)
        for slot in range(len(parts)):
            discover(packed, memory.active[last, slot], memory.slots[last, slot].count, error, threshold)
    progress.last, progress.pending = following, not is_last


@inline
def _take_reward(settings: Settings, rewards: np.ndarray, reward: float, is_final: bool) -> float:
    """Records a reward, and gives it as measured from the baseline. An episode's end forgoes all of that."""
    seen = rewards[0]
    seen.count += 1
    seen.mean += (reward - seen.mean) / seen.count
    seen.steady = reward if seen.count == 1 else _common_part(seen.steady, reward)
    relative = reward
    if settings.baseline:
        relative -= seen.steady / (1 - settings.gamma) if is_final else seen.steady
    seen.largest = max(seen.largest, abs(reward), abs(relative))
    return relative


@inline
def _common_part(one: float, other: float) -> float:
    """The nearer to 0, or 0 if their signs differ."""
    return min(max(0.0, min(one, other)), max(one, other))


@inline
def _threshold(settings: Settings, rewards: np.ndarray) -> float:
    """ξ."""
    return max(settings.xi, settings.xi_per_largest * rewards[0].largest, settings.xi_per_mean * abs(rewards[0].mean))


@inline
def _activate(packed: Packed, view: View, memory: Memory, half: int, parts: np.ndarray, count: int) -> None:
    """The first of the no-ops that fill up an action stands for them all."""
    for number in range(len(parts)):
        slot = memory.slots[half, number]
        if number >= count or (number and parts[number - 1] == IDLE):
            slot.count = 0
        else:
            slot.count = active_features(packed, view, parts[number], memory.active[half, number])
            slot.share = (count - number if parts[number] == IDLE else 1) / count


@inline
def _value(packed: Packed, memory: Memory, half: int) -> float:
    total = 0.0
    for number in range(memory.slots.shape[1]):
        slot = memory.slots[half, number]
        for place in range(slot.count):
            total += slot.share * packed.features[memory.active[half, number, place]].weight
    return total


@inline
def _mark_traces(memory: Memory, half: int) -> None:
    """Accumulating traces, with Equation 4's division by the features' L1 norm."""
    norm, progress = 0.0, memory.progress[0]
    for number in range(memory.slots.shape[1]):
        norm += memory.slots[half, number].share * memory.slots[half, number].count
    for number in range(memory.slots.shape[1]):
        slot = memory.slots[half, number]
        for place in range(slot.count):
            feature = memory.active[half, number, place]
            if not memory.traces[feature]:
                memory.traced[progress.traced], progress.traced = feature, progress.traced + 1
            memory.traces[feature] += slot.share / norm


@inline
def _follow_traces(packed: Packed, memory: Memory, step: float, decay: float) -> None:
    """Equation 2, and then the traces fade."""
    kept = 0
    for place in range(memory.progress[0].traced):
        feature = memory.traced[place]
        packed.features[feature].weight += step * memory.traces[feature]
        faded = memory.traces[feature] * decay
        memory.traces[feature], memory.traced[kept] = faded * (faded > _FAINTEST_TRACE), feature
        kept += faded > _FAINTEST_TRACE
    memory.progress[0].traced = kept
