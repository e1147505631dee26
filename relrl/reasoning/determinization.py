"""The all-outcomes and free-space determinizations of Grześ and Kudenko (2010), as tasks."""

from __future__ import annotations

from collections.abc import Iterable

from relrl.grounding.headroom import building_graphs
from relrl.reasoning.knowledge import hidden_predicates, knowledge_model, knowledge_reach
from relrl.reasoning.outcome_selectors import select_outcomes
from relrl.reasoning.schema_splitting import split_schemas
from relrl.simulation.task import Task, require_task


def determinize(task: Task, method: str = "ao", hidden: Iterable[str] = ()) -> Task:
    """A deterministic task over the same states.

    With `"ao"` the agent chooses among all outcomes, and the `hidden` static predicates go either way. With `"fsa"`
    the likeliest outcome happens, and the hidden predicates are false.
    """
    require_task(task)
    hidden = hidden_predicates(task.model, hidden)
    with building_graphs():
        knowledge = knowledge_model(task.model, method, hidden)
        model = select_outcomes(knowledge) if knowledge.schemas is None else split_schemas(knowledge)
        return Task(model, knowledge_reach(task, model, hidden))
