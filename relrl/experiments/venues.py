"""The tasks of an experiment, from each way of naming them, in a form that travels to workers."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from relrl import bundled
from relrl.errors import InputError, suggestion
from relrl.grounding.headroom import building_graphs
from relrl.reasoning.loading import is_name
from relrl.reasoning.problem_sets import ProblemSet
from relrl.simulation.task import Task

_KEYS = ("files", "problem", "rules")


@dataclass(frozen=True, eq=False)
class Venue:
    """The tasks that one run trains on. A worker grounds and compiles them once for all the runs that share them."""

    tasks: tuple[Task, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (self._message,)

    @cached_property
    def _message(self) -> bytes:
        with building_graphs():
            return pickle.dumps(self.tasks)


@lru_cache(8)
def _arrived(message: bytes) -> Venue:
    """The message comes from the process that started the run, never from a file."""
    with building_graphs():
        return Venue(pickle.loads(message))


def venues(given: Any) -> Callable[[int], Venue]:
    """By seed. `given` is a task, a name, a path, a list of those, a function of the seed, or a dict of `_KEYS`."""
    if callable(given):
        return cache(lambda seed: venues(given(seed))(seed))
    options = dict(given) if isinstance(given, Mapping) else {"files": given}
    for key in (key for key in options if key not in _KEYS):
        raise InputError(f"a task has no key '{key}'.{suggestion(str(key), _KEYS)}")
    items, problems = _listed(options.pop("files", ())), _listed(options.pop("problem", ()))
    if items and all(isinstance(item, Task) for item in items):
        venue = Venue(tuple(items))
        return lambda _: venue
    are_texts = all(isinstance(x, str | os.PathLike) for x in items) and all(isinstance(x, str) for x in problems)
    if not items or not are_texts:
        raise InputError(f"a task is given as a Task, a name, or a list of files, not as {given!r}.")
    paths, loaded = list(map(os.fspath, items)), dict[object, Venue]()

    @cache
    def drawn(seed: int) -> Venue:
        texts = tuple(bundled.TASKS[x](seed) for x in paths if x in bundled.TASKS and is_name(x))
        if texts not in loaded:
            loaded[texts] = Venue(tuple(ProblemSet(paths, seed, **options).tasks(problems)))
        return loaded[texts]

    return drawn


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
