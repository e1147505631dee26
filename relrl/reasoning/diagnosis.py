"""`check`: a task's sizes and contexts, and what is likely to be a mistake in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from relrl.errors import LimitError, Position, PreconditionError
from relrl.grounding.headroom import building_graphs
from relrl.model.declarations import Kind, Model
from relrl.model.effects import Reward
from relrl.model.expressions import Atom
from relrl.model.traversal import Node, descendants
from relrl.reasoning.contexts import contexts
from relrl.reasoning.possibilities import Possibilities, possibilities
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.task import Task, require_task


class Finding(NamedTuple):
    """A likely mistake. `kind` is stable, and `subject` is the name of what it is about."""

    kind: str
    subject: str
    message: str
    position: Position | None = None

    def __str__(self) -> str:
        return f"{self.position}: {self.message}" if self.position else self.message


@dataclass(frozen=True)
class Report:
    """`sizes` counts the objects of each type, and the ground fluents and actions, whether reachable or not."""

    sizes: dict[str, object]
    contexts: list[str]
    warnings: list[Finding]

    def __repr__(self) -> str:
        rows = {name: _shown(value) for name, value in self.sizes.items()} | {"contexts": ", ".join(self.contexts)}
        lines = [f"{name:<9} {text or 'none'}" for name, text in rows.items()]
        return "\n".join([*lines, "", *([f"warning: {x}" for x in self.warnings] or ["No likely mistakes."])])


def check(task: Task) -> Report:
    """Every warning is certain, though not every mistake is found. A fault that random play runs into is raised."""
    require_task(task)
    model, inferred, findings = task.model, [], []
    try:
        surveyed_states(task)
        inferred = [str(context) for context in contexts(task)]
    except (LimitError, PreconditionError) as error:
        findings.append(Finding("play-fails", task.name, f"random play fails: {error.message}", error.position))
    with building_graphs():
        findings += [*_impossible(task, possibilities(task, search=not findings)), *_idle(model)]
    sizes: dict[str, object] = {
        "domain": task.domain,
        "problem": task.name,
        "objects": {name: len(objects) for name, objects in model.types.items() if name != "object"},
        "fluents": task.fluents.size,
        "actions": task.actions.size,
        "horizon": task.horizon,
        "discount": task.discount,
    }
    return Report(sizes, inferred, findings)


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{count:,} {name}" for name, count in value.items())
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _impossible(task: Task, possible: Possibilities) -> Iterator[Finding]:
    model = task.model
    for name, action in (model.schemas or task.vocabulary.actions).items():
        if name not in possible.actions:
            yield Finding("never-applicable", name, f"the action '{name}' is never applicable.", action.position)
    # A fluent that is drawn at the start has to be a state fluent, even if it then stays.
    drawn = _mentioned([model.initial_effect])
    for name, position in ((x.name, x.position) for x in model.fluents_of(Kind.STATE)):
        if name not in possible.changes | drawn:
            yield Finding("never-changes", name, f"the fluent '{name}' never changes.", position)
    if model.goal and not possible.ends:
        yield Finding("unreachable-goal", "goal", "the goal cannot be reached.", model.goal.position)
    elif model.terminations and not possible.ends:
        position = model.terminations[0].position
        yield Finding("unreachable-goal", "termination", "no termination condition can be met.", position)
    if possible.ends_at_once:
        cause = "meets the goal" if possible.ends_at_once == "goal" else "allows no action"
        yield Finding("ends-at-once", task.name, f"every episode ends at once: the initial state {cause}.")


def _idle(model: Model) -> Iterator[Finding]:
    effects = [schema.effect for schema in (model.schemas or {}).values()]
    rewards = [model.reward.expression] if model.reward else []
    dynamics = [*effects, *rewards, *(cpf.expression for cpf in model.cpfs.values())]
    conditions = [*model.preconditions, *model.invariants, *model.endings]
    conditions += [schema.precondition for schema in (model.schemas or {}).values()]
    acting, tested = _mentioned(dynamics), _mentioned(x.expression for x in conditions)
    for name, fluent in model.fluents.items():
        if fluent.kind is Kind.ACTION and name not in acting:
            yield Finding("no-effect", name, f"the action '{name}' affects no fluent and no reward.", fluent.position)
        elif fluent.kind in (Kind.STATIC, Kind.INTERMEDIATE) and name not in acting | tested:
            yield Finding("unused", name, f"the fluent '{name}' is never used.", fluent.position)
    pays = any(isinstance(node, Reward) for effect in effects for node in descendants(effect))
    if not (pays or model.endings or _mentioned(rewards)):
        yield Finding("no-objective", model.domain, "there is no goal, and no reward that an agent can affect.")


def _mentioned(nodes: Iterable[Node]) -> set[str]:
    return {part.fluent for node in nodes for part in descendants(node) if isinstance(part, Atom)}
