"""What a learner needs of a set of features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from relrl.features.evaluation import View
from relrl.features.lattice import Lattice
from relrl.model.atoms import Action
from relrl.reasoning.contexts.context import Context
from relrl.simulation.task import Task

Parts: TypeAlias = Sequence[Action]
"""The actions that set one fluent, of which a task's actions are made. The no-op comes first, if there is one."""


class Approximation(Protocol):
    lattice: Lattice
    contexts: Sequence[Context]

    def view(self, task: Task, parts: Parts) -> View:
        """The task as these features see it, or an error that says why they cannot."""

    def snapshot(self) -> dict[str, Any]:
        """What the class's `restored` makes these features from again."""
