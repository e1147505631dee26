"""Checks on what users pass to the generators."""

from numbers import Integral, Real

from relrl.errors import InputError


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as a plain int, which numpy's integers are not."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")


def share(name: str, value: object) -> float:
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
