"""The first-order approximation: one set of lifted features for each action schema, the same in every instance."""

from __future__ import annotations

from collections.abc import Sequence

from relrl.errors import InputError
from relrl.features.evaluation import View
from relrl.features.lattice import Lattice
from relrl.features.patterns import action_parameters, lifted_template, takes_object
from relrl.features.views import Part, build_view
from relrl.logic.substitutions import substitutions
from relrl.model.atoms import NOOP, Action, GroundAtom, describe
from relrl.model.declarations import Model
from relrl.model.expressions import Value
from relrl.reasoning.contexts import Context, carried_over
from relrl.reasoning.substitutions import free_types
from relrl.simulation.task import Task


class FirstOrderFeatures:
    """Laid out from the first task. A joint action's value is the sum of its parts', filled up with no-ops."""

    def __init__(self, task: Task, contexts: Sequence[Context], free_variables: bool, budget: int) -> None:
        model = task.model
        self.contexts, self._free_variables = list(contexts), free_variables
        self._signature = _signature(task)
        self._templates = {
            name: lifted_template(model, action_parameters(model, action), free_variables)
            for name, action in task.vocabulary.actions.items()
        }
        self._templates[""] = lifted_template(model, (), free_variables)
        groups = {str(NOOP): self._templates[""].patterns} if model.schemas is None else {}
        for name in task.vocabulary.actions:
            groups |= {self._group(model, name, value): self._templates[name].patterns for value in _values(task, name)}
        self.lattice = Lattice(dict(groups), budget)

    def view(self, task: Task, actions: Sequence[Action], selection: int) -> View:
        self._check_domain(task)
        model, groups = task.model, {name: number for number, name in enumerate(self.lattice.groups)}
        templates = {name: number for number, name in enumerate(self._templates)}

        def part(atom: GroundAtom, value: Value) -> Part:
            if (group := self._group(model, atom.name, value)) not in groups:
                raise InputError(f"the agent has no features for {group}: its first task had no such action.")
            names = [parameter.name for parameter in self._templates[atom.name].parameters]
            return Part(
                groups[group], templates[atom.name], tuple(zip(names, [*atom.arguments, str(value)], strict=False))
            )

        width = max([1, *(len(action.settings) for action in actions)])
        idle = [Part(0, templates[""], ())] * width
        parts = [([part(*setting) for setting in action.settings] + idle)[:width] for action in actions]
        anchors = [carried_over(task, context).anchors for context in self.contexts] if self._free_variables else []
        rows = substitutions(model, free_types(model) if self._free_variables else [], anchors, None)
        return build_view(
            task.ground.layout, self.lattice, list(self._templates.values()), parts, anchors, rows, selection
        )

    def _group(self, model: Model, name: str, value: Value) -> str:
        atom = GroundAtom(name, tuple(parameter.name for parameter in self._templates[name].parameters))
        return (
            describe(atom, value)
            if model.schemas is None and not takes_object(model, model.fluents[name])
            else str(atom)
        )

    def _check_domain(self, task: Task) -> None:
        ours, theirs = self._signature, _signature(task)
        for lacking, differences in (("this task", ours - theirs), ("the agent's domain", theirs - ours)):
            if differences:
                raise InputError(
                    f"the agent is for another domain than '{task.domain}': {lacking} has no {min(differences)}."
                )


def _values(task: Task, name: str) -> list[Value]:
    """The values that the task's actions can give an action fluent."""
    cpfs, layout = task.ground.cpfs, task.ground.layout
    fluent = task.vocabulary.actions[name]
    if cpfs is None or fluent.range == "bool" or takes_object(task.model, fluent):
        return [not fluent.default]
    numbers = {number for x in cpfs.fluents if x.atom.name == name for number in x.values or ()}
    return [layout.decode(name, number) for number in sorted(numbers)]


def _signature(task: Task) -> set[str]:
    vocabulary = task.vocabulary
    return {
        f"{role} {GroundAtom(fluent.name, fluent.types)}" + f" of range {fluent.range}" * (fluent.range != "bool")
        for role, fluents in (("fluent", vocabulary.fluents), ("action", vocabulary.actions))
        for fluent in fluents.values()
    }
