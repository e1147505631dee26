"""The ground approximation: every state fluent, as a feature of every ground action."""

from __future__ import annotations

from collections.abc import Sequence

from relrl.errors import InputError
from relrl.features.approximation import Parts
from relrl.features.evaluation import View
from relrl.features.lattice import Lattice
from relrl.features.patterns import ground_template
from relrl.features.signatures import declarations, require_same
from relrl.features.thresholds import thresholds
from relrl.features.views import Grounding, Part, build_view
from relrl.reasoning.contexts import Context
from relrl.simulation.task import Task


class GroundFeatures:
    """Laid out from the first task. Any other must have the same ground fluents, and no further actions."""

    contexts: Sequence[Context] = ()

    def __init__(self, task: Task, parts: Parts, max_features: int | None) -> None:
        self._name, self._declarations, self._atoms = task.name, declarations(task), _atoms(task)
        self._template = ground_template(task.ground.layout, thresholds(task))
        self.lattice = Lattice(dict.fromkeys(map(str, parts), self._template.patterns), max_features)

    def view(self, task: Task, parts: Parts) -> View:
        require_same(self._declarations, task)
        groups = {name: number for number, name in enumerate(self.lattice.groups)}
        for name in sorted(self._atoms ^ _atoms(task)) + [str(part) for part in parts if str(part) not in groups]:
            raise InputError(
                f"ground features do not transfer from '{self._name}' to '{task.name}': only one of them has {name}. "
                "A FirstOrderAgent does transfer, alone or in a new MixedAgent."
            )
        numbered = [Part(groups[str(part)], 0) for part in parts]
        return build_view(task.ground.layout, self.lattice, [self._template], numbered, Grounding())


def _atoms(task: Task) -> set[str]:
    return set(map(str, task.ground.layout.state.atoms))
