"""The kinds of context: Ng and Petrick's (2021) goal and location, and those that users write as rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from relrl.errors import InputError, suggestion
from relrl.logic.rule_program import Program, ground_context
from relrl.logic.rule_syntax import CONTEXT
from relrl.logic.substitutions import Anchor
from relrl.model.atoms import GroundAtom
from relrl.reasoning.contexts.context import Context, Wish
from relrl.reasoning.contexts.location import location_fluent
from relrl.reasoning.goal_atoms import goal_atoms
from relrl.reasoning.relations import free_types, relation_types
from relrl.simulation.task import Task


class Kind(NamedTuple):
    """`find` gives a context without anchors where the kind does not apply, and `lack` then says why."""

    find: Callable[[Task, Wish], Context]
    lack: str


def _location(task: Task, wish: Wish) -> Context:
    """An inferred location's wish names its fluent, so that every other instance gets the same one."""
    name = wish.fluent or location_fluent(task)
    atoms, program = _atoms_of(task, name) if name else ([], None)
    return _anchored(task, Wish(wish.kind, name), dict.fromkeys(atoms, True), program)


def _goal(task: Task, wish: Wish) -> Context:
    """All atoms of a named fluent are wanted, unless the task singles some out."""
    unmet = {atom: not wanted for atom, wanted in goal_atoms(task).items()}
    if not wish.fluent:
        return _anchored(task, wish, unmet)
    atoms, program = _atoms_of(task, wish.fluent)
    every = dict.fromkeys(atoms, False)
    return _anchored(task, wish, {atom: truth for atom, truth in unmet.items() if atom in every} or every, program)


def _rules(task: Task, wish: Wish) -> Context:
    model, derivation, program = task.model, task.derivation, task.derivation.program
    if wish.rules:
        program = ground_context(model, task.ground.layout.state_relations(), wish.rules.text, wish.rules.path)
    found = {terms: number for (name, terms), number in program.outputs.items() if name == CONTEXT}
    for text in (x for terms in found for x in terms if x not in derivation.spelling.object_names):
        raise InputError(f"the context's rules derive context(...) of {text}, which is no object of the task.")
    outputs = dict(sorted((GroundAtom(CONTEXT, derivation.objects(terms)), number) for terms, number in found.items()))
    program = program._replace(outputs=outputs).needed_for(outputs.values())
    members = {name: set(model.types[name]) for name in free_types(model)}
    anchors = (
        Anchor(atom, True, tuple((name, x) for x in atom.arguments for name in members if x in members[name]))
        for atom in program.outputs
    )
    return Context(wish, tuple(anchors), program)


KINDS = {
    "rules": Kind(_rules, "no state makes its rules derive context(...) of an object that features speak of"),
    "location": Kind(_location, "no state fluent moves while staying true of exactly one object or tuple"),
    "goal": Kind(_goal, "neither its goal, its termination nor its reward singles out atoms with arguments"),
}
"""By default, an agent takes each that applies, unless an earlier one binds one of its variables."""


def _anchored(task: Task, wish: Wish, truths: Mapping[GroundAtom, bool], program: Program | None = None) -> Context:
    """Each atom binds the free variables to its arguments, while it has the truth value given."""
    free, anchors = free_types(task.model), []
    for atom, truth in truths.items():
        typed = zip(relation_types(task.model.fluents[atom.name]), atom.arguments, strict=True)
        anchors.append(Anchor(atom, truth, tuple(pair for pair in typed if pair[0] in free)))
    return Context(wish, tuple(anchors), program)


def _atoms_of(task: Task, text: str) -> tuple[list[GroundAtom], Program | None]:
    """Those of a named fluent, with the program that derives them if rules do."""
    name = _state_fluent(task, text)
    if name not in task.model.rules.fluents:
        return [atom for atom in task.ground.layout.state_relations() if atom.name == name], None
    cases = task.derivation.cases[name] if task.model.fluents[name].range == "bool" else {}
    outputs = {GroundAtom(name, objects): number for objects, [(_, number)] in cases.items()}
    return list(outputs), task.derivation.program._replace(outputs=outputs).needed_for(outputs.values())


def _state_fluent(task: Task, name: str) -> str:
    known = dict.fromkeys([*(atom.name for atom in task.ground.layout.state.atoms), *task.model.rules.fluents])
    for candidate in known:
        if candidate == name or (task.model.ignores_case and candidate.lower() == name.lower()):
            return candidate
    if name not in task.model.fluents:
        raise InputError(f"the context names the unknown state fluent '{name}'.{suggestion(name, known)}")
    return name
