"""Random numbers. The generator (SplitMix64) is one word of the frame, so a run can be saved and resumed exactly."""

import math

import numpy as np

from relrl.grounding.instructions import RANDOM, SAMPLERS
from relrl.simulation.jit import inline, kernel, shift_right

_UNIT, _GAUSS, _GAMMA, _POISSON, BINOMIAL = range(len(SAMPLERS))
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_MIX_1, _MIX_2 = 0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64
_SMALL_COUNT = 16


@inline
def mix(word: int) -> int:
    """Scrambles a word, one to one."""
    word = (word ^ shift_right(word, 30)) * _MIX_1
    word = (word ^ shift_right(word, 27)) * _MIX_2
    return word ^ shift_right(word, 31)


@inline
def uniform(words: np.ndarray) -> float:
    """In [0, 1)."""
    words[RANDOM] += _GOLDEN
    return shift_right(mix(words[RANDOM]), 11) * 2.0**-53


@inline
def below(words: np.ndarray, count: int) -> int:
    return int(uniform(words) * count)


@kernel
def _unit(words: np.ndarray) -> float:
    return max(uniform(words), 2.0**-54)


@kernel
def _gauss(words: np.ndarray) -> float:
    """Box and Muller's transform."""
    return math.sqrt(-2 * math.log(_unit(words))) * math.cos(2 * math.pi * _unit(words))


@kernel
def _gamma(words: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang's method."""
    boost = 1.0
    if shape < 1:
        boost, shape = _unit(words) ** (1 / shape), shape + 1
    offset = shape - 1 / 3
    while True:
        normal = _gauss(words)
        root = 1 + normal / math.sqrt(9 * offset)
        cube = root * root * root
        if root > 0 and not math.log(_unit(words)) >= normal * normal / 2 + offset * (1 - cube + math.log(cube)):
            return boost * offset * cube


@kernel
def _binomial(words: np.ndarray, trials: float, chance: float) -> float:
    """Halves the trials by drawing their median from a beta distribution, and flips the last few."""
    successes = 0.0
    while _SMALL_COUNT < trials < math.inf:
        rank = np.floor(trials / 2) + 1
        lower = _gamma(words, rank)
        median = lower / (lower + _gamma(words, trials + 1 - rank))
        if median < chance:
            successes, trials, chance = successes + rank, trials - rank, (chance - median) / (1 - median)
        else:
            trials, chance = rank - 1, chance / median
    for _ in range(int(min(trials, _SMALL_COUNT))):
        successes += _unit(words) < chance
    return successes


@kernel
def _poisson(words: np.ndarray, rate: float) -> float:
    """Skips most arrivals with one gamma draw, and counts the last few."""
    arrivals = 0.0
    while _SMALL_COUNT < rate < math.inf:
        skipped = np.floor(rate * 7 / 8)
        elapsed = _gamma(words, skipped)
        if elapsed >= rate:
            return arrivals + _binomial(words, skipped - 1, rate / elapsed)
        arrivals, rate = arrivals + skipped, rate - elapsed
    if not rate < math.inf:
        return rate
    product, threshold = _unit(words), math.exp(-rate)
    while product > threshold:
        arrivals, product = arrivals + 1, product * _unit(words)
    return arrivals


@kernel
def sample(words: np.ndarray, sampler: int, first: float, second: float) -> float:
    if sampler == _UNIT:
        return _unit(words)
    if sampler == _GAUSS:
        return _gauss(words)
    if sampler == _GAMMA:
        return _gamma(words, first)
    return _poisson(words, first) if sampler == _POISSON else _binomial(words, first, second)
