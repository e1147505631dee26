"""Every kind of signal that a domain's actions can send, with the weights that it flows through."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relrl.agents.policy.scores import MOST_NODES
from relrl.agents.policy.weights import Directory
from relrl.concepts.language import Group, Language, Symbol, sort_name
from relrl.model.atoms import GroundAtom

NOOP_SCHEMA = "(noop)"
_MOST_RELATIONS = 24
_FIRST_REWARD = ((12.0, 0.0), (0.0, 3.0))
"""A new policy leans towards actions that pay at once. Otherwise early penalties can teach it to do nothing at all."""
_AIMS = {None: "", True: "goal ", False: "avoided "}
_DIRECTIONS = ("up", "down")


class Channel(NamedTuple):
    """The first of two vectors, and the first of the nodes' matrices: for a rise, and then for a fall."""

    vector: int
    matrix: int


class SchemaChannels(NamedTuple):
    """A relation comes with the places, among the action's arguments, of its own."""

    being: Channel
    value: Channel
    arguments: list[tuple[Group, Channel]]
    relations: list[tuple[Symbol, tuple[int, ...], Channel]]


class Effect(NamedTuple):
    """The change of a symbol's atom. Its channel depends on whether the task wants the atom true, false or neither."""

    symbol: Symbol
    groups: list[Group]
    by_aim: dict[bool | None, Channel]


class Channels:
    """Every instance finds the same weights in the same places. `meanings` says what each of the vectors stands for."""

    def __init__(self, language: Language, has_noop: bool, directory: Directory) -> None:
        self._language, self._directory = language, directory
        self.meanings: dict[str, str] = {}
        schemas = {**language.actions, NOOP_SCHEMA: ()} if has_noop else language.actions
        self.schemas = {name: self._of_schema(name, kinds) for name, kinds in schemas.items()}
        self.reward = self._allot("the reward", "the expected reward", leads=_FIRST_REWARD)
        self._effects = {(x.name, x.value): self._effect(x) for x in language.symbols if x.role == "state"}

    def effect_on(self, atom: GroundAtom) -> Effect:
        """An atom that holds an enum's value has that as its last argument."""
        return self._effects.get((atom.name, "")) or self._effects[atom.name, atom.arguments[-1]]

    def _of_schema(self, name: str, kinds: Sequence[str]) -> SchemaChannels:
        being = self._allot(name, f"being {name.strip('()')}", nodes=1)
        value = self._allot(f"{name} value", f"the value given to {name}")
        arguments, relations = [], []
        for number, group in enumerate(self._language.groups(kinds, whole=True), 1):
            meaning = f"the {sort_name(group.sort)} of {name}"
            arguments.append((group, self._allot(f"{name} argument {number}", meaning, nodes=1, can_fall=False)))
        for symbol, places in self._relations_among(kinds):
            meaning = str(GroundAtom(str(symbol), tuple(f"#{place + 1}" for place in places)))
            relations.append((symbol, places, self._allot(f"{name} {symbol} {places}", meaning)))
        return SchemaChannels(being, value, arguments, relations)

    def _relations_among(self, kinds: Sequence[str]) -> Iterator[tuple[Symbol, tuple[int, ...]]]:
        for symbol in self._language.symbols:
            if symbol.role != "next" and not self._language.is_property(symbol):
                choices = ([place for place, x in enumerate(kinds) if x == kind] for kind in symbol.kinds)
                distinct = (places for places in itertools.product(*choices) if len(set(places)) == len(places))
                yield from ((symbol, places) for places in itertools.islice(distinct, _MOST_RELATIONS))

    def _effect(self, symbol: Symbol) -> Effect:
        groups, by_aim = self._language.groups(symbol.kinds, whole=True)[:MOST_NODES], {}
        aims = {x.role == "goal" for x in self._language.symbols if x.name == symbol.name and x.is_aim}
        for aim, word in _AIMS.items():
            if aim is None or aim in aims:
                name = f"change of {word}{symbol}"
                by_aim[aim] = self._allot(name, f"the expected {name}", nodes=len(groups))
        return Effect(symbol, groups, by_aim)

    def _allot(
        self,
        name: str,
        meaning: str,
        nodes: int = 0,
        can_fall: bool = True,
        leads: Sequence[Sequence[float]] = ((), ()),
    ) -> Channel:
        directory, directions = self._directory, _DIRECTIONS if can_fall else _DIRECTIONS[:1]
        vectors = [directory.vector(f"{name} {x}", 0.3, lead) for x, lead in zip(_DIRECTIONS, leads, strict=True)]
        matrices = [directory.matrix(f"{name} {x} {node}", 0.15) for x in directions for node in range(nodes)]
        self.meanings |= {f"{name} {direction}": meaning for direction in directions}
        return Channel(vectors[0], matrices[0] if matrices else 0)
