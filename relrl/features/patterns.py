"""The base features of each action schema: Algorithm 1 of Ng and Petrick (2021)."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relrl import limits
from relrl.model.atoms import GroundAtom, describe
from relrl.model.declarations import Fluent, Model
from relrl.model.expressions import Parameter, Value
from relrl.reasoning.substitutions import feature_fluents, free_types


class Pattern(NamedTuple):
    """A fluent with a value. Its arguments are action parameters (`?from`) or free variables (`!location`)."""

    fluent: str
    arguments: tuple[str, ...]
    value: Value = True

    @property
    def is_bound(self) -> bool:
        return any(argument.startswith("?") for argument in self.arguments)

    @property
    def is_free(self) -> bool:
        return any(argument.startswith("!") for argument in self.arguments)

    def text(self, holds: bool) -> str:
        text = describe(GroundAtom(self.fluent, self.arguments), self.value)
        return text if holds else f"¬{text}" if self.value is True else text.replace(" = ", " ≠ ")


class Template(NamedTuple):
    """The patterns of an action schema. Pattern n gives literal 2n, and its negation literal 2n + 1.

    Those that only the action decides come first, then those that the substitution decides too, then the rest.
    """

    parameters: tuple[Parameter, ...]
    patterns: tuple[Pattern, ...]

    @property
    def splits(self) -> tuple[int, int, int]:
        bound = [pattern for pattern in self.patterns if pattern.is_bound]
        return sum(not pattern.is_free for pattern in bound), len(bound), len(self.patterns)


def values_of(model: Model, fluent: Fluent) -> Sequence[Value]:
    return model.types[fluent.range] if fluent.holds_objects else (True,)


def action_parameters(model: Model, action: Fluent) -> tuple[Parameter, ...]:
    """An action fluent's parameters are named after their types. One that holds an object takes it as a last one."""
    if model.schemas is not None:
        return model.schemas[action.name].parameters
    types = [*action.types, *([action.range] if takes_object(model, action) else [])]
    numbers = [str(types[: n + 1].count(name)) if types.count(name) > 1 else "" for n, name in enumerate(types)]
    return tuple(Parameter(f"?{name}{number}", name) for name, number in zip(types, numbers, strict=True))


def takes_object(model: Model, action: Fluent) -> bool:
    return action.holds_objects and action.range not in model.enums


def lifted_template(model: Model, parameters: Sequence[Parameter], free_variables: bool) -> Template:
    """What lifting every ground atom by every ground action gives, written down directly."""
    free = free_types(model, [parameter.type for parameter in parameters]) if free_variables else []

    def terms(wanted: str) -> list[str]:
        objects = set(model.types[wanted])
        fitting = [x.name for x in parameters if x.type == wanted or not objects.isdisjoint(model.types[x.type])]
        return fitting + [f"!{wanted}"] * (wanted in free)

    def patterns(fluent: Fluent) -> Iterator[Pattern]:
        choices = [terms(name) for name in fluent.types]
        limits.PATTERNS.check(math.prod(map(len, choices)), f"Lifting '{fluent.name}'", fluent.position)
        for arguments in itertools.product(*choices):
            yield from (Pattern(fluent.name, arguments, value) for value in values_of(model, fluent))

    found = [pattern for fluent in feature_fluents(model) for pattern in patterns(fluent)]
    found.sort(key=lambda pattern: (not pattern.is_bound, pattern.is_bound and pattern.is_free))
    return Template(tuple(parameters), tuple(found))
