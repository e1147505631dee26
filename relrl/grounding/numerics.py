"""The arithmetic that grounding does itself: on constants, on tables, and on the bounds of what it cannot know."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

_LARGEST_EXPONENT = 700
"""A little past this, `math.exp` raises an error. The two gamma functions are kept from that too."""

ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in "abs exp sqrt sin cos tan floor ceil sinh cosh tanh hypot mod".split()},  # noqa: SIM905
    **{"/": np.divide, "div": np.floor_divide, "min": np.minimum, "max": np.maximum, "pow": np.power, "ln": np.log},
    **{"round": np.rint, "sgn": np.sign, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan},
    "lngamma": np.vectorize(lambda x: math.lgamma(x) if 0 < x < 1e300 else math.inf),
    "gamma": np.vectorize(lambda x: math.gamma(x) if 1e-300 < x < 171 else math.inf),
}


class Bounded(Protocol):
    low: float
    high: float


def span(*extremes: float) -> tuple[float, float]:
    return (-math.inf, math.inf) if any(map(math.isnan, extremes)) else (min(extremes), max(extremes))


def function_bounds(name: str, x: Bounded, y: Bounded | None = None) -> tuple[float, float]:
    if y is not None and name in ("min", "max"):
        choose = min if name == "min" else max
        return choose(x.low, y.low), choose(x.high, y.high)
    if y is not None and name == "/" and (y.low > 0 or y.high < 0):
        return span(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high)
    if name == "exp":
        return math.exp(min(x.low, _LARGEST_EXPONENT)), math.inf
    if name in ("sin", "cos", "tanh", "sgn"):
        return -1.0, 1.0
    return (0.0 if name in ("sqrt", "hypot") else -math.inf), math.inf


def least_square(root: float) -> float:
    """The least number whose rounded square root reaches a positive `root`."""
    square = root * root
    while math.sqrt(math.nextafter(square, 0)) >= root:
        square = math.nextafter(square, 0)
    while math.sqrt(square) < root:
        square = math.nextafter(square, math.inf)
    return square
