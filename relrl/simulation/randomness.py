"""Random numbers. The generator (wyrand) is one word of the frame, so a run can be saved and resumed exactly."""

import math

import numpy as np

from relrl.grounding.instructions import LOTS, RANDOM, SAMPLERS
from relrl.simulation.bits import folded_product, high_product, shift_right
from relrl.simulation.jit import index, inline, kernel

_GAUSS, _GAMMA, _POISSON, BINOMIAL, BRANCH = range(len(SAMPLERS))
# The published constants of wyrand and of SplitMix64, as signed words.
_STRIDE, _SALT = 0xA0761D6478BD642F - 2**64, 0xE7037ED1A0B428DB - 2**64
_MIX_1, _MIX_2 = 0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64
_SMALL_COUNT = 16
_TAIL = 3.6541528853610088
"""Where the tail of a ziggurat of 256 layers begins."""


@inline
def mix(word: int) -> int:
    """Scrambles a word, one to one, as SplitMix64 does."""
    word = (word ^ shift_right(word, 30)) * _MIX_1
    word = (word ^ shift_right(word, 27)) * _MIX_2
    return word ^ shift_right(word, 31)


@inline
def _bits(words: np.ndarray) -> int:
    words[RANDOM] += _STRIDE
    return folded_product(words[RANDOM], words[RANDOM] ^ _SALT)


@inline
def lot(words: np.ndarray) -> int:
    """A whole number below `LOTS`."""
    return shift_right(_bits(words), 11)


@inline
def uniform(words: np.ndarray) -> float:
    """In [0, 1)."""
    return lot(words) * (1 / LOTS)


@inline
def below(words: np.ndarray, count: int) -> int:
    return high_product(_bits(words), count)


@inline
def unit(words: np.ndarray) -> float:
    """In (0, 1)."""
    return (shift_right(_bits(words), 12) + 0.5) * 2.0**-52


def _ziggurat_widths() -> np.ndarray:
    """The half-widths of 256 stacked boxes of equal area that cover the normal density, from the bottom up."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    for _ in range(254):
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


_WIDTHS = _ziggurat_widths()
_HEIGHTS = np.exp(-(_WIDTHS**2) / 2)


@inline
def ziggurat_point(words: np.ndarray) -> tuple[float, int, bool]:
    """A point in a random layer of Marsaglia and Tsang's ziggurat, that layer, and whether it is surely a sample."""
    bits = _bits(words)
    layer = bits & 255
    x = (bits >> 11) * 2.0**-52 * _WIDTHS[index(layer)]
    return x, layer, abs(x) < _WIDTHS[index(layer + 1)]


@kernel
def _gauss(words: np.ndarray, x: float, layer: int, is_sample: bool) -> float:
    """A normal sample, given a first `ziggurat_point`."""
    while not is_sample:
        if layer == 0:
            return math.copysign(_gauss_tail(words), x)
        bottom, top = _HEIGHTS[layer], _HEIGHTS[layer + 1]
        if bottom + unit(words) * (top - bottom) < math.exp(-x * x / 2):
            return x
        x, layer, is_sample = ziggurat_point(words)
    return x


@kernel
def _gauss_tail(words: np.ndarray) -> float:
    while True:
        excess = -math.log(unit(words)) / _TAIL
        if -2 * math.log(unit(words)) > excess * excess:
            return _TAIL + excess


@kernel
def _gamma(words: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang's squeeze."""
    boost = 1.0
    if shape < 1:
        boost, shape = unit(words) ** (1 / shape), shape + 1
    offset = shape - 1 / 3
    while True:
        normal = _gauss(words, *ziggurat_point(words))
        root = 1 + normal / math.sqrt(9 * offset)
        cube = root * root * root
        if root > 0 and not math.log(unit(words)) >= normal * normal / 2 + offset * (1 - cube + math.log(cube)):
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
        successes += unit(words) < chance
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
    product, threshold = unit(words), math.exp(-rate)
    while product > threshold:
        arrivals, product = arrivals + 1, product * unit(words)
    return arrivals


@kernel
def sample(words: np.ndarray, sampler: int, first: float, second: float) -> float:
    if sampler == _GAUSS:
        return _gauss(words, first, int(second), False)
    if sampler == _GAMMA:
        return _gamma(words, first)
    return _poisson(words, first) if sampler == _POISSON else _binomial(words, first, second)
