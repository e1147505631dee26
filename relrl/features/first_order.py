"""The first-order approximation: one set of lifted features for each action schema, the same in every instance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from relrl.concepts.boolean import BooleanConcept, boolean_concepts, goal_concepts, with_concepts
from relrl.errors import InputError
from relrl.features.approximation import Parts
from relrl.features.evaluation import View
from relrl.features.factors import Grounding, grounding_of
from relrl.features.lattice import Lattice
from relrl.features.patterns import Template, action_parameters, lifted_template, takes_object
from relrl.features.signatures import declarations, require_same
from relrl.features.snapshots import (
    Snapshot,
    context_snapshot,
    lattice_snapshot,
    names,
    restored_context,
    restored_lattice,
    restored_template,
    template_snapshot,
)
from relrl.features.thresholds import thresholds
from relrl.features.views import Part, build_view
from relrl.model.atoms import NOOP, Action, GroundAtom, describe
from relrl.model.declarations import Model
from relrl.model.expressions import Value
from relrl.reasoning.contexts import context_for
from relrl.reasoning.contexts.context import Context
from relrl.simulation.task import Task

_IDLE = ""
"""The name of the no-op's template, which no action can have."""


@dataclass
class FirstOrderFeatures:
    """Laid out from the first task. Without a `selection` among substitutions, there are no free variables."""

    lattice: Lattice
    contexts: Sequence[Context]
    _selection: int | None
    _templates: dict[str, Template]
    _declarations: set[str]
    _concepts: Sequence[BooleanConcept]

    @classmethod
    def of(
        cls, task: Task, contexts: Sequence[Context], selection: int | None, concepts: bool, max_features: int | None
    ) -> FirstOrderFeatures:
        goals = {concept.name: concept for concept in goal_concepts(task)}
        others = {x.name: x for x in boolean_concepts(task) if x.name not in goals} if concepts else {}
        added = [*goals.values(), *others.values()]
        model, cuts, free = with_concepts(task, added).model, thresholds(task), selection is not None
        templates = {
            name: lifted_template(model, action_parameters(model, action), free, cuts, others)
            for name, action in task.vocabulary.actions.items()
        }
        templates[_IDLE] = lifted_template(model, (), free, cuts, others)
        groups = {str(NOOP): templates[_IDLE].patterns} if model.schemas is None else {}
        for name in task.vocabulary.actions:
            template = templates[name]
            groups |= {_group(model, name, template, value): template.patterns for value in _values(task, name)}
        return cls(Lattice(dict(groups), max_features), contexts, selection, templates, declarations(task), added)

    def snapshot(self) -> dict[str, Any]:
        schemas = {id(template.patterns): name for name, template in self._templates.items()}
        return {
            "declarations": sorted(self._declarations),
            "contexts": list(map(context_snapshot, self.contexts)),
            "concepts": [concept.snapshot() for concept in self._concepts],
            "templates": [{"schema": name} | template_snapshot(x) for name, x in self._templates.items()],
            "actions": [[action, schemas[id(patterns)]] for action, patterns in self.lattice.groups.items()],
            "lattice": lattice_snapshot(self.lattice),
        }

    @classmethod
    def restored(cls, selection: int | None, snapshot: Snapshot) -> FirstOrderFeatures:
        templates = {str(saved["schema"]): restored_template(saved) for saved in snapshot["templates"]}
        groups = {str(action): templates[schema].patterns for action, schema in snapshot["actions"]}
        lattice, contexts = restored_lattice(dict(groups), snapshot["lattice"]), snapshot["contexts"]
        declared = set(names(snapshot["declarations"]))
        concepts = list(map(BooleanConcept.restored, snapshot.get("concepts", ())))
        return cls(lattice, list(map(restored_context, contexts)), selection, templates, declared, concepts)

    def view(self, task: Task, parts: Parts) -> View:
        derivation = with_concepts(task, self._concepts)
        require_same(self._declarations, self._templates.values(), task, derivation.model)
        self._require_templates(task)
        groups = {name: number for number, name in enumerate(self.lattice.groups)}
        templates = {name: number for number, name in enumerate(self._templates)}

        def numbered(part: Action) -> Part:
            schema, group, objects = _IDLE, str(NOOP), tuple[str, ...]()
            for atom, value in part.settings:
                schema, objects = atom.name, (*atom.arguments, str(value))
                group = _group(task.model, schema, self._templates[schema], value)
            if self.lattice.groups.get(group) is not self._templates[schema].patterns:
                raise InputError(f"the agent has no features for {group}: its first task had no such action.")
            return Part(groups[group], templates[schema], objects)

        contexts = [context_for(task, context.wish) for context in self.contexts]
        grounding = Grounding() if self._selection is None else grounding_of(task, contexts, self._selection)
        ordered = list(self._templates.values())
        return build_view(derivation, self.lattice, ordered, list(map(numbered, parts)), grounding)

    def _require_templates(self, task: Task) -> None:
        """The same declarations give the same schemas, unless a saved agent was edited."""
        arities = {name: len(action_parameters(task.model, x)) for name, x in task.vocabulary.actions.items()}
        if {name: len(template.parameters) for name, template in self._templates.items()} != arities | {_IDLE: 0}:
            raise InputError(f"the agent's action schemas are not those of '{task.domain}'.")


def _group(model: Model, name: str, template: Template, value: Value) -> str:
    atom = GroundAtom(name, tuple(parameter.name for parameter in template.parameters))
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
