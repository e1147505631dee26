"""What an agent, or the audit, is told to assume about a task, checked."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from relrl import arguments
from relrl.errors import InputError, suggestion
from relrl.planning.optimistic.belief import BRANCH
from relrl.reasoning.knowledge import METHODS
from relrl.reasoning.labelling import MOST_COUNTED_TRIALS, Point

Interval: TypeAlias = tuple[float, float]
Bounds: TypeAlias = Interval | Mapping[str, Interval | Sequence[Interval]]
"""One interval for every declared branch; or by action schema or fluent, one interval, or one for each branch."""
_SLACK = 1e-9


@dataclass(frozen=True)
class KnowledgeSettings:
    model: str | None
    hidden: tuple[str, ...]
    rho: float
    bounds: Bounds | None
    gamma: float | None
    vmax: float | None


def knowledge_settings(
    model: str | None, hidden: Iterable[str], rho: float, bounds: Bounds | None, gamma: float | None, vmax: float | None
) -> KnowledgeSettings:
    if model is not None and model not in METHODS:
        raise InputError(f"unknown model {model!r}. Choose 'ao', 'fsa' or None.")
    names = (hidden,) if isinstance(hidden, str) or not isinstance(hidden, Iterable) else tuple(hidden)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"hidden must list the names of predicates, such as ['wall'], not {hidden!r}.")
    if arguments.number("rho", rho, 0, 1) == 0:
        raise InputError("rho, the greatest probability of any outcome, must be above 0.")
    if bounds is not None and (model != "ao" or rho != 1):
        raise InputError("bounds refine the model 'ao' and replace rho. Give neither another model nor rho with them.")
    if isinstance(bounds, Mapping):
        bounds = {str(name): _intervals(given) for name, given in bounds.items()}
    elif bounds is not None:
        bounds = _interval(bounds)
    gamma = None if gamma is None else arguments.number("gamma", gamma, 0, 1)
    vmax = None if vmax is None else arguments.number("vmax", vmax, 0, 1e300)
    return KnowledgeSettings(model, names, float(rho), bounds, gamma, vmax)


def _interval(given: Any) -> Interval:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(f"a bound is a pair of probabilities, such as (0.0, 0.8), not {given!r}.")
    low = arguments.number("a lower bound", given[0], 0, 1)
    return low, arguments.number("an upper bound", given[1], low, 1)


def _intervals(given: Any) -> Interval | list[Interval]:
    is_list = isinstance(given, tuple | list) and all(isinstance(x, tuple | list) for x in given)
    return list(map(_interval, given)) if is_list else _interval(given)


def require_counted(points: Sequence[Point]) -> None:
    if owners := [point.owner for point in points if not point.branches]:
        raise InputError(
            f"the Binomial in '{owners[0]}' can have intervals only if its trials are a number or a non-fluent, "
            f"of at most {MOST_COUNTED_TRIALS}. Use an agent without bounds."
        )


def branch_bounds(points: Sequence[Point], bounds: Bounds | None, least: float = 0) -> np.ndarray:
    """A row of branches for each point. What the declared branches leave over is bounded only by them, and `least`."""
    rows = np.zeros((len(points), widest(point.branches for point in points)), BRANCH)
    declared = {owner: iter(intervals) for owner, intervals in _by_owner(points, bounds).items()}
    for row, point in zip(rows, points, strict=True):
        intervals = dict(enumerate(itertools.islice(declared[point.owner], point.declared)))
        for place, branch in enumerate(point.branches):
            low, row["high"][place] = intervals.get(branch, (0, 1))
            row["low"][place] = max(low, least) if point.declared else low
        fits = row["low"].sum() - _SLACK <= 1 <= row["high"].sum() + _SLACK and (row["low"] <= row["high"]).all()
        if point.branches and not fits:
            raise InputError(
                f"no probabilities of the {len(point.branches)} branches of '{point.owner}' fit the bounds."
            )
    return rows


def widest(branches: Iterable[Sized]) -> int:
    """How many branches a row has room for."""
    return max([2, *map(len, branches)])


def _by_owner(points: Sequence[Point], bounds: Any) -> dict[str, list[Interval]]:
    counts: dict[str, int] = {}
    for point in points:
        counts[point.owner] = counts.get(point.owner, 0) + point.declared
    given = bounds if isinstance(bounds, Mapping) else dict.fromkeys(counts, bounds or (0, 1))
    for name, intervals in given.items():
        if name not in counts:
            hint = suggestion(name, counts) or f" Those with some are: {', '.join(counts) or 'none'}."
            raise InputError(f"bounds name '{name}', which has no probabilistic branches.{hint}")
        if isinstance(intervals, list) and len(intervals) != counts[name]:
            raise InputError(f"'{name}' declares {counts[name]} branches, but its bounds list {len(intervals)}.")
    each = {name: given.get(name, (0, 1)) for name in counts}
    return {name: x if isinstance(x, list) else [x] * counts[name] for name, x in each.items()}
