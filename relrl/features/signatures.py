"""What two tasks must share for features to carry over."""

from collections.abc import Iterable

from relrl.errors import InputError
from relrl.features.patterns import NEVER, Template
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Kind, Model
from relrl.reasoning.relations import feature_fluents, is_numeric, relation_types
from relrl.simulation.task import Task

_DERIVED = Kind.DERIVED.value


def declarations(task: Task) -> set[str]:
    vocabulary = task.vocabulary
    return {
        f"{role} {GroundAtom(fluent.name, fluent.types)}" + f" of range {fluent.range}" * (fluent.range != "bool")
        for word, fluents in (("fluent", vocabulary.fluents), ("action", vocabulary.actions))
        for fluent in fluents.values()
        for role in [_DERIVED if fluent.kind is Kind.DERIVED else word]
    }


def require_same(ours: set[str], templates: Iterable[Template], task: Task, model: Model | None = None) -> None:
    """The task may have further derived predicates, which the agent then ignores. `model` has the agent's own."""
    theirs = {x for x in declarations(task) if x in ours or not x.startswith(_DERIVED)}
    if (missing := ours - theirs) and theirs <= ours and all(x.startswith(_DERIVED) for x in missing):
        raise InputError(
            f"the agent learnt with rules, and '{task.name}' has no {min(missing)}. Load the task with the same rules."
        )
    shapes = {(x.name, len(relation_types(x)), is_numeric(x)) for x in feature_fluents(model or task.model)}
    strays = {
        f"fluent for the feature {pattern.text(True)}"
        for template in templates
        for pattern in template.patterns
        if pattern != NEVER and (pattern.fluent, len(pattern.arguments), pattern.threshold is not None) not in shapes
    }
    for lacking, differences in (
        ("this task", ours - theirs),
        ("the agent's domain", theirs - ours),
        ("this task", strays),
    ):
        if differences:
            raise InputError(
                f"the agent is for another domain than '{task.domain}': {lacking} has no {min(differences)}."
            )
