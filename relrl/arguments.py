"""Checks of the numbers that users pass to the public functions."""

import math
from contextlib import suppress
from numbers import Integral, Real

from relrl.errors import InputError


def whole(name: str, value: object, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    with suppress(OverflowError):
        if not isinstance(value, bool) and isinstance(value, Real) and low <= float(value) <= high:
            return float(value)
    raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
