"""The fluents that features and contexts speak of, as relations between objects.

A fluent that holds an object is a relation with one more argument: `place(box) = shelf` is `place(box, shelf)`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.traversal import Node
from relrl.simulation.state import State


def feature_fluents(model: Model) -> list[Fluent]:
    """State, derived and static fluents, but for the static numbers that are parameters: reals, and lone integers."""
    return [
        fluent
        for fluent in model.fluents.values()
        if fluent.kind in (Kind.STATE, Kind.DERIVED)
        or (fluent.kind is Kind.STATIC and fluent.range != "real" and (fluent.range != "int" or fluent.types))
    ]


def is_numeric(fluent: Fluent) -> bool:
    return fluent.range in ("int", "real")


def relation_types(fluent: Fluent) -> tuple[str, ...]:
    return (*fluent.types, fluent.range) if fluent.holds_objects else fluent.types


def free_types(model: Model, bound: Sequence[str] = ()) -> list[str]:
    """The types that have a free variable, for an action with parameters of the `bound` types.

    In Algorithm 1 a free variable replaces an object that is not an argument of the action. So a type has none if the
    action binds its only object. The values of an enum are the same in every instance, and need no variable.
    """
    used = dict.fromkeys(
        name
        for fluent in feature_fluents(model)
        if fluent.kind is not Kind.DERIVED
        for name in (fluent.types if fluent.range in model.enums else relation_types(fluent))
    )
    return [name for name in used if not (name in bound and len(model.types[name]) == 1)]


def holds(model: Model, state: State, atom: GroundAtom) -> bool:
    if model.fluents[atom.name].holds_objects:
        return state[GroundAtom(atom.name, atom.arguments[:-1])] == atom.arguments[-1]
    return atom in state


def formulas(model: Model) -> Iterator[Node]:
    yield from (cpf.expression for cpf in model.cpfs.values())
    for formula in filter(None, (model.reward, *model.endings, *model.preconditions)):
        yield formula.expression
    for schema in (model.schemas or {}).values():
        yield from (schema.precondition.expression, schema.effect)
