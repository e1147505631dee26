"""Users' text for atoms, values and actions, checked against a model."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np

from relrl.errors import InputError, suggestion
from relrl.model.atoms import NOOP, Action, GroundAtom
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Value

AtomLike: TypeAlias = GroundAtom | str
ActionLike: TypeAlias = Action | AtomLike | Mapping[AtomLike, Value]

_CALL = re.compile(r"([^\s(),=]+)\s*(?:\(([^()]*)\))?")
_LISP = re.compile(r"\(\s*([^\s(),]+)([^(),]*)\)")
_READABLE = (Kind.STATE, Kind.STATIC, Kind.DERIVED)
_JOIN = re.compile(r"\+(?![\d.])")


class Vocabulary:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._members = {name: dict.fromkeys(objects) for name, objects in model.types.items()}
        self.fluents = {x.name: x for x in model.fluents.values() if x.kind in _READABLE}
        self.actions = {fluent.name: fluent for fluent in model.fluents_of(Kind.ACTION)}
        for name, schema in (model.schemas or {}).items():
            self.actions[name] = Fluent(name, Kind.ACTION, tuple(x.type for x in schema.parameters), "bool", False)

    def fluent(self, atom: AtomLike) -> GroundAtom:
        return self._atom(atom, self.fluents, "state fluent")

    def derived(self, atom: AtomLike) -> GroundAtom | None:
        """The atom as it stands, if it has all the arguments of a derived predicate that is no boolean fluent."""
        found = _parts(atom) if self._model.rules.predicates else None
        if found is None or (found.name, len(found.arguments)) not in self._model.rules.predicates:
            return None
        fluent = self.fluents.get(found.name)
        return None if fluent and len(fluent.types) == len(found.arguments) else found

    def action(self, action: ActionLike) -> Action:
        if isinstance(action, Action):
            pairs: list[tuple[AtomLike, object]] = list(action.settings)
        elif isinstance(action, Mapping):
            pairs = list(action.items())
        elif not isinstance(action, str):
            pairs = [(action, True)]
        elif action.strip() == "noop" and "noop" not in self.actions:
            return NOOP
        else:
            parts = [part.partition("=") for part in _JOIN.split(action)]
            pairs = [(atom, value.strip() if equals else True) for atom, equals, value in parts]
        settings: dict[GroundAtom, Value] = {}
        for text, value in pairs:
            if (atom := self._atom(text, self.actions, "action")) in settings:
                raise InputError(f"the action names {atom} twice.")
            settings[atom] = self.value(self.actions[atom.name], value)
        return Action(tuple(sorted(pair for pair in settings.items() if pair[1] != self.actions[pair[0].name].default)))

    def value(self, fluent: Fluent, value: object) -> Value:
        """A Python value or its text, as a value of the fluent's range."""
        if fluent.holds_objects:
            if isinstance(value, str):
                return self._find(value, self._members[fluent.range], f"{fluent.range} value")
        elif (number := _number(value)) is not None:
            if fluent.range == "bool" and number in (0, 1):
                return bool(number)
            if fluent.range != "bool" and value is not True and math.isfinite(number):
                if fluent.range == "real":
                    return number
                if number.is_integer():
                    return int(number)
        problem = "needs a value" if value is True else f"cannot be {value!r}"
        raise InputError(f"'{fluent.name}' {problem}: its range is {fluent.range}.")

    def _atom(self, atom: object, declared: Mapping[str, Fluent], role: str) -> GroundAtom:
        if (parts := _parts(atom)) is None:
            raise InputError(f"cannot read {atom!r} as a ground {role}. Write it as name(object, object).")
        name, arguments = parts
        fluent = declared[self._find(name, declared, role)]
        if len(arguments) != len(fluent.types):
            raise InputError(
                f"'{atom}' does not fit {GroundAtom(fluent.name, fluent.types)}: the number of arguments differs."
            )
        pairs = zip(arguments, fluent.types, strict=True)
        return GroundAtom(fluent.name, tuple([self._find(x, self._members[wanted], wanted) for x, wanted in pairs]))

    def _find(self, name: str, known: Collection[str], role: str) -> str:
        if name in known:
            return name
        for candidate in known if self._model.ignores_case else ():
            if candidate.lower() == name.lower():
                return candidate
        raise InputError(f"unknown {role} '{name}'.{suggestion(name, known)}")


def _parts(atom: object) -> GroundAtom | None:
    if isinstance(atom, str) and (match := _CALL.fullmatch(atom.strip()) or _LISP.fullmatch(atom.strip())):
        return GroundAtom(match[1], tuple((match[2] or "").replace(",", " ").split()))
    return atom if isinstance(atom, GroundAtom) else None


def _number(value: object) -> float | None:
    if isinstance(value, str):
        try:
            return float({"true": "1", "false": "0"}.get(value, value))
        except ValueError:
            return None
    return float(value) if isinstance(value, Real | np.bool_) else None
