"""Choice points, which either sample or follow a trail. Counting through the trails lists the exact outcomes."""

import numpy as np

from relrl.grounding import instructions as ops
from relrl.simulation.jit import choose, inline, kernel
from relrl.simulation.randomness import BINOMIAL, BRANCH, below, lot, sample, uniform, unit, ziggurat_point

TRAIL_COLUMNS = 4
TAKEN, NEXT, POINT, CONDITION = range(TRAIL_COLUMNS)
"""The trail's columns: the branch taken at a choice point, the next one to try or -1, and a `branch`'s operands."""


@inline
def fail(words: np.ndarray, values: np.ndarray, fault: int, culprit: float) -> None:
    """Leaves a fault in the frame, unless an earlier one is there."""
    values[ops.CULPRIT] = choose(words[ops.FAULT] == 0, culprit, values[ops.CULPRIT])
    words[ops.FAULT] = choose(words[ops.FAULT] == 0, fault, words[ops.FAULT])


@kernel
def _next_possible(values: np.ndarray, weights: int, count: int, start: int) -> int:
    for branch in range(start, count):
        if values[weights + branch] > 0:
            return branch
    return -1


@kernel
def _follow(words: np.ndarray, values: np.ndarray, trail: np.ndarray, weights: int, count: int, total: float) -> int:
    """The branch that the trail dictates, or beyond its end the first that is possible."""
    branch, depth = _next_possible(values, weights, count, 0), words[ops.DEPTH]
    if _next_possible(values, weights, count, branch + 1) < 0:
        return branch
    if depth == len(trail):
        fail(words, values, ops.TOO_MANY_OUTCOMES, 0.0)
        return branch
    if depth < words[ops.PREFIX]:
        branch = trail[depth, TAKEN]
    trail[depth, TAKEN], trail[depth, NEXT] = branch, _next_possible(values, weights, count, branch + 1)
    words[ops.DEPTH] += 1
    values[ops.PROBABILITY] *= values[weights + branch] / total
    return branch


@kernel
def _follow_coin(words: np.ndarray, values: np.ndarray, trail: np.ndarray, probability: float) -> bool:
    values[ops.COIN], values[ops.COIN + 1] = 1 - probability, probability
    return _follow(words, values, trail, ops.COIN, 2, 1.0) == 1


@inline
def flip(words: np.ndarray, values: np.ndarray, trail: np.ndarray, probability: float) -> bool:
    if words[ops.SCRIPTED]:
        return _follow_coin(words, values, trail, probability)
    return uniform(words) < probability


@inline
def flip_by_lot(words: np.ndarray, values: np.ndarray, trail: np.ndarray, probability: float, lots: int) -> bool:
    """The same as `flip`, and quicker, since the probability is also given in whole lots."""
    if words[ops.SCRIPTED]:
        return _follow_coin(words, values, trail, probability)
    return lot(words) < lots


@inline
def pick(words: np.ndarray, values: np.ndarray, trail: np.ndarray, weights: int, count: int, total: float) -> int:
    if words[ops.SCRIPTED]:
        return _follow(words, values, trail, weights, count, total)
    point, reached, branch = uniform(words) * total, 0.0, 0
    for candidate in range(count - 1):
        reached += values[weights + candidate]
        branch += reached <= point
    return branch


@inline
def draw_unit(words: np.ndarray, values: np.ndarray) -> float:
    if words[ops.SCRIPTED]:
        fail(words, values, ops.ENDLESS_OUTCOMES, 0.0)
    return unit(words)


@inline
def draw_gauss(words: np.ndarray, values: np.ndarray) -> tuple[float, int, bool]:
    if words[ops.SCRIPTED]:
        fail(words, values, ops.ENDLESS_OUTCOMES, 0.0)
    return ziggurat_point(words)


@inline
def _labelled_branch(words: np.ndarray, values: np.ndarray, trail: np.ndarray, point: int, condition: float) -> int:
    depth, count = words[ops.DEPTH], point % ops.MOST_BRANCHES
    if not words[ops.SCRIPTED]:
        return below(words, count)
    if depth == len(trail):
        fail(words, values, ops.TOO_MANY_OUTCOMES, 0.0)
        return 0
    branch = trail[depth, TAKEN] if depth < words[ops.PREFIX] else 0
    values[ops.COIN] = condition + 0.0  # The trail holds words, so the number passes through the frame.
    trail[depth, TAKEN], trail[depth, NEXT] = branch, branch + 1 if branch + 1 < count else -1
    trail[depth, POINT], trail[depth, CONDITION] = point // ops.MOST_BRANCHES, words[ops.COIN]
    words[ops.DEPTH] += 1
    values[ops.PROBABILITY] /= count
    return branch


@kernel
def draw(words: np.ndarray, values: np.ndarray, trail: np.ndarray, sampler: int, first: float, second: float) -> float:
    if sampler == BRANCH:
        return _labelled_branch(words, values, trail, int(first), second)
    if not words[ops.SCRIPTED]:
        return sample(words, sampler, first, second)
    successes = 0.0
    if sampler != BINOMIAL:
        fail(words, values, ops.ENDLESS_OUTCOMES, 0.0)
    elif first > len(trail):
        fail(words, values, ops.TOO_MANY_OUTCOMES, 0.0)
    else:
        for _ in range(int(first)):
            successes += _follow_coin(words, values, trail, second)
    return successes


@inline
def next_trail(words: np.ndarray, trail: np.ndarray) -> bool:
    """Moves on to the next combination of branches, if there is one."""
    for depth in range(words[ops.DEPTH] - 1, -1, -1):
        if trail[depth, NEXT] >= 0:
            trail[depth, TAKEN], words[ops.PREFIX] = trail[depth, NEXT], depth + 1
            return True
    return False
