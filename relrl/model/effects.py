"""Lifted effects of action schemas. Every expression in an effect reads the state before the action."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from relrl.model.expressions import Atom, Expression, Parameter


@dataclass(frozen=True, slots=True)
class Assign:
    """Sets a state fluent. A boolean one is given a constant, and ends up true if it is given both."""

    target: Atom
    value: Expression


@dataclass(frozen=True, slots=True)
class Increase:
    """Adds to a numeric state fluent. Several increases of one fluent add up."""

    target: Atom
    amount: Expression


@dataclass(frozen=True, slots=True)
class Reward:
    """Adds to this step's reward."""

    amount: Expression


@dataclass(frozen=True, slots=True)
class Together:
    effects: tuple[Effect, ...] = ()


@dataclass(frozen=True, slots=True)
class When:
    condition: Expression
    effect: Effect


@dataclass(frozen=True, slots=True)
class ForEach:
    parameters: tuple[Parameter, ...]
    effect: Effect


@dataclass(frozen=True, slots=True)
class OneOf:
    """A choice point, independent for each binding in scope. The probabilities sum to 1."""

    probabilities: tuple[float, ...]
    effects: tuple[Effect, ...]
    has_remainder: bool = field(default=False, compare=False)
    """Whether the last branch is not in the file, and takes the probability that the others leave."""


Effect: TypeAlias = Assign | Increase | Reward | Together | When | ForEach | OneOf

NOTHING = Together()
