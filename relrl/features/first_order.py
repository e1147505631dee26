"""The first-order approximation: one set of lifted features for each action schema, the same in every instance."""

from __future__ import annotations

from collections.abc import Sequence

from relrl.errors import InputError
from relrl.features.approximation import Parts
from relrl.features.evaluation import View
from relrl.features.lattice import Lattice
from relrl.features.patterns import action_parameters, lifted_template, takes_object
from relrl.features.signatures import declarations, require_same
from relrl.features.thresholds import thresholds
from relrl.features.views import Grounding, Part, build_view
from relrl.logic.substitutions import substitutions
from relrl.model.atoms import NOOP, Action, GroundAtom, describe
from relrl.model.declarations import Model
from relrl.model.expressions import Value
from relrl.reasoning.contexts import Context, context_for
from relrl.reasoning.relations import free_types
from relrl.simulation.task import Task

_IDLE = ""
"""The name of the no-op's template, which no action can have."""


class FirstOrderFeatures:
    """Laid out from the first task. Without a `selection` among substitutions, there are no free variables."""

    def __init__(
        self, task: Task, contexts: Sequence[Context], selection: int | None, max_features: int | None
    ) -> None:
        model, cuts, free = task.model, thresholds(task), selection is not None
        self.contexts, self._selection, self._declarations = contexts, selection, declarations(task)
        self._templates = {
            name: lifted_template(model, action_parameters(model, action), free, cuts)
            for name, action in task.vocabulary.actions.items()
        }
        self._templates[_IDLE] = lifted_template(model, (), free, cuts)
        groups = {str(NOOP): self._templates[_IDLE].patterns} if model.schemas is None else {}
        for name in task.vocabulary.actions:
            groups |= {self._group(model, name, value): self._templates[name].patterns for value in _values(task, name)}
        self.lattice = Lattice(dict(groups), max_features)

    def view(self, task: Task, parts: Parts) -> View:
        require_same(self._declarations, task)
        groups = {name: number for number, name in enumerate(self.lattice.groups)}
        templates = {name: number for number, name in enumerate(self._templates)}

        def numbered(part: Action) -> Part:
            if not part.settings:
                return Part(0, templates[_IDLE])
            ((atom, value),) = part.settings
            if (group := self._group(task.model, atom.name, value)) not in groups:
                raise InputError(f"the agent has no features for {group}: its first task had no such action.")
            return Part(groups[group], templates[atom.name], (*atom.arguments, str(value)))

        ordered = list(self._templates.values())
        return build_view(task.ground.layout, self.lattice, ordered, list(map(numbered, parts)), self._grounding(task))

    def _grounding(self, task: Task) -> Grounding:
        if self._selection is None:
            return Grounding()
        contexts = [context_for(task, context.wish) for context in self.contexts]
        rows = substitutions(task.model, free_types(task.model), [context.anchors for context in contexts], None)
        return Grounding(contexts, rows, self._selection)

    def _group(self, model: Model, name: str, value: Value) -> str:
        atom = GroundAtom(name, tuple(parameter.name for parameter in self._templates[name].parameters))
        has_value = model.schemas is None and not takes_object(model, model.fluents[name])
        return describe(atom, value) if has_value else str(atom)


def _values(task: Task, name: str) -> list[Value]:
    """The values that the task's actions can give an action fluent."""
    cpfs, layout = task.ground.cpfs, task.ground.layout
    fluent = task.vocabulary.actions[name]
    if cpfs is None or fluent.range == "bool" or takes_object(task.model, fluent):
        return [not fluent.default]
    numbers = {number for x in cpfs.fluents if x.atom.name == name for number in x.values or ()}
    return [layout.decode(name, number) for number in sorted(numbers)]
