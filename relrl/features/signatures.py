"""What two tasks must share for features to carry over."""

from collections.abc import Iterable

from relrl.errors import InputError
from relrl.features.patterns import NEVER, Template
from relrl.model.atoms import GroundAtom
from relrl.reasoning.relations import feature_fluents, is_numeric, relation_types
from relrl.simulation.task import Task


def declarations(task: Task) -> set[str]:
    vocabulary = task.vocabulary
    return {
        f"{role} {GroundAtom(fluent.name, fluent.types)}" + f" of range {fluent.range}" * (fluent.range != "bool")
        for role, fluents in (("fluent", vocabulary.fluents), ("action", vocabulary.actions))
        for fluent in fluents.values()
    }


def require_same(ours: set[str], templates: Iterable[Template], task: Task) -> None:
    theirs = declarations(task)
    shapes = {(x.name, len(relation_types(x)), is_numeric(x)) for x in feature_fluents(task.model)}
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
