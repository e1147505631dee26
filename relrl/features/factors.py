"""A task's substitutions as a product, so that its tables grow with the sum of its types' sizes.

The variables of one context make a factor, and so does each other variable. clingo lists each factor's rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from relrl import limits
from relrl.errors import LimitError
from relrl.features.evaluation import ANY
from relrl.grounding.faults import Fault
from relrl.logic.substitutions import substitutions
from relrl.reasoning.contexts.context import Context
from relrl.reasoning.relations import free_types
from relrl.simulation.task import Task


class Factor(NamedTuple):
    """`rows` has a list of bindings for each anchor of the context, and a last for states in which none counts."""

    context: Context | None
    rows: Sequence[Sequence[dict[str, str]]]

    @property
    def size(self) -> int:
        return sum(map(len, self.rows))


class Grounding(NamedTuple):
    """How free variables get objects, and how the substitutions are selected.

    A state may have `capacity` substitutions. One with more raises the task's fault of the number `overflow`.
    """

    factors: Sequence[Factor] = ()
    selection: int = ANY
    capacity: int = 1
    overflow: int = 0


def grounding_of(task: Task, contexts: Sequence[Context], selection: int) -> Grounding:
    """Contexts that were compatible in another task may both bind a variable in this one. The first then has it."""
    unbound, bound = free_types(task.model), list[Factor]()
    subject = f"Binding {', '.join('!' + name for name in unbound)}"
    for context in contexts:
        bound.append(_factor(task, [name for name in unbound if f"!{name}" in context.variables], context))
        unbound = [name for name in unbound if f"!{name}" not in context.variables]
    limit = limits.SUBSTITUTIONS
    excess = f"{limit.error(subject).message} Or name a context, or pass free_variables=False"
    if math.prod(len(task.model.types[name]) or 1 for name in unbound) > limit.value:
        raise LimitError(f"{excess}.")
    factors = [*reversed(bound), *(_factor(task, [name], None) for name in unbound)]
    overflow = task.ground.faults.number(Fault("this state", excess, None, LimitError))
    return Grounding(factors, selection, min(limit.value, math.prod(factor.size for factor in factors)), overflow)


def _factor(task: Task, types: Sequence[str], context: Context | None) -> Factor:
    anchors = context.anchors if context else ()
    rows: list[list[dict[str, str]]] = [[] for _ in range(len(anchors) + 1)]
    for row in substitutions(task.model, types, [anchors], None):
        rows[row.guards[0]].append(row.objects)
    return Factor(context, rows)
