"""The work that grounding may still do, in visits to lifted nodes."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from relrl import limits
from relrl.errors import LimitError, Position
from relrl.grounding.terms import Terms

Item = TypeVar("Item")
_VISITS_PER_TERM = 5
_SAMPLE, _MARGIN = 8, 1.2
"""So many items foretell the work of all. They are refused if that is this many times the limit."""


class Budget:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._limit = terms, limits.GROUND_SIZE.value
        self._visits = -_VISITS_PER_TERM * len(terms)
        self.place: tuple[str, object, Position | None] = ("the task", "", None)
        """What is being ground, for errors: a role, its subject and their position."""

    @property
    def spent(self) -> int:
        return self._visits + _VISITS_PER_TERM * len(self._terms)

    def charge(self, visits: int) -> None:
        self._visits += visits
        if self.spent > self._limit:
            raise self._error(*self.place)

    def paced(self, items: Sequence[Item], name: str, position: Position | None) -> Iterator[Item]:
        """The items, unless a few of them show that all would take too long. The first may fill caches."""
        for count, item in enumerate(items):
            if count == 1:
                before = self._visits
            if count == 1 + _SAMPLE and (self._visits - before) / _SAMPLE * len(items) > _MARGIN * self._limit:
                raise self._error("", f"'{name}'", position)
            yield item

    def _error(self, role: str, subject: object, position: Position | None) -> LimitError:
        return limits.GROUND_SIZE.error(f"With {role}{subject}, the ground task", position)
