"""The contexts of Ng and Petrick (2021): goal and location, inferred or named, and those that users write as rules."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from relrl.errors import InputError, suggestion
from relrl.logic.rule_program import Program, ground_context
from relrl.logic.rule_syntax import CONTEXT
from relrl.logic.substitutions import Anchor
from relrl.model.atoms import GroundAtom
from relrl.parsing import Source, read
from relrl.reasoning.goal_atoms import goal_atoms
from relrl.reasoning.relations import free_types, holds, relation_types
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.derivation import Evaluator
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_task

_NEEDS = {
    "location": "no state fluent moves while staying true of exactly one object or tuple",
    "goal": "neither its goal, its termination nor its reward singles out atoms with arguments",
    "named": "'{}' is not a state fluent that can be true of an object",
    "rules": "no state makes its rules derive context(...) of an object that features speak of",
}
_INFERRED = ("rules", "location", "goal")


@dataclass(frozen=True)
class Wish:
    """A context as the user asked for it, in terms that suit every instance of the domain."""

    kind: str
    fluent: str | None = None
    rules: Source | None = None

    def __str__(self) -> str:
        return self.rules.text if self.rules else "=".join(filter(None, (self.kind, self.fluent)))

    @classmethod
    def parse(cls, text: str) -> Wish:
        """The wish that `str` gave this text for. It never reads a file."""
        if "(" in text:
            return cls("rules", rules=Source("<context>", text))
        kind, _, fluent = (part.strip() for part in text.partition("="))
        if kind not in _INFERRED or (kind == "rules" and fluent):
            hint = suggestion(kind, _INFERRED) or " Give 'goal', 'location', or ASP rules that derive context(Object)."
            raise InputError(f"unknown context {text!r}.{hint}")
        return cls(kind, fluent or None)


@dataclass(frozen=True)
class Context:
    """A context binds some free variables to the objects of one of its anchors that counts in the state."""

    wish: Wish
    anchors: tuple[Anchor, ...]
    program: Program | None = None
    """Where the anchors' atoms are derived, they are its outputs."""

    @property
    def kind(self) -> str:
        return self.wish.kind

    @property
    def fluents(self) -> list[str]:
        return list(dict.fromkeys(anchor.atom.name for anchor in self.anchors))

    @property
    def variables(self) -> list[str]:
        return sorted({f"!{name}" for anchor in self.anchors for name, _ in anchor.mentions})

    def true_atoms(self, task: Task, state: State) -> set[GroundAtom]:
        """The anchors' atoms that hold in a state."""
        if self.program:
            true = Evaluator(task.ground.layout, self.program).true_atoms(task.words(state))
            return {atom for atom, number in self.program.outputs.items() if number in true}
        return {anchor.atom for anchor in self.anchors if holds(task.model, state, anchor.atom)}

    def __str__(self) -> str:
        return f"{self.kind} ({', '.join(self.variables if self.kind == 'rules' else self.fluents)})"

    def __repr__(self) -> str:
        return f"<Context {self}>"

    def snapshot(self) -> dict[str, Any]:
        """The anchors only describe the context: each task gets its own, from the wish."""
        anchors = [[x.atom.name, list(x.atom.arguments), x.truth, list(map(list, x.mentions))] for x in self.anchors]
        return {"wish": str(self.wish), "anchors": anchors}

    @classmethod
    def restored(cls, snapshot: Mapping[str, Any]) -> Context:
        anchors = (
            Anchor(GroundAtom(str(name), tuple(objects)), bool(truth), tuple((kind, x) for kind, x in mentions))
            for name, objects, truth, mentions in snapshot["anchors"]
        )
        return cls(Wish.parse(str(snapshot["wish"])), tuple(anchors))


_Item: TypeAlias = str | os.PathLike[str] | Wish | Context
ContextLike: TypeAlias = _Item | Mapping[str, str] | Iterable[_Item] | None


def contexts(task: Task, context: ContextLike = None) -> list[Context]:
    """The contexts of a task. By default, those of its rules, location and goal, as far as they do not conflict.

    `context` lists any of: `"goal"` and `"location"`, which are inferred; `"goal=FLUENT"` and `"location=FLUENT"`, or
    a mapping to that effect; ASP rules that derive `context(Object, ...)`, as text or as the `Path` of a file;
    `"rules"`, for the `context` that the task's own rules derive.
    """
    require_task(task)
    return granted(task, wishes(context))


def wishes(context: ContextLike) -> list[Wish] | None:
    if context is None:
        return None
    if isinstance(context, Mapping):
        context = [f"{kind}={fluent}" for kind, fluent in context.items()]
    is_list = isinstance(context, Iterable) and not isinstance(context, str)
    return list(dict.fromkeys(map(_wish, context if is_list else [context])))  # type: ignore[arg-type]


def _wish(item: object) -> Wish:
    if isinstance(item, os.PathLike) or (isinstance(item, str) and item.endswith(".lp")):
        return Wish("rules", rules=read(item))
    if isinstance(item, Context):
        return item.wish
    return item if isinstance(item, Wish) else Wish.parse(str(item))


def granted(task: Task, wanted: Sequence[Wish] | None) -> list[Context]:
    """The contexts that were wished for. Each must apply, and no two may bind the same variable."""
    chosen: list[Context] = []
    for wish in map(Wish, _INFERRED) if wanted is None else wanted:
        context = context_for(task, wish)
        rival = next((other for other in chosen if set(other.variables) & set(context.variables)), None)
        if context.variables and not rival:
            chosen.append(context)
        elif wanted is not None and rival:
            shared = ", ".join(sorted(set(rival.variables) & set(context.variables)))
            raise InputError(f"the contexts {rival} and {context} conflict: both bind {shared}. Use one of them.")
        elif wanted is not None:
            cause = _NEEDS["named" if wish.fluent else wish.kind].format(wish.fluent)
            raise InputError(f"the {wish.kind} context does not apply to '{task.name}': {cause}.")
    return chosen


def context_for(task: Task, wish: Wish) -> Context:
    """An inferred location's wish names its fluent, so that every other instance gets the same one."""
    if wish.kind == "rules":
        return _rule_context(task, wish)
    if wish.kind == "location" and not wish.fluent:
        wish = Wish("location", _location_fluent(task))
    truths = {atom: not wanted for atom, wanted in goal_atoms(task).items()} if wish.kind == "goal" else {}
    program = None
    if wish.fluent:
        name = _state_fluent(task, wish.fluent)
        program = _derived_atoms(task, name) if name in task.model.rules.fluents else None
        atoms = program.outputs if program else task.ground.layout.state_relations()
        every = {atom: wish.kind == "location" for atom in atoms if atom.name == name}
        truths = {atom: truth for atom, truth in truths.items() if atom in every} or every
    free, fluents = free_types(task.model), task.model.fluents
    anchors = []
    for atom, truth in truths.items():
        typed = zip(relation_types(fluents[atom.name]), atom.arguments, strict=True)
        anchors.append(Anchor(atom, truth, tuple(pair for pair in typed if pair[0] in free)))
    return Context(wish, tuple(anchors), program)


def _derived_atoms(task: Task, name: str) -> Program:
    cases = task.derivation.cases[name] if task.model.fluents[name].range == "bool" else {}
    outputs = {GroundAtom(name, objects): number for objects, [(_, number)] in cases.items()}
    return task.derivation.program._replace(outputs=outputs).needed_for(outputs.values())


def _rule_context(task: Task, wish: Wish) -> Context:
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


def _state_fluent(task: Task, name: str) -> str:
    known = dict.fromkeys([*(atom.name for atom in task.ground.layout.state.atoms), *task.model.rules.fluents])
    for candidate in known:
        if candidate == name or (task.model.ignores_case and candidate.lower() == name.lower()):
            return candidate
    if name not in task.model.fluents:
        raise InputError(f"the context names the unknown state fluent '{name}'.{suggestion(name, known)}")
    return name


def _location_fluent(task: Task) -> str | None:
    """The largest fluent that starts true of one tuple, and in random play moves but never doubles."""
    region, free = task.ground.layout.state, free_types(task.model)
    atoms: dict[str, list[GroundAtom]] = defaultdict(list)
    for atom in task.ground.layout.state_relations():
        atoms[atom.name].append(atom)
    single = [
        name
        for name in sorted(atoms, key=lambda name: -len(atoms[name]))
        if not set(free).isdisjoint(relation_types(task.model.fluents[name]))
        and sum(holds(task.model, task.initial_state, atom) for atom in atoms[name]) == 1
    ]
    states = surveyed_states(task) if single else np.zeros(0)
    for name in single:
        if words := [word for atom, word in region.words.items() if atom.name == name]:
            if len(np.unique(states[:, words])) > 1:
                return name
            continue
        bits = np.unpackbits(states.view(np.uint8), axis=1, bitorder="little")[:, [region.bits[x] for x in atoms[name]]]
        if bits.sum(axis=1).max() == 1 and bits.any(axis=0).sum() > 1:
            return name
    return None
