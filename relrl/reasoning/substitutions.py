"""The substitutions of first-order features' free variables, in one state."""

from __future__ import annotations

from relrl.logic import substitutions as asp
from relrl.reasoning.contexts import ContextLike, contexts
from relrl.reasoning.relations import free_types
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike


def substitutions(
    task: Task, action: ActionLike, state: State | None = None, context: ContextLike = None
) -> list[dict[str, str]]:
    """The ways to bind the free variables of an action's features that agree with the contexts in a state.

    `context` is as for `relrl.contexts`. By default it is the task's compatible contexts, and `[]` is none.
    """
    chosen = contexts(task, context)
    state = task.initial_state if state is None else task.state(task.words(state))
    bound = [name for atom, _ in task.action(action).settings for name in task.vocabulary.actions[atom.name].types]
    true = [each.true_atoms(task, state) for each in chosen]
    rows = asp.substitutions(task.model, free_types(task.model, bound), [each.anchors for each in chosen], true)
    distinct = dict.fromkeys(tuple(row.objects.items()) for row in rows)
    return [{f"!{name}": value for name, value in row} for row in distinct]
