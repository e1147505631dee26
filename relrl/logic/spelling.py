"""How a task's names and values are written in ASP, and read back."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from relrl.model.atoms import GroundAtom, describe
from relrl.model.declarations import Kind, Model
from relrl.model.expressions import Value

_IDENTIFIER = re.compile(r"(?!not$)[a-z][a-z0-9_]*")
_BILLION = 10**9
INTEGERS = range(-(2**31), 2**31)


def _plain(name: str) -> str:
    return name.removeprefix("@").lower().replace("-", "_")


def _spell(arities: Mapping[str, int], escape: str, taken: Iterable[tuple[str, int]] = ()) -> dict[str, str]:
    """Each name's plain form, or its escaped one where the plain form is illegal, shared or taken."""
    uses = Counter([*taken, *((_plain(name), arity) for name, arity in arities.items())])
    spelled = {}
    for name, arity in arities.items():
        if uses[_plain(name), arity] == 1 and _IDENTIFIER.fullmatch(_plain(name)):
            spelled[name] = _plain(name)
        elif escape:
            spelled[name] = escape + "'" + re.sub(r"[^A-Za-z0-9_]", lambda m: _escape(m[0]), name)
        else:
            spelled[name] = f'"{name}"'
    return spelled


def _escape(character: str) -> str:
    return "'" if character == "-" else f"''{ord(character):x}'"


class Spelling:
    """The ASP names of a model's objects, fluents, actions and types. No two names are ever merged."""

    def __init__(self, model: Model) -> None:
        self.objects = _spell({name: 0 for objects in model.types.values() for name in objects}, "")
        self.arities = {
            name: len(fluent.types) + (fluent.range != "bool")
            for name, fluent in model.fluents.items()
            if fluent.kind not in (Kind.ACTION, Kind.DERIVED)
        }
        reserved = [("applicable", 1), *(("answer", arity) for arity in self.arities.values())]
        self.fluents = _spell(self.arities, "p", reserved)
        predicates = [(self.fluents[name], arity) for name, arity in self.arities.items()]
        self.types = _spell(dict.fromkeys(model.types, 1), "t", [*predicates, ("applicable", 1), ("answer", 1)])
        actions = [*(fluent.name for fluent in model.fluents_of(Kind.ACTION)), *(model.schemas or ())]
        self.actions = _spell(dict.fromkeys(actions, 0), "p", [("noop", 0)] if model.schemas is None else [])
        self._settings = {(self.actions[x.name], len(x.types) + 1) for x in model.fluents_of(Kind.ACTION)}
        self.object_names = {spelled: name for name, spelled in self.objects.items()}
        self._symbol_names = {spelled: name for name, spelled in [*self.fluents.items(), *self.actions.items()]}

    def value(self, value: Value) -> str:
        if isinstance(value, str):
            return self.objects[value]
        if isinstance(value, bool):
            return str(value).lower()
        if not math.isfinite(value) or math.floor(value) not in INTEGERS or math.ceil(value) not in INTEGERS:
            return f'large("{value!r}")'
        if isinstance(value, int):
            return str(value)
        return "real({},{})".format(*divmod(round(value * _BILLION), _BILLION))

    def compound(self, name: str, arguments: Sequence[Any]) -> Any:
        """Reads a term back, given its arguments' values: as a real, a tuple, or text in the file's spelling."""
        match name, arguments:
            case "real", [int(whole), int(billionths)]:
                return (whole * _BILLION + billionths) / _BILLION
            case "large", [str(text)] if re.fullmatch(r"-?(inf|[0-9]{1,400}(\.[0-9]+)?(e[+-][0-9]+)?)", text):
                return int(text) if text.lstrip("-").isdigit() else float(text)
            case "", _:
                return tuple(arguments)
        original, texts = self._symbol_names.get(name, name), tuple(map(str, arguments))
        if (name, len(texts)) in self._settings:
            return describe(GroundAtom(original, texts[:-1]), texts[-1])
        return str(GroundAtom(original, texts))

    def atom(self, atom: GroundAtom, value: Value = True, names: Mapping[str, str] | None = None) -> str:
        """The atom as a term. A value other than true is its last argument."""
        arguments = [self.objects[name] for name in atom.arguments] + ([] if value is True else [self.value(value)])
        return term((self.fluents if names is None else names)[atom.name], arguments)


_spellings: WeakKeyDictionary[Model, Spelling] = WeakKeyDictionary()


def spelling_of(model: Model) -> Spelling:
    """It is worked out once for each model."""
    return _spellings.get(model) or _spellings.setdefault(model, Spelling(model))


def term(name: str, arguments: Iterable[str]) -> str:
    joined = ",".join(arguments)
    return f"{name}({joined})" if joined else name
