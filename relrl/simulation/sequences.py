"""Sequences of atoms and actions that are computed as they are read."""

from __future__ import annotations

import itertools
import math
import operator
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from relrl.errors import LimitError
from relrl.grounding.cpf_dynamics import CpfDynamics
from relrl.model.atoms import Action, GroundAtom
from relrl.model.declarations import Fluent, Model

Item = TypeVar("Item")
_SHOWN = 12


class LazySequence(Sequence[Item]):
    """`size` is the length, even where that is more than `len` can return."""

    size: int

    @abstractmethod
    def _item(self, index: int) -> Item: ...

    def __len__(self) -> int:
        if self.size > sys.maxsize:
            raise LimitError(f"len() is limited to {sys.maxsize:,} items. Read this sequence's .size instead.")
        return self.size

    def __bool__(self) -> bool:
        return self.size > 0

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self._item(n) for n in range(self.size)[index]]
        return self._item(range(self.size)[operator.index(index)])

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(self.size))

    def __repr__(self) -> str:
        rest = f", ... {self.size:,} in all" if self.size > _SHOWN else ""
        return f"[{', '.join(map(repr, self[:_SHOWN]))}{rest}]"


def _itself(atom: GroundAtom) -> GroundAtom:
    return atom


class Groundings(LazySequence[Item]):
    """Every type-consistent atom of some fluents, each passed through `wrap`."""

    def __init__(self, model: Model, fluents: Iterable[Fluent], wrap: Callable[[GroundAtom], Any] = _itself) -> None:
        self._domains = {fluent.name: [model.types[name] for name in fluent.types] for fluent in fluents}
        self._wrap = wrap
        self.size = sum(math.prod(map(len, domains)) for domains in self._domains.values())

    def _item(self, index: int) -> Item:
        for name, domains in self._domains.items():
            if index < (count := math.prod(map(len, domains))):
                arguments = []
                for objects in reversed(domains):
                    index, place = divmod(index, len(objects))
                    arguments.append(objects[place])
                return self._wrap(GroundAtom(name, tuple(reversed(arguments))))
            index -= count
        raise IndexError(index)

    def __iter__(self) -> Iterator[Item]:
        for name, domains in self._domains.items():
            yield from (self._wrap(GroundAtom(name, objects)) for objects in itertools.product(*domains))

    def __contains__(self, item: Any) -> bool:
        if not isinstance(item, GroundAtom | Action) or (domains := self._domains.get(item.name)) is None:
            return False
        fits = len(domains) == len(item.arguments) and all(map(operator.contains, domains, item.arguments))
        return fits and self._wrap(GroundAtom(item.name, item.arguments)) == item


class OpenPaths(LazySequence[Action]):
    """The joint actions of a diagram whose guards hold in one state."""

    def __init__(self, cpfs: CpfDynamics, is_open: Sequence[Sequence[bool]], allows: Callable[[Action], bool]) -> None:
        self._cpfs, self._is_open, self._allows = cpfs, is_open, allows
        self._counts = cpfs.joint.path_counts(is_open)
        self.size = self._counts[1]

    def _item(self, index: int) -> Action:
        node, settings = 1, {}
        while node:
            for edge in itertools.compress(self._cpfs.joint.nodes[node], self._is_open[node]):
                if index < self._counts[edge.child]:
                    break
                index -= self._counts[edge.child]
            if edge.fluent and edge.value is not None:
                settings[edge.fluent] = edge.value
            node = edge.child
        return self._cpfs.action(settings)

    def __contains__(self, action: object) -> bool:
        return isinstance(action, Action) and self._allows(action)
