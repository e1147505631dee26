"""A breadth-first search of a task's states from Python, for where they are few."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from relrl.errors import LimitError
from relrl.model.atoms import Action
from relrl.simulation.state import State
from relrl.simulation.task import Outcome, Task

_ORDINARY_NUMBERS = 8
"""An outcome whose state holds more numbers than this counts as several."""


class Visit(NamedTuple):
    """A state, with the outcomes of each applicable action. One that ends the episode has none."""

    state: State
    outcomes: dict[Action, list[Outcome]]


def visits(task: Task, most_outcomes: int, depth: int | None = None) -> Iterator[Visit]:
    """The states fewer than `depth` steps from a start, nearest first. Past `most_outcomes` it raises LimitError."""
    depths = {start.state: 0 for start in task.initial_states}
    queue, left = list(depths), most_outcomes / max(1, len(task.ground.layout.state.words) / _ORDINARY_NUMBERS)
    for state in (state for state in queue if depths[state] != depth):
        visit = Visit(state, {})
        for action in task.applicable(state):
            outcomes = visit.outcomes[action] = task.successors(state, action)
            if (left := left - len(outcomes)) < 0:
                raise LimitError(f"'{task.name}' has more than {most_outcomes:,} outcomes.")
            for later in (outcome.state for outcome in outcomes if outcome.state not in depths):
                depths[later] = depths[state] + 1
                queue.append(later)
        yield visit
