"""The ground approximation: every state fluent, as a feature of every ground action."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from relrl.errors import InputError
from relrl.features.approximation import Parts
from relrl.features.evaluation import View
from relrl.features.factors import Grounding
from relrl.features.lattice import Lattice
from relrl.features.patterns import Template, ground_template
from relrl.features.signatures import declarations, require_same
from relrl.features.snapshots import (
    Snapshot,
    lattice_snapshot,
    names,
    restored_lattice,
    restored_template,
    template_snapshot,
)
from relrl.features.thresholds import thresholds
from relrl.features.views import Part, build_view
from relrl.reasoning.contexts.context import Context
from relrl.simulation.task import Task


@dataclass
class GroundFeatures:
    """Laid out from the first task. Any other must have the same ground fluents, and no further actions."""

    lattice: Lattice
    _template: Template
    _name: str
    _declarations: set[str]
    _atoms: set[str]
    contexts: Sequence[Context] = ()

    @classmethod
    def of(cls, task: Task, parts: Parts, max_features: int | None) -> GroundFeatures:
        template = ground_template(task.derivation, thresholds(task))
        lattice = Lattice(dict.fromkeys(map(str, parts), template.patterns), max_features)
        return cls(lattice, template, task.name, declarations(task), _atoms(task))

    def snapshot(self) -> dict[str, Any]:
        return {
            "task": self._name,
            "declarations": sorted(self._declarations),
            "atoms": sorted(self._atoms),
            "template": template_snapshot(self._template),
            "actions": list(self.lattice.groups),
            "lattice": lattice_snapshot(self.lattice),
        }

    @classmethod
    def restored(cls, snapshot: Snapshot) -> GroundFeatures:
        template = restored_template(snapshot["template"])
        if template.parameters:
            raise ValueError("a ground action has no parameters")
        lattice = restored_lattice(dict.fromkeys(names(snapshot["actions"]), template.patterns), snapshot["lattice"])
        declared, atoms = (set(names(snapshot[key])) for key in ("declarations", "atoms"))
        return cls(lattice, template, str(snapshot["task"]), declared, atoms)

    def view(self, task: Task, parts: Parts) -> View:
        require_same(self._declarations, [self._template], task)
        groups = {name: number for number, name in enumerate(self.lattice.groups)}
        for name in sorted(self._atoms ^ _atoms(task)) + [str(part) for part in parts if str(part) not in groups]:
            raise InputError(
                f"ground features do not transfer from '{self._name}' to '{task.name}': only one of them has {name}. "
                "A FirstOrderAgent does transfer, alone or in a new MixedAgent."
            )
        numbered = [Part(groups[str(part)], 0) for part in parts]
        return build_view(task.derivation, self.lattice, [self._template], numbered, Grounding())


def _atoms(task: Task) -> set[str]:
    return set(map(str, task.ground.layout.state.atoms))
