"""What can ever happen in a task: exactly, if a short search exhausts its states, and otherwise as an upper bound."""

from __future__ import annotations

from dataclasses import dataclass, field

from relrl.errors import Error
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.loops import needs_loops
from relrl.model.declarations import Kind
from relrl.model.effects import Assign, ForEach, Increase, OneOf
from relrl.model.traversal import descendants
from relrl.reasoning.state_search import visits
from relrl.simulation.task import Task

_MOST_OUTCOMES = 2_000
_MOST_RANDOM_ATOMS = 12
"""With more atoms than this that may be drawn independently, one step could have too many outcomes to list."""


@dataclass
class Possibilities:
    """The names of the actions that may apply and the fluents that may change, and whether a goal may be met."""

    actions: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    ends: bool = False
    ends_at_once: str | None = None
    """`"goal"` or `"dead end"`, if the initial state is one."""


def possibilities(task: Task, search: bool = True) -> Possibilities:
    found = _bounded(task)
    if search and task.ground.start is task.ground.terms.nothing:
        if task.is_terminal(task.initial_state):
            found.ends_at_once = "goal" if task.is_goal(task.initial_state) else "dead end"
        elif task.ground.has_short_list and _has_few_outcomes(task):
            return _searched(task, found) or found
    return found


def _bounded(task: Task) -> Possibilities:
    """From the ground task, in which what cannot be reached has been folded away."""
    model, ground, cpfs = task.model, task.ground, task.ground.cpfs
    instantiator, atoms = Instantiator(ground.layout, ground.terms, ground.faults), ground.layout.state.atoms
    endings = (instantiator.formula("the goal", x) for x in model.endings)
    found = Possibilities(ends=any(term is not ground.terms.false for term in endings))
    if cpfs is None:
        found.actions = {option.action.name for option in ground.options(False)}
        nodes = (node for name in found.actions for node in descendants((model.schemas or {})[name].effect))
        found.changes = {x.target.fluent for x in nodes if isinstance(x, Assign | Increase)} & {x.name for x in atoms}
        return found
    edges = [edge for edges in cpfs.joint.nodes for edge in edges if edge.guard is not ground.terms.false]
    settable = [*cpfs.joint.drawn, *(edge.fluent for edge in edges if edge.fluent and edge.value is not None)]
    found.actions = {fluent.atom.name for fluent in (cpfs.fluents if cpfs.joint.scattered else settable)}
    looped = needs_loops(instantiator)
    for atom in (atom for atom in atoms if atom.name not in found.changes):
        if looped or instantiator.cpf(atom) is not instantiator.leaf(ground.layout.state, atom):
            found.changes.add(atom.name)
    return found


def _has_few_outcomes(task: Task) -> bool:
    model = task.model
    if model.schemas is None:
        is_finite = all(x.range == "bool" or x.holds_objects for x in model.fluents_of(Kind.STATE))
        return is_finite and len(task.ground.layout.state.atoms) <= _MOST_RANDOM_ATOMS
    for schema in model.schemas.values():
        nodes = list(descendants(schema.effect))
        looped = (part for node in nodes if isinstance(node, ForEach) for part in descendants(node))
        if sum(isinstance(x, OneOf) for x in nodes) > _MOST_RANDOM_ATOMS or any(isinstance(x, OneOf) for x in looped):
            return False
    return True


def _searched(task: Task, bound: Possibilities) -> Possibilities | None:
    """None if the search is cut short. It ignores the horizon."""
    found, start = Possibilities(), set(task.initial_state.items())
    try:
        for state, outcomes in visits(task, _MOST_OUTCOMES):
            found.ends |= task.is_goal(state)
            found.changes |= {atom.name for atom, _ in start.symmetric_difference(state.items())}
            found.actions |= {atom.name for action in outcomes for atom, _ in action.settings}
            if found == bound:
                break
    except Error:  # There are too many outcomes, or some draw cannot be listed.
        return None
    return found
