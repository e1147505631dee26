"""What a saved belief must satisfy before any kernel sees it. A failure is a ValueError, KeyError or TypeError."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from relrl.planning.optimistic.belief import MOST_VISITS, NONE
from relrl.planning.optimistic.knowledge_settings import widest
from relrl.planning.optimistic.saved_belief import BRANCH_COLUMNS, COLUMNS, Saved

_ROUNDING = 1e-6
_LARGEST = np.finfo(float).max
_MOST_COUNTED = 2**62
_BRANCH_TOPS = {"low": 1, "high": 1, "doubt": np.inf}


def check_belief(saved: Saved) -> None:
    for name in ("actions", "atoms", "variables", "objects"):
        _require(_is_list_of(str, saved[name]), name)
    _require(all(isinstance(saved["problem"][name], str) for name in ("domain", "name", "digest")), "problem")
    _require(isinstance(saved["revisions"], int) and 0 < saved["revisions"] < _MOST_COUNTED, "revisions")
    shaping = {"potential": "f"} if "potential" in saved["states"] else {}
    size = _check_columns(saved["states"], {**COLUMNS["states"], "terminal": "b", "searched": "b", **shaping})
    count = _check_columns(saved["choices"], COLUMNS["choices"])
    _check_columns(saved["edges"], COLUMNS["edges"])
    _check_array(saved, "truths", "u", (size, -(-len(saved["atoms"]) // 8)), 0, 255)
    _check_array(saved, "numbers", "f", (size, len(saved["variables"])), -np.inf, np.inf)
    _check_links(saved, size, count)
    _check_counts(saved["choices"], saved["edges"], count)
    check_draws(saved["draws"])


def _check_links(saved: Saved, size: int, count: int) -> None:
    states, choices, edges = (saved[name] for name in COLUMNS)
    _check_range(states, "best", NONE, count - 1)
    _check_range(choices, "state", 0, size - 1)
    _check_range(choices, "action", 0, len(saved["actions"]) - 1)
    _check_range(edges, "choice", 0, count - 1)
    _check_range(edges, "target", 0, size - 1)
    decided = np.flatnonzero(states["best"] != NONE)
    _require(np.array_equal(choices["state"][states["best"][decided]], decided), "best")
    _require(states["expanded"][choices["state"]].all(), "expanded")
    for name in {"queue"} | (saved.keys() & {"postponed"}):
        _check_array(saved, name, "i", (len(np.unique(saved[name])),), 0, size - 1)


def _check_counts(choices: Saved, edges: Saved, count: int) -> None:
    """Probabilities that sum to more than 1 would keep values from settling."""
    _check_range(choices, "visits", 0, MOST_VISITS)
    _check_range(choices, "due", 0, 2 * MOST_VISITS + 1)
    _require((choices["samples"] >= choices["visits"]).all(), "samples")
    for name, total in (("weight", 1), ("count", choices["samples"])):
        _check_range(edges, name, 0, np.inf)
        sums = np.bincount(edges["choice"], edges[name].astype(float), count)
        _require((sums <= total + _ROUNDING).all(), name)


def check_draws(draws: Mapping[str, Any]) -> None:
    points, count = draws["points"], len(draws["point"])
    _require(_is_list_of(dict, points) and all(map(_is_point, points)), "points")
    _check_array(draws, "point", "i", (count,), 0, len(points) - 1)
    _check_array(draws, "condition", "f", (count,), -np.inf, np.inf)
    shape = count, widest(point["branches"] for point in points)
    for name, kind in BRANCH_COLUMNS.items():
        _check_array(draws, name, kind, shape, 0, _BRANCH_TOPS.get(name, _MOST_COUNTED))
    _require((draws["hits"] <= draws["trials"]).all(), "hits")
    _require((draws["low"] <= draws["high"]).all(), "low")
    branches = np.array([len(point["branches"]) for point in points], int)[draws["point"]]
    is_possible = (draws["high"] > 0) & (np.arange(shape[1]) < branches[:, None])
    _require(is_possible.any(axis=1).all(), "high")


def _is_point(point: Saved) -> bool:
    is_named = isinstance(point["owner"], str) and isinstance(point["hidden"], bool)
    return is_named and _is_list_of(int, point["branches"])


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, kind) for part in value)


def _check_columns(table: Mapping[str, Any], kinds: Mapping[str, str]) -> int:
    """Gives their length."""
    length = len(table[next(iter(kinds))])
    for name, kind in kinds.items():
        _check_array(table, name, kind, (length,), -_LARGEST, _LARGEST)
    return length


def _check_array(
    table: Mapping[str, Any], name: str, kind: str, shape: tuple[int, ...], low: float, high: float
) -> None:
    array = table[name]
    _require(isinstance(array, np.ndarray) and (array.dtype.kind, array.shape) == (kind, shape), name)
    _check_range(table, name, low, high)


def _check_range(table: Mapping[str, Any], name: str, low: float, high: float) -> None:
    """NaN is in no range."""
    array = table[name]
    _require(array.size == 0 or low <= float(array.min()) <= float(array.max()) <= high, name)


def _require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"the model's '{name}' is malformed")
