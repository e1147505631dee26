"""Tables of declared names, and the order of things that depend on one another."""

import graphlib
from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

from relrl.errors import InputError, suggestion
from relrl.parsing.tree import Node

Meaning = TypeVar("Meaning")


def unknown(noun: str, name: Node, known: Iterable[str]) -> InputError:
    return name.error(f"unknown {noun} {name.quoted}.{suggestion(name.text, known)}")


class Names(Generic[Meaning]):
    """What the names of one kind stand for. `fold` maps the spellings of one name to one key."""

    def __init__(self, noun: str, fold: Callable[[str], str] = str) -> None:
        self.noun = noun
        self.meanings: dict[str, Meaning] = {}
        """By the spelling of the declaration."""
        self._fold = fold
        self._spellings: dict[str, str] = {}

    def spelling(self, name: str) -> str | None:
        return self._spellings.get(self._fold(name))

    def get(self, name: str) -> Meaning | None:
        spelling = self.spelling(name)
        return None if spelling is None else self.meanings[spelling]

    def resolve(self, name: Node) -> str:
        """The declared spelling of a name that must be known."""
        spelling = self.spelling(name.text)
        if spelling is None:
            raise unknown(self.noun, name, self.meanings)
        return spelling

    def find(self, name: Node) -> Meaning:
        return self.meanings[self.resolve(name)]

    def add(self, name: str, meaning: Meaning) -> str:
        """Enters the name unless it is known, and returns its declared spelling."""
        spelling = self._spellings.setdefault(self._fold(name), name)
        self.meanings.setdefault(spelling, meaning)
        return spelling

    def declare(self, name: Node, meaning: Meaning) -> None:
        if self.spelling(name.text) is not None:
            raise name.error(f"the {self.noun} {name.quoted} is declared twice.")
        self.add(name.text, meaning)


def in_dependency_order(needs: Mapping[str, Iterable[str]], places: Mapping[str, Node], complaint: str) -> list[str]:
    """Each name after those that it needs. A cycle is an error at the place of one of its members."""
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        place = next(places[name] for name in cycle if name in places)
        raise place.error(f"{complaint}: {' -> '.join(cycle)}.") from None
