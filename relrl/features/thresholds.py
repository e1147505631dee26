"""Where to cut numeric fluents, so that `fuel ≥ 3` can be a feature."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Atom, Constant, Operation
from relrl.model.traversal import Node, descendants
from relrl.reasoning.relations import feature_fluents, formulas, is_numeric
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.task import Task

Thresholds: TypeAlias = Mapping[str, Sequence[float]]

_MOST = 16
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def thresholds(task: Task) -> Thresholds:
    """For each numeric fluent, cuts between the values that random play meets and those that it is compared with."""
    model, region = task.model, task.ground.layout.state
    numeric = [fluent for fluent in feature_fluents(model) if is_numeric(fluent)]
    moves = any(fluent.kind is not Kind.STATIC for fluent in numeric)
    states = surveyed_states(task).view(np.float64) if moves else np.zeros(0)
    cuts = {}
    for fluent in numeric:
        if fluent.kind is Kind.STATE:
            seen = states[:, [word for atom, word in region.words.items() if atom.name == fluent.name]].ravel().tolist()
            cuts[fluent.name] = _cuts(seen, set(_landmarks(model, fluent)))
        elif fluent.kind is Kind.DERIVED:
            seen = task.derivation.values_met(fluent.name, states.view(np.int64))
            # The least value tells an atom that has one from one that has none.
            cuts[fluent.name] = sorted({min(seen, default=1.0), *_cuts(seen, set())})
        else:
            given = model.given_values(fluent)
            cuts[fluent.name] = _cuts([float(value) for value in given], set())
    return cuts


def _cuts(seen: Collection[float], landmarks: set[float]) -> list[float]:
    """Every step of a short range of integers; otherwise the landmarks, and evenly ranked values between them."""
    values = sorted(x for x in {*seen, *landmarks} if math.isfinite(x))
    if values and all(x.is_integer() for x in values) and values[-1] - values[0] <= _MOST:
        return [float(x) for x in range(int(values[0]) + 1, int(values[-1]) + 1)]
    kept = _spread([x for x in values[1:] if x in landmarks], _MOST // 2)
    return sorted(kept + _spread([x for x in values[1:] if x not in kept], _MOST - len(kept)))


def _spread(values: list[float], count: int) -> list[float]:
    return values if len(values) <= count else [values[(2 * n + 1) * len(values) // (2 * count)] for n in range(count)]


def _landmarks(model: Model, fluent: Fluent) -> Iterator[float]:
    """The constants and static numbers that the fluent is compared with. `= n` takes a cut above n too."""
    for node in (x for root in formulas(model) for x in descendants(root)):
        if not (isinstance(node, Operation) and node.operator in _COMPARISONS):
            continue
        for one, other in (node.operands, node.operands[::-1]):
            if isinstance(one, Atom) and one.fluent == fluent.name:
                for value in _static_values(model, other):
                    yield from (value, value + 1) if value.is_integer() else (value,)


def _static_values(model: Model, node: Node) -> list[float]:
    values = [node.value] if isinstance(node, Constant) else []
    if isinstance(node, Atom) and (fluent := model.fluents[node.fluent]).kind is Kind.STATIC:
        values = [*model.facts.get(fluent.name, {}).values()] or [fluent.default or 0]
    return [float(value) for value in values if not isinstance(value, str)]
