"""A task and a state as ASP facts."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from weakref import WeakKeyDictionary

from relrl.logic.spelling import spelling_of, term
from relrl.model.atoms import Action, GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Value

_fixed_texts: WeakKeyDictionary[Model, dict[str | Fluent, str]] = WeakKeyDictionary()


def signatures(model: Model) -> list[tuple[str, int]]:
    """The predicates that the facts define, whether or not any of their atoms is true."""
    spelling = spelling_of(model)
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
    only: Container[str] | None = None,
) -> str:
    """Each of `applicable` sets at most one fluent. The `derived` atoms are in ASP's spelling, as is `only`."""
    spelling = spelling_of(model)
    predicates = [*signatures(model), *(() if derived is None else model.rules.predicates)]
    predicates = [(name, arity) for name, arity in predicates if only is None or name in only]
    wanted = {name for name, _ in predicates}
    actions = (spelling.atom(*x.settings[0], spelling.actions) if x.settings else "noop" for x in applicable)
    statics = (x for x in model.fluents_of(Kind.STATIC) if spelling.fluents[x.name] in wanted)
    sections = {
        "Predicates": _lines(f"#defined {name}/{arity}" for name, arity in predicates),
        "Objects": "".join(_fixed_text(model, name) for name in model.types if spelling.types[name] in wanted),
        "Static facts": "".join(_fixed_text(model, fluent) for fluent in statics),
        "State": _lines(spelling.atom(atom, value) for atom, value in state if spelling.fluents[atom.name] in wanted),
        "Derived": _lines(term(*atom) for atom in derived or () if atom.name in wanted),
        "Actions": _lines(f"applicable({action})" for action in actions),
    }
    return "\n".join(f"% {title}\n{text}" for title, text in sections.items() if text)


def _lines(statements: Iterable[str]) -> str:
    return "".join([f"{statement}.\n" for statement in statements])


def _fixed_text(model: Model, subject: str | Fluent) -> str:
    """The facts of a type or of a static fluent, which are written once for all states."""
    spelling, texts = spelling_of(model), _fixed_texts.setdefault(model, {})
    if subject not in texts:
        if isinstance(subject, str):
            atoms = (f"{spelling.types[subject]}({spelling.objects[x]})" for x in model.types[subject])
        else:
            atoms = (spelling.atom(atom, value) for atom, value in _static_values(model, subject) if value is not False)
        texts[subject] = _lines(atoms)
    return texts[subject]


def static_values(model: Model) -> Iterator[tuple[GroundAtom, Value]]:
    """Every static atom with its value, but for those that are false by default."""
    for fluent in model.fluents_of(Kind.STATIC):
        yield from _static_values(model, fluent)


def _static_values(model: Model, fluent: Fluent) -> Iterator[tuple[GroundAtom, Value]]:
    return ((GroundAtom(fluent.name, objects), value) for objects, value in model.listed(fluent))
