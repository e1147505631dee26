"""A whole lifted task: its types, fluents, dynamics and problem."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from relrl import limits
from relrl.errors import Position
from relrl.model.effects import NOTHING, Effect
from relrl.model.expressions import Expression, Parameter, Value

Facts: TypeAlias = Mapping[str, Mapping[tuple[str, ...], Value]]
"""Values by fluent and arguments. What is not listed has its fluent's default."""


class Kind(Enum):
    STATIC = "non-fluent"
    STATE = "state-fluent"
    ACTION = "action-fluent"
    INTERMEDIATE = "interm-fluent"
    OBSERVATION = "observ-fluent"
    DERIVED = "derived predicate"


@dataclass(frozen=True)
class Fluent:
    """`range` is `bool`, `int`, `real` or a type. `default` has that range's Python type; a cpf may make it None."""

    name: str
    kind: Kind
    types: tuple[str, ...]
    range: str
    default: Value | None
    position: Position | None = None

    @property
    def holds_objects(self) -> bool:
        return self.range not in ("bool", "int", "real")


@dataclass(frozen=True)
class Cpf:
    """The next value of a state fluent, or this step's value of an intermediate or observed one."""

    fluent: str
    parameters: tuple[Parameter, ...]
    expression: Expression
    position: Position | None = None


@dataclass(frozen=True)
class Formula:
    """An expression that errors can quote: `text` is its source, on one line and without comments."""

    expression: Expression
    text: str = ""
    position: Position | None = None


@dataclass(frozen=True)
class Schema:
    """An action that brings its own precondition and effect."""

    name: str
    parameters: tuple[Parameter, ...]
    precondition: Formula
    effect: Effect
    position: Position | None = None


@dataclass(frozen=True)
class Rules:
    """Background knowledge, in ASP. The dynamics never read it."""

    text: str = ""
    path: str = field(default="", compare=False)
    predicates: tuple[tuple[str, int], ...] = ()
    """The name and arity of each that it derives."""
    fluents: Mapping[str, str] = field(default_factory=dict)
    """Those whose arguments have types are also derived fluents of the model. By fluent, the predicate's name."""
    static: frozenset[str] = frozenset()
    """The fluents among them that do not depend on the state."""
    readable: tuple[tuple[str, int], ...] = ()
    """The task's predicates when it was loaded. Those that a determinization has since hidden read as false."""


@dataclass(frozen=True, eq=False)
class Model:
    """A checked domain with one problem. Names keep the spelling of their declaration.

    Actions take one of two forms. With `schemas`, a step applies exactly one of them. Where `schemas` is None, a
    step sets up to `concurrency` action fluents, subject to `preconditions`, and the cpfs read them.
    """

    domain: str
    problem: str
    types: Mapping[str, tuple[str, ...]]
    """The objects of each type, those of its subtypes included."""
    fluents: Mapping[str, Fluent]
    facts: Facts
    """The values of static fluents, and the initial values of state fluents."""
    enums: frozenset[str] = frozenset()
    """The types whose objects the domain fixes."""
    initial_effect: Effect = NOTHING
    """The random part of the initial state, applied on top of `facts`."""
    cpfs: Mapping[str, Cpf] = field(default_factory=dict)
    """By fluent, each after those whose intermediate or next values it reads."""
    reward: Formula | None = None
    schemas: Mapping[str, Schema] | None = None
    preconditions: tuple[Formula, ...] = ()
    concurrency: int | None = None
    """None is unlimited."""
    selectors: frozenset[str] = frozenset()
    """The action fluents that choose outcomes in a determinized task. They do not count towards `concurrency`."""
    invariants: tuple[Formula, ...] = ()
    terminations: tuple[Formula, ...] = ()
    goal: Formula | None = None
    goal_reward: float = 0.0
    horizon: int | None = None
    discount: float = 1.0
    ignores_case: bool = False
    supertypes: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """As the domain declares them. Each type is among its own."""
    rules: Rules = field(default_factory=Rules)

    def fluents_of(self, kind: Kind) -> list[Fluent]:
        return [fluent for fluent in self.fluents.values() if fluent.kind is kind]

    def value(self, fluent: str, arguments: tuple[str, ...]) -> Value | None:
        """A static value, or an initial one."""
        return self.facts.get(fluent, {}).get(arguments, self.fluents[fluent].default)

    @property
    def endings(self) -> list[Formula]:
        """An episode ends in a state where any of these holds."""
        return [self.goal, *self.terminations] if self.goal else list(self.terminations)

    def given_values(self, fluent: Fluent) -> list[Value]:
        """A numeric fluent's default, and the values that the problem sets."""
        return [fluent.default or 0, *self.facts.get(fluent.name, {}).values()]

    def listed(self, fluent: Fluent) -> Iterator[tuple[tuple[str, ...], Value]]:
        """A static fluent's value for each tuple of objects, but for those that are false by default."""
        given = self.facts.get(fluent.name, {})
        tuples: Iterable[tuple[str, ...]] = given
        if fluent.default is not False:
            domains = [self.types[name] for name in fluent.types]
            limits.GROUND_ATOMS.check(math.prod(map(len, domains)), f"Writing out '{fluent.name}'", fluent.position)
            tuples = itertools.product(*domains)
        for objects in tuples:
            if (value := given.get(objects, fluent.default)) is not None:
                yield objects, value
