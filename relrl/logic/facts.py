"""A task and a state as ASP facts."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

from relrl import limits
from relrl.logic.spelling import Spelling, term
from relrl.model.atoms import Action, GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Value


def signatures(model: Model, spelling: Spelling) -> list[tuple[str, int]]:
    """The predicates that the facts define, whether or not any of their atoms is true."""
    fluents = [name for name, fluent in model.fluents.items() if fluent.kind in (Kind.STATIC, Kind.STATE)]
    return [
        *((name, 1) for name in spelling.types.values()),
        *((spelling.fluents[name], spelling.arities[name]) for name in fluents),
        ("applicable", 1),
    ]


def facts_text(
    model: Model,
    state: Iterable[tuple[GroundAtom, Value]],
    applicable: Iterable[Action],
    derived: Iterable[GroundAtom] | None = None,
) -> str:
    """Each of `applicable` sets at most one fluent. The `derived` atoms are in ASP's spelling."""
    spelling = Spelling(model)
    actions = (spelling.atom(*x.settings[0], spelling.actions) if x.settings else "noop" for x in applicable)
    predicates = [*signatures(model, spelling), *(() if derived is None else model.rules.predicates)]
    sections = {
        "Predicates": [f"#defined {name}/{arity}" for name, arity in predicates],
        "Objects": [
            f"{spelling.types[name]}({spelling.objects[x]})" for name in model.types for x in model.types[name]
        ],
        "Static facts": [spelling.atom(atom, value) for atom, value in static_values(model) if value is not False],
        "State": [spelling.atom(atom, value) for atom, value in state],
        "Derived": [term(*atom) for atom in derived or ()],
        "Actions": [f"applicable({action})" for action in actions],
    }
    return "\n".join(f"% {title}\n" + "".join(f"{x}.\n" for x in lines) for title, lines in sections.items() if lines)


def static_values(model: Model) -> Iterator[tuple[GroundAtom, Value]]:
    """Every static atom with its value, but for those that are false by default."""
    for fluent in model.fluents_of(Kind.STATIC):
        yield from _static_values(model, fluent)


def _static_values(model: Model, fluent: Fluent) -> Iterator[tuple[GroundAtom, Value]]:
    given = model.facts.get(fluent.name, {})
    tuples: Iterable[tuple[str, ...]] = given
    if fluent.default is not False:
        domains = [model.types[name] for name in fluent.types]
        limits.GROUND_ATOMS.check(math.prod(map(len, domains)), f"Writing out '{fluent.name}'", fluent.position)
        tuples = itertools.product(*domains)
    for objects in tuples:
        if (value := given.get(objects, fluent.default)) is not None:
            yield GroundAtom(fluent.name, objects), value
