"""Ground atoms and ground actions, as values that are independent of any task."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from relrl.model.expressions import Value


class GroundAtom(NamedTuple):
    """A fluent or an action schema, applied to objects."""

    name: str
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})" if self.arguments else self.name

    def __repr__(self) -> str:
        return f"<{self}>"


def describe(atom: GroundAtom, value: Value) -> str:
    """A true atom's text, or else `atom = value`."""
    if value is True:
        return str(atom)
    return f"{atom} = {'false' if value is False else value}"


@dataclass(frozen=True, slots=True)
class Action:
    """What an agent does in one step: the action atoms that it moves off their defaults, sorted. None is the no-op."""

    settings: tuple[tuple[GroundAtom, Value], ...] = ()

    @property
    def name(self) -> str:
        return " + ".join(atom.name for atom, _ in self.settings) or "noop"

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(argument for atom, _ in self.settings for argument in atom.arguments)

    def __str__(self) -> str:
        return " + ".join(describe(*setting) for setting in self.settings) or "noop"

    def __repr__(self) -> str:
        return f"<{self}>"


NOOP = Action()
