"""The free variables of first-order features, and their substitutions in a state."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from relrl.logic import substitutions as asp
from relrl.model.declarations import Fluent, Kind, Model
from relrl.reasoning.contexts import contexts
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike


def feature_fluents(model: Model) -> list[Fluent]:
    """The fluents that features are made of: state fluents and static ones, with truth values or enum values."""
    described = (fluent for fluent in model.fluents.values() if fluent.kind in (Kind.STATE, Kind.STATIC))
    return [fluent for fluent in described if fluent.range == "bool" or fluent.range in model.enums]


def free_types(model: Model, bound: Sequence[str] = ()) -> list[str]:
    """The types that have a free variable, for an action with parameters of the `bound` types.

    In Algorithm 1 a free variable replaces an object that is not an argument of the action. So a type has none if the
    action binds its only object.
    """
    used = dict.fromkeys(name for fluent in feature_fluents(model) for name in fluent.types)
    return [name for name in used if not (name in bound and len(model.types[name]) == 1)]


def substitutions(
    task: Task, action: ActionLike, state: State | None = None, context: str | Iterable[str] | None = None
) -> list[dict[str, str]]:
    """The ways to bind the free variables of an action's features that agree with the contexts in a state.

    `context` lists `"goal"` and `"location"`, either or neither. By default it is the task's compatible contexts.
    """
    state = task.initial_state if state is None else task.state(task.words(state))
    bound = [name for atom, _ in task.action(action).settings for name in task.vocabulary.actions[atom.name].types]
    anchors = [chosen.anchors for chosen in contexts(task, context)]
    rows = asp.substitutions(task.model, free_types(task.model, bound), anchors, state.__getitem__)
    distinct = dict.fromkeys(tuple(row.objects.items()) for row in rows)
    return [{f"!{name}": value for name, value in row} for row in distinct]
