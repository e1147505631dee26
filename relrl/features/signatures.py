"""What two tasks must share for features to carry over."""

from relrl.errors import InputError
from relrl.model.atoms import GroundAtom
from relrl.simulation.task import Task


def declarations(task: Task) -> set[str]:
    vocabulary = task.vocabulary
    return {
        f"{role} {GroundAtom(fluent.name, fluent.types)}" + f" of range {fluent.range}" * (fluent.range != "bool")
        for role, fluents in (("fluent", vocabulary.fluents), ("action", vocabulary.actions))
        for fluent in fluents.values()
    }


def require_same(ours: set[str], task: Task) -> None:
    theirs = declarations(task)
    for lacking, differences in (("this task", ours - theirs), ("the agent's domain", theirs - ours)):
        if differences:
            raise InputError(
                f"the agent is for another domain than '{task.domain}': {lacking} has no {min(differences)}."
            )
