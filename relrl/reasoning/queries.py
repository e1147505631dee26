"""ASP queries about a state."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from relrl.errors import InputError, LimitError
from relrl.grounding.headroom import building_graphs
from relrl.logic.query import answers, read_answers
from relrl.logic.rule_program import ground_query
from relrl.logic.spelling import spelling_of, term
from relrl.logic.user_program import UserProgram
from relrl.parsing import Source, read
from relrl.simulation.derivation import Evaluator
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_task

Answers: TypeAlias = list[tuple[Any, ...]]

_OFTEN, _LONG = 30, 0.05
"""A query is compiled once it has been asked this often, and has taken this many seconds in all."""
_REMEMBERED = 64


def query(task: Task, program: str | os.PathLike[str], state: State | None = None, cautious: bool = False) -> Answers:
    """The sorted arguments of the `answer` atoms that an ASP program derives from `task.to_facts(state)`.

    The program is text, or the `Path` of a file. If it has several answer sets, an answer must hold in one of the
    optimal ones, or, if `cautious`, in all of them.
    """
    require_task(task)
    if not isinstance(program, str | os.PathLike):
        raise InputError(f"a query is ASP text or a Path, not {type(program).__name__}.")
    source = Source("<query>", program) if isinstance(program, str) else read(program)
    remembered = _queries.get(task) or _queries.setdefault(task, lru_cache(_REMEMBERED)(_Query))
    return remembered(source).ask(task, task.initial_state if state is None else state, cautious)


class _Query:
    """One program, asked of one task. Compiling it may take as long as asking clingo has taken so far."""

    def __init__(self, source: Source) -> None:
        self._program = UserProgram(source.text, source.path)
        self._compiled: Callable[[np.ndarray], Answers] | None = None
        self._calls, self._seconds, self._is_tried = 0, 0.0, False

    def ask(self, task: Task, state: State, cautious: bool) -> Answers:
        if self._calls >= _OFTEN and self._seconds >= _LONG and not self._is_tried:
            self._is_tried = True
            self._compiled = compiled(task, self._program, self._seconds)
        if self._compiled:
            return self._compiled(task.words(state))
        started = time.perf_counter()
        found = answers(task.model, task.facts_of(self._program.names, state), self._program, cautious)
        self._calls, self._seconds = self._calls + 1, self._seconds + time.perf_counter() - started
        return sorted(found, key=_order)


_queries: WeakKeyDictionary[Task, Callable[[Source], _Query]] = WeakKeyDictionary()


def compiled(task: Task, source: UserProgram, seconds: float) -> Callable[[np.ndarray], Answers] | None:
    """The query as a function of a state's words, by the kernel for rules. None if it cannot be ground like those."""
    layout = task.ground.layout
    with suppress(LimitError), building_graphs():
        if program := ground_query(task.model, layout.state_relations(), source, seconds):
            possible = read_answers("".join(f"{term(*atom)}," for atom in program.outputs), spelling_of(task.model))
            cases = sorted(zip(possible, program.outputs.values(), strict=True), key=lambda case: _order(case[0]))
            evaluator = Evaluator(layout, program)

            def ask(words: np.ndarray) -> Answers:
                true = evaluator.true_atoms(words)
                return [answer for answer, number in cases if number in true]

            return ask
    return None


def _order(value: Any) -> tuple[int, Any]:
    """Numbers, then names, then tuples."""
    if isinstance(value, tuple):
        return 2, [_order(part) for part in value]
    return int(isinstance(value, str)), value
