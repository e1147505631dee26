"""Digests that tell apart problems of one name, however their files are laid out.

Saved files hold them, so neither text may ever change.
"""

import hashlib
import json
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from relrl.collector import paused_collector
from relrl.model.declarations import Model
from relrl.model.expressions import Value
from relrl.simulation.task import Task

_RUN_DIGESTS: WeakKeyDictionary[Task, str] = WeakKeyDictionary()


def run_digest(task: Task) -> str:
    """Of the objects and facts. It is kept, since a short run takes less time than this."""
    if task not in _RUN_DIGESTS:
        with paused_collector():
            objects = sorted(set().union(*task.model.types.values()))
            _RUN_DIGESTS[task] = _digest(objects, sorted(_stated_facts(task.model)))[:16]
    return _RUN_DIGESTS[task]


def value_digest(model: Model) -> str:
    """Of what a state's value depends on: the facts, the horizon and the discount."""
    facts = ([name, objects, x if isinstance(x, str) else float(x)] for name, objects, x in _stated_facts(model))
    return _digest(sorted(map(json.dumps, facts)), model.horizon, float(model.discount))


def _stated_facts(model: Model) -> Iterator[tuple[str, tuple[str, ...], Value]]:
    for name, values in model.facts.items():
        default = model.fluents[name].default
        yield from ((name, objects, value) for objects, value in values.items() if value != default)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
