"""The symbols that a domain gives rise to, and their values in one task."""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property

from relrl.concepts.language import Language, Symbol, sorts_of
from relrl.errors import InputError
from relrl.grounding.forecasts import Forecaster
from relrl.grounding.terms import Term
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Constant
from relrl.model.traversal import descendants
from relrl.reasoning.goal_atoms import goal_atoms
from relrl.reasoning.relations import formulas, relation_types
from relrl.simulation.task import Task

_MOST_TUPLE_NODES = 400
_LARGEST = 1e9

Extension = dict[tuple[str, ...], Term]
"""A symbol's value for each tuple of objects, where that is not always 0."""


def language_of(tasks: Sequence[Task]) -> Language:
    """The tasks only settle what a domain file leaves to its problems: which types coincide, and what is a goal."""
    model, vocabulary = tasks[0].model, tasks[0].vocabulary
    fluents = list(vocabulary.fluents.values())
    used = list(dict.fromkeys(x for fluent in [*fluents, *vocabulary.actions.values()] for x in relation_types(fluent)))
    members = {x: {(n, name) for n, task in enumerate(tasks) for name in task.model.types[x]} for x in used}
    kinds = _kinds(model, members)
    goals = {(atom.name, wanted) for task in tasks for atom, wanted in goal_atoms(task).items()}
    symbols = [symbol for fluent in fluents for symbol in _fluent_symbols(model, fluent, kinds, goals)]
    symbols += [Symbol("is", x, (kinds[x],)) for x in used if members[x] != members[kinds[x]]]
    # The objects that a problem's goal names mean nothing in another problem.
    domain = dataclasses.replace(model, goal=None)
    named = {x.value for root in formulas(domain) for x in descendants(root) if isinstance(x, Constant)}
    argument_kinds = {kind for symbol in symbols for kind in symbol.kinds}
    actions = {name: tuple(kinds[x] for x in relation_types(fluent)) for name, fluent in vocabulary.actions.items()}
    for kind in (x for x in used if x in argument_kinds.union(*actions.values())):
        symbols += [Symbol("is", kind, (kind,), x) for x in model.types[kind] if x in named or kind in model.enums]
    too_many = {
        x.kinds for x in symbols if any(task.ground.layout.count(x.kinds) > _MOST_TUPLE_NODES for task in tasks)
    }
    return Language(symbols, actions, sorts_of(symbols, actions.values(), too_many))


def require_spoken(language: Language, task: Task) -> None:
    """Refuses a task whose fluents are declared alike, but which the language's symbols would misread."""
    model, lead = task.model, f"the agent is for another version of the domain '{task.domain}'"
    symbols = [symbol for symbol in language.symbols if symbol.role != "is"]
    for fluent in task.vocabulary.fluents.values():
        if not (ours := [symbol for symbol in symbols if symbol.name == fluent.name]):
            continue
        learnt, roles = {symbol.role for symbol in ours}, _roles(model, fluent)
        if roles[0] not in learnt:
            now, then = (
                ("is static", "could change") if ours[0].role in ("state", "derived") else ("can change", "could not")
            )
            raise InputError(f"{lead}: '{fluent.name}' {now} here, and {then} in training.", fluent.position)
        if ("next" in roles) != ("next" in learnt):
            raise InputError(f"{lead}: one is in RDDL, and the other in PPDDL.")
        values = set(model.types[fluent.range] if fluent.range in model.enums else ())
        if new := values - {symbol.value for symbol in ours}:
            raise InputError(f"{lead}: '{fluent.name}' had no value {min(new)} in training.", fluent.position)


def _kinds(model: Model, members: Mapping[str, Set[object]]) -> dict[str, str]:
    """Each type's widest. The declarations count too, since another problem may fill a type that these leave empty."""

    def widest(name: str) -> str:
        above = model.supertypes.get(name, {name})
        options = [x for x in members if x in above or (members[name] and members[name] <= members[x])]
        return max(options, key=lambda x: (len(members[x]), -len(members.keys() & model.supertypes.get(x, {x}))))

    return {name: widest(widest(name)) for name in members}


def _roles(model: Model, fluent: Fluent) -> list[str]:
    if fluent.kind is Kind.DERIVED:
        return ["known" if fluent.name in model.rules.static else "derived"]
    return ["static"] if fluent.kind is Kind.STATIC else ["state", *["next"] * (model.schemas is None)]


def _fluent_symbols(
    model: Model, fluent: Fluent, kinds: Mapping[str, str], goals: set[tuple[str, bool]]
) -> Iterator[Symbol]:
    aims = [role for role, wanted in (("goal", True), ("avoid", False)) if (fluent.name, wanted) in goals]
    is_enum = fluent.range in model.enums
    arguments = tuple(kinds[x] for x in (fluent.types if is_enum else relation_types(fluent)))
    for role in _roles(model, fluent) + aims + ["unmet"] * bool(aims):
        yield from (Symbol(role, fluent.name, arguments, x) for x in (model.types[fluent.range] if is_enum else [""]))


def finite(value: float) -> float:
    """The `#min` of nothing is infinite, which the network could not compute with."""
    return max(-_LARGEST, min(value, _LARGEST))


class Meanings:
    """What the symbols stand for in one task, but for the `derived` ones, which only the rules' kernel can tell."""

    def __init__(self, task: Task) -> None:
        self._task, self._terms = task, task.ground.terms
        self.forecaster, self.goals = Forecaster(task.ground), goal_atoms(task)

    def of(self, symbol: Symbol) -> Extension:
        model = self._task.model
        if symbol.role == "is":
            members = model.types.get(symbol.name, ())
            return {(name,): self._terms.true for name in members if symbol.value in ("", name)}
        if symbol.role == "known":
            derivation, start = self._task.derivation, self._task.words(self._task.initial_state)
            values = {x: derivation.value(GroundAtom(symbol.name, x), start) for x in derivation.cases[symbol.name]}
            return {objects: self._terms.constant(finite(float(x))) for objects, x in values.items() if x}
        atoms = self._static(symbol.name) if symbol.role == "static" else self._changing[symbol.role, symbol.name]
        return {
            objects[: len(symbol.kinds)]: term
            for objects, term in atoms.items()
            if term is not self._terms.false and (not symbol.value or objects[-1] == symbol.value)
        }

    @cached_property
    def _changing(self) -> Mapping[tuple[str, str], Extension]:
        terms, now = self._terms, self.forecaster.now.atoms
        by_role: dict[str, Mapping[GroundAtom, Term]] = {
            "state": now,
            "next": self.forecaster.idle.atoms,
            "goal": {atom: terms.constant(wanted) for atom, wanted in self.goals.items()},
            "avoid": {atom: terms.constant(not wanted) for atom, wanted in self.goals.items()},
            "unmet": {atom: terms.negate(now[atom]) if wanted else now[atom] for atom, wanted in self.goals.items()},
        }
        found: dict[tuple[str, str], Extension] = defaultdict(dict)
        for role, atoms in by_role.items():
            for atom, term in atoms.items():
                found[role, atom.name][atom.arguments] = term
        return found

    def _static(self, name: str) -> Extension:
        model, found = self._task.model, {}
        fluent = model.fluents[name]
        for objects, value in model.listed(fluent) if fluent.default else model.facts.get(name, {}).items():
            if isinstance(value, str):
                found[*objects, value] = self._terms.true
            elif value and math.isfinite(value):
                found[objects] = self._terms.constant(value)
        return found
