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


def load_tasks_and_tests(
    files: Sequence[str], problems: Sequence[str], tests: Sequence[str], rules: Path | None, seed: int
) -> tuple[list[relrl.Task], dict[str, relrl.Task]]:
    """The tests are by their labels."""
    from relrl.reasoning.problem_sets import ProblemSet

    given, exams = ProblemSet(files, seed, rules), dict[str, relrl.Task]()
    tasks = given.tasks(problems)
    for test in tests:
        found = given.related(test)
        exams |= {test if len(found) == 1 else f"{test}: {task.name}": task for task in found}
    for name in (name for name, exam in exams.items() if exam.domain not in {task.domain for task in tasks}):
        raise InputError(f"the test '{name}' is of the domain '{exams[name].domain}', not of '{tasks[0].domain}'.")
    return tasks, exams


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
