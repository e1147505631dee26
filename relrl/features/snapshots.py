"""Contexts, templates and lattices as the plain values of docs/first-order.md. Nothing that is read is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from relrl import arguments, limits
from relrl.features import ifdd
from relrl.features import packed as layout
from relrl.features.lattice import Lattice
from relrl.features.patterns import Pattern, Template
from relrl.logic.substitutions import Anchor
from relrl.model.atoms import GroundAtom
from relrl.model.expressions import Parameter
from relrl.reasoning.contexts import parse_wish
from relrl.reasoning.contexts.context import Context

Snapshot = Mapping[str, Any]

_PARENTS = ("first_parent", "second_parent")
_LARGEST = 1e303
"""Weights that are larger could overflow in a sum."""


def names(given: Iterable[object]) -> tuple[str, ...]:
    """A list of texts, none empty."""
    found = tuple(name for name in given if isinstance(name, str) and name)
    if list(found) != given:
        raise TypeError(f"expected a list of names, not {given!r:.60}")
    return found


def context_snapshot(context: Context) -> dict[str, Any]:
    """The anchors only describe the context: each task gets its own, from the wish."""
    anchors = [[x.atom.name, list(x.atom.arguments), x.truth, list(map(list, x.mentions))] for x in context.anchors]
    return {"wish": str(context.wish), "anchors": anchors}


def restored_context(snapshot: Snapshot) -> Context:
    anchors = []
    for name, objects, truth, mentions in snapshot["anchors"]:
        typed = tuple((kind, mentioned) for kind, mentioned in map(names, mentions))
        anchors.append(Anchor(GroundAtom(str(name), names(objects)), bool(truth), typed))
    return Context(parse_wish(str(snapshot["wish"])), tuple(anchors))


def template_snapshot(template: Template) -> dict[str, Any]:
    return {
        "parameters": [[parameter.name, parameter.type] for parameter in template.parameters],
        "patterns": [pattern._asdict() | {"arguments": list(pattern.arguments)} for pattern in template.patterns],
    }


def restored_template(snapshot: Snapshot) -> Template:
    parameters = tuple(Parameter(*names(pair)) for pair in snapshot["parameters"])
    patterns = tuple(map(_restored_pattern, snapshot["patterns"]))
    if not all(parameter.name.startswith("?") for parameter in parameters):
        raise ValueError("an action's parameters must start with '?'")
    if not patterns or list(patterns) != sorted(patterns, key=lambda pattern: pattern.stage):
        raise ValueError("an action's patterns are missing or out of order")
    return Template(parameters, patterns)


def _restored_pattern(snapshot: Snapshot) -> Pattern:
    threshold = None if snapshot["threshold"] is None else arguments.number("threshold", snapshot["threshold"])
    if snapshot["valued"] and not snapshot["arguments"]:
        raise ValueError("a valued pattern has no value")
    return Pattern(str(snapshot["fluent"]), names(snapshot["arguments"]), bool(snapshot["valued"]), threshold)


def lattice_snapshot(lattice: Lattice) -> dict[str, Any]:
    records, table = lattice.records, lattice.packed.candidates
    waiting = table[table["visits"] > 0]
    waiting = waiting[np.lexsort([waiting[name] for name in _PARENTS])]
    return {
        "capacity": len(lattice.packed.features),
        "updates": int(lattice.packed.counts[layout.UPDATES]),
        "weights": records["weight"].copy(),
        "conjunctions": _parents(records[records["first_parent"] != layout.NONE]),
        "candidates": _parents(waiting),
        "errors": waiting["error"].copy(),
        "visits": waiting["visits"].copy(),
    }


def _parents(records: np.ndarray) -> np.ndarray:
    return np.column_stack([records[name] for name in _PARENTS])


def restored_lattice(groups: dict[str, Sequence[Pattern]], snapshot: Snapshot) -> Lattice:
    """The conjunctions are added again in their order, which rebuilds all that the kernels keep beside them."""
    capacity, added = arguments.whole("capacity", snapshot["capacity"]), len(snapshot["conjunctions"])
    lattice, waiting = Lattice(groups, capacity), len(snapshot["candidates"])
    weights = _array(snapshot, "weights", np.float64, len(lattice) + added)
    if len(weights) > capacity:
        raise ValueError("there are more features than their capacity")
    if len(weights) > len(lattice.packed.features):
        raise limits.FEATURE_MEGABYTES.error("The saved agent")
    records = np.zeros(added + waiting, layout.CANDIDATE)
    pairs = _array(snapshot, "conjunctions", np.int32, added, 2), _array(snapshot, "candidates", np.int32, waiting, 2)
    records["first_parent"], records["second_parent"] = np.concatenate(pairs).T
    records["error"][added:] = _array(snapshot, "errors", np.float64, waiting)
    records["visits"][:added], records["visits"][added:] = layout.ADDED, _array(snapshot, "visits", np.int64, waiting)
    lattice.make_room(len(records))
    if (records["visits"][added:] < 1).any() or not ifdd.replay(records, lattice.packed):
        raise ValueError("a conjunction or a candidate is not a new pair of one action's earlier features")
    lattice.records["weight"] = weights
    lattice.packed.counts[layout.UPDATES] = arguments.whole("updates", snapshot["updates"]) % (1 << 62)
    return lattice


def _array(snapshot: Snapshot, name: str, dtype: type, *shape: int) -> np.ndarray:
    array: np.ndarray = np.asarray(snapshot[name]).astype(dtype, casting="safe")
    if array.shape != shape or not (np.abs(array) < _LARGEST).all():
        raise ValueError(f"'{name}' must hold finite numbers in the shape {shape}")
    return array
