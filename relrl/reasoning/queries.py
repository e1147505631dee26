"""ASP queries about a state."""

from __future__ import annotations

import os
from typing import Any

from relrl.errors import InputError
from relrl.logic.query import answers
from relrl.logic.user_program import UserProgram
from relrl.parsing import Source, read
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_task


def query(
    task: Task, program: str | os.PathLike[str], state: State | None = None, cautious: bool = False
) -> list[tuple[Any, ...]]:
    """The sorted arguments of the `answer` atoms that an ASP program derives from `task.to_facts(state)`.

    The program is text, or the `Path` of a file. If it has several answer sets, an answer must hold in one of the
    optimal ones, or, if `cautious`, in all of them.
    """
    require_task(task)
    if not isinstance(program, str | os.PathLike):
        raise InputError(f"a query is ASP text or a Path, not {type(program).__name__}.")
    source = Source("<query>", program) if isinstance(program, str) else read(program)
    asked = UserProgram(source.text, source.path)
    found = answers(task.model, task.to_facts(state, only=asked.names), asked, cautious)
    return sorted(found, key=_order)


def _order(value: Any) -> tuple[int, Any]:
    """Numbers, then names, then tuples."""
    if isinstance(value, tuple):
        return 2, [_order(part) for part in value]
    return int(isinstance(value, str)), value
