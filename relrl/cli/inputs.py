"""The tasks, states and agents that a command's words stand for."""

from __future__ import annotations

import os
import runpy
import sys
import tomllib
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import relrl
from relrl.errors import InputError


def load_task(files: Sequence[str], problem: str | None, rules: Path | None, seed: int) -> relrl.Task:
    if not files:
        raise InputError("a task is missing. Give its files, or its name.")
    return relrl.load(*files, problem=problem, seed=seed, rules=rules)


def load_tasks(files: Sequence[str], problems: Sequence[str], rules: Path | None, seed: int) -> list[relrl.Task]:
    from relrl.reasoning.problem_sets import load_each

    return load_each(files, problems, seed=seed, rules=rules)


def load_tests(tests: Sequence[str], files: Sequence[str], rules: Path | None, seed: int) -> dict[str, relrl.Task]:
    """Each is a task's name, a file of problems, or the name of a problem in `files`, which give the domain."""
    from relrl.parsing import problem_names, read
    from relrl.reasoning.loading import is_name
    from relrl.reasoning.problem_sets import load_each

    found: dict[str, relrl.Task] = {}
    domain = files[:1] if all(map(is_name, files)) else files
    for test in tests:
        if is_name(test) and any(test in problem_names(read(file)) for file in files if os.path.isfile(file)):
            tasks = load_tasks(files, [test], rules, seed)
        else:
            tasks = load_each([test], domain_from=domain, seed=seed, rules=rules)
        found |= {test if len(tasks) == 1 else f"{test}: {task.name}": task for task in tasks}
    return found


def changed_state(task: relrl.Task, changes: Sequence[str] | None) -> relrl.State:
    parts = (change.partition("=") for change in changes or ())
    return task.initial_state.replace({atom: value.strip() if equals else True for atom, equals, value in parts})


def settings_from(assignments: Sequence[str]) -> dict[str, Any]:
    """A value is read as TOML, and is otherwise text. `none` is None."""
    settings: dict[str, Any] = {}
    for name, equals, text in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise InputError(f"a setting is written NAME=VALUE, not '{name}'.")
        settings[name.strip().replace("-", "_")] = _value(text.strip())
    return settings


def _value(text: str) -> Any:
    if text.lower() in ("none", "true", "false"):
        return {"true": True, "false": False}.get(text.lower())
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        is_list = text.startswith("[") and text.endswith("]")
        return [_value(part.strip()) for part in text[1:-1].split(",")] if is_list else text


def users_agents(code: Path | None) -> dict[str, Any]:
    """The classes and functions of a Python file. Only the command line can ask for one to be run."""
    if code is None:
        return {}
    if not code.is_file():
        raise InputError(f"cannot read '{code}': there is no such file.")
    sys.path.append(str(code.resolve().parent))
    names = runpy.run_path(str(code), run_name="relrl_user_code")
    return {name: value for name, value in names.items() if callable(value)}


def saved_agent(path: str | Path, own: Mapping[str, Any]) -> Any:
    from relrl.agents.saving import load_among

    return load_among(path, [kind for kind in own.values() if isinstance(kind, type) and issubclass(kind, relrl.Agent)])


def split_agents(files: Sequence[str]) -> tuple[list[str], list[str]]:
    """The saved agents among a command's files, and the rest."""
    agents = [x for x in files if x.endswith(".agent") or (os.path.isfile(x) and zipfile.is_zipfile(x))]
    return agents, [file for file in files if file not in agents]
