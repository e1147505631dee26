"""Several problems of one domain, as commands and experiment files name them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from relrl.errors import InputError, suggestion
from relrl.parsing import problem_names, read
from relrl.reasoning.loading import is_name, load
from relrl.simulation.task import Task


def load_each(paths: Sequence[str], problems: Sequence[str] = (), **options: Any) -> list[Task]:
    """A task for each name, or for each problem in the files. `problems` picks some, and `options` go to `load`."""
    if len(paths) == 1 and is_name(paths[0]):
        return [load(*paths, problem=problem, **options) for problem in problems] or [load(*paths, **options)]
    if paths and all(map(is_name, paths)) and not problems:
        return [load(name, **options) for name in paths]
    held = {path: problem_names(read(path)) for path in paths if os.path.isfile(path)}
    found = [(path, name) for path, names in held.items() for name in names]
    if len(held) < len(set(paths)) or (len(found) <= 1 and len(problems) <= 1):
        return [load(*paths, problem=next(iter(problems), None), **options)]
    known = {name.lower() for _, name in found}
    for problem in (problem for problem in problems if problem.lower() not in known):
        raise InputError(f"no problem is named '{problem}'.{suggestion(problem, (name for _, name in found))}")
    wanted, shared = {x.lower() for x in problems} or known, [path for path, names in held.items() if not names]
    options = {"domain_from": paths} | options
    return [load(*shared, path, problem=name, **options) for path, name in found if name.lower() in wanted]
