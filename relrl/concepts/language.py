"""The terms in which a policy sees every instance of a domain: sorts of nodes, their properties and their relations.

A node is an object, a tuple of objects such as a grid's cell, or the world. A symbol gives a number to each tuple of
objects. It is a property of the nodes that contain such a tuple, and otherwise relates the nodes that its tuples span.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from relrl.logic.concept_graph import End, Join

Sort: TypeAlias = tuple[str, ...]
"""The kinds of a node's objects, which all differ. A kind is a type together with its subtypes."""

WORLD: Sort = ()
_LONGEST_SORT = 3
_STATIC_ROLES = ("static", "goal", "avoid", "is", "known")
DERIVED_ROLES = ("known", "derived")


class Symbol(NamedTuple):
    """A fluent in a role, over objects of these kinds. A fluent with an enum's range has a symbol for each `value`.

    The roles are `static` and `state` for the fluent itself, `next` for its expected value after the no-op, `goal` and
    `avoid` for the atoms that the task wants true and false, and `unmet` for those that are not so yet. With `is`, the
    name is a type's: the symbol holds of its objects, or only of the `value`. What rules derive is `known` if it
    is static, and otherwise `derived`.
    """

    role: str
    name: str
    kinds: tuple[str, ...]
    value: str = ""

    @property
    def is_static(self) -> bool:
        return self.role in _STATIC_ROLES

    @property
    def is_aim(self) -> bool:
        return self.role in ("goal", "avoid")

    def __str__(self) -> str:
        if self.role == "is":
            return f"is {self.value or self.name}"
        name = f"{self.name} = {self.value}" if self.value else self.name
        return name if self.role in ("static", "state", *DERIVED_ROLES) else f"{self.role} {name}"


class Relation(NamedTuple):
    """From the nodes of one sort to their neighbours in another. A `path` is for distances, and not for counting."""

    name: str
    start: Sort
    end: Sort
    joins: tuple[tuple[Symbol | None, End, End], ...]
    """Each is a symbol with the variables of both nodes. With no symbol, nodes that share objects are neighbours."""
    path: bool = False

    @property
    def is_static(self) -> bool:
        return all(symbol is None or symbol.is_static for symbol, _, _ in self.joins)

    @property
    def is_given(self) -> bool:
        """Whether it is part of the task's own map. A derived one, such as a closure, would make short cuts in it."""
        return self.is_static and all(symbol is None or symbol.role != "known" for symbol, _, _ in self.joins)

    @property
    def key(self) -> str:
        return f"{sort_name(self.start)} {self.name} {sort_name(self.end)}"


class Group(NamedTuple):
    """Arguments that together name a node: its sort, and which argument gives each of the sort's kinds."""

    sort: Sort
    places: dict[str, int]


def sort_name(sort: Sort) -> str:
    return f"({', '.join(sort)})"


@dataclass(frozen=True)
class Language:
    symbols: Sequence[Symbol]
    actions: Mapping[str, tuple[str, ...]]
    """The kinds of each action schema's arguments."""
    sorts: Sequence[Sort]

    def properties(self, sort: Sort) -> list[Symbol]:
        return [x for x in self.symbols if _fits(x.kinds, sort) and (x.kinds or sort == WORLD)]

    def is_property(self, symbol: Symbol) -> bool:
        return any(_fits(symbol.kinds, sort) for sort in self.sorts)

    def groups(self, kinds: Sequence[str], whole: bool) -> list[Group]:
        """Splits arguments among nodes. Unless nodes must be `whole`, a group may leave some of its kinds open."""
        left, groups = list(range(len(kinds))), []
        while left:
            first = {kinds[place]: place for place in reversed(left)}
            options = [Group(x, {kind: first[kind] for kind in x if kind in first}) for x in self.sorts]
            options = [x for x in options if kinds[left[0]] in x.sort and (not whole or len(x.places) == len(x.sort))]
            left = left[1:]
            if options:
                groups.append(best := min(options, key=lambda x: (-len(x.places), len(x.sort))))
                left = [place for place in left if place not in best.places.values()]
        return groups

    @cached_property
    def relations(self) -> list[Relation]:
        """Each has its converse beside it."""
        direct = [x for symbol in self.symbols if symbol.role != "next" for x in self._relations_of(symbol)]
        for part, whole in itertools.permutations(self.sorts, 2):
            if part and _fits(part, whole):
                direct.append(Relation("in", part, whole, ((None, End(part, part), End(whole, whole)),)))
        loops = [relation for relation in direct if relation.start == relation.end]
        paths = [
            relation._replace(name=f"along {relation.name}", path=True) for relation in loops if not relation.is_given
        ]
        for sort in self.sorts:
            fixed = [relation for relation in loops if relation.start == sort and relation.is_given]
            name = "along " + "|".join(relation.name for relation in fixed)
            paths += [Relation(name, sort, sort, sum((x.joins for x in fixed), ()), True)] * bool(fixed)
        return [each for relation in direct + paths for each in (relation, _converse(relation))]

    def _relations_of(self, symbol: Symbol) -> Iterator[Relation]:
        groups = [] if self.is_property(symbol) else self.groups(symbol.kinds, whole=False)
        for (m, (start, one)), (n, (end, other)) in itertools.combinations(enumerate(groups, 1), 2):
            name = f"{symbol}[{m}:{n}]" if len(groups) > 2 else str(symbol)
            # A relation between x's leads from cell (x, y) to the cells with the same y.
            alike = [(sort, sort) for sort in self.sorts if set(one) <= set(sort)] if set(one) == set(other) else []
            for first, second in alike or [(start, end)]:
                ends = (
                    End(sort, tuple(places.get(x, x) for x in sort)) for sort, places in ((first, one), (second, other))
                )
                yield Relation(name, first, second, ((symbol, *ends),))  # type: ignore[arg-type]

    def joins(self, relation: Relation) -> list[Join]:
        return [Join(None if x is None else self.symbols.index(x), *ends) for x, *ends in relation.joins]


def _converse(relation: Relation) -> Relation:
    joins = tuple((symbol, end, start) for symbol, start, end in relation.joins)
    return Relation(f"{relation.name}⁻¹", relation.end, relation.start, joins, relation.path)


def _fits(kinds: Sequence[str], sort: Sort) -> bool:
    return len(set(kinds)) == len(kinds) and set(kinds) <= set(sort)


def sorts_of(symbols: Sequence[Symbol], actions: Iterable[tuple[str, ...]], too_many: set[Sort]) -> list[Sort]:
    """A tuple is a node if a state fluent speaks of it, and a static relation leads from one such tuple to another."""
    fixed = [symbol.kinds for symbol in symbols if symbol.role == "static" and symbol.kinds]
    steps = [kinds[: len(kinds) // 2] for kinds in fixed if kinds[: len(kinds) // 2] * 2 == kinds]
    moving = [symbol.kinds for symbol in symbols if symbol.role in ("state", "derived")]
    tuples = {
        frozenset(kinds): kinds
        for kinds in moving
        if 1 < len(set(kinds)) == len(kinds) <= _LONGEST_SORT and kinds not in too_many
        if any(_fits(step, kinds) for step in steps)
    }
    whole = Language((), {}, list(tuples.values()))
    singles = [kind for kinds in fixed for kind in kinds if not any(kind in sort for sort in tuples)]
    for kinds in [*moving, *actions]:
        covered = {place for _, places in whole.groups(kinds, whole=True) for place in places.values()}
        singles += [kind for place, kind in enumerate(kinds) if place not in covered]
    return [WORLD, *((kind,) for kind in dict.fromkeys(singles)), *tuples.values()]
