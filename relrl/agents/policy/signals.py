"""What a policy knows of each single action: its arguments, the relations among them, and what it would change."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from relrl.agents.policy.scores import MOST_NODES, PART, SIGNAL
from relrl.agents.policy.weights import Directory
from relrl.concepts.graph import Graph
from relrl.concepts.language import Symbol, sort_name
from relrl.concepts.probe import Change
from relrl.concepts.selection import Lexicon
from relrl.model.atoms import Action, GroundAtom
from relrl.simulation.task import Task

_NOOP = "(noop)"
_MOST_LITERALS = 24
_FIRST_SCORE, _FIRST_REWARD = (0.4, -0.4), {"up": (12.0, 0.0), "down": (0.0, 3.0)}
"""A new policy leans towards actions that pay at once. Otherwise early penalties can teach it to do nothing at all."""
_AIMS = {None: "", True: "goal ", False: "avoided "}

_Weights = tuple[int, int]
"""The first of two vectors, and the first of the nodes' matrices: for a rise, and then for a fall."""


class Signals:
    """`table` lists each part's signals. `names` says what each entry of the weights that they use stands for."""

    def __init__(
        self, task: Task, lexicon: Lexicon, graph: Graph, parts: Sequence[Action], directory: Directory
    ) -> None:
        self._lexicon, self._language, self._graph, self._directory = lexicon, lexicon.language, graph, directory
        self._always = Change(graph.probe.one, graph.probe.zero)
        self.names: dict[str, str] = {}
        schemas = {**self._language.actions, **({_NOOP: ()} if task.model.schemas is None else {})}
        self._effects = {(x.name, x.value): x for x in self._language.symbols if x.role == "state"}
        self._literals = {name: list(self._liftings(kinds)) for name, kinds in schemas.items()}
        self._groups = {
            kinds: self._language.groups(kinds, True)
            for kinds in {*schemas.values(), *(x.kinds for x in self._effects.values())}
        }
        self._weights: dict[str, _Weights] = {}
        self._allot_all(schemas)
        heads = {name: directory.vector(f"score of {name}", 0.0) for name in schemas}
        shared, rows, entries = directory.vector("score", 0.05, _FIRST_SCORE), list[tuple[object, ...]](), []
        for part, changes in zip(parts, graph.probe.changes, strict=True):
            name, first = part.settings[0][0].name if part.settings else _NOOP, len(rows)
            rows += self._of_arguments(name, part, schemas[name])
            rows += (self._of_change(atom, change) for atom, change in changes.items())
            entries.append((first, len(rows), shared, heads[name]))
        self.table, self.parts = np.array(rows, SIGNAL), np.array(entries, PART)

    def _liftings(self, kinds: Sequence[str]) -> Iterator[tuple[Symbol, tuple[int, ...]]]:
        """The relations that the arguments may stand in, each with the places of its own arguments."""
        for symbol in self._language.symbols:
            if symbol.role != "next" and not self._language.is_property(symbol):
                choices = itertools.product(*([n for n, x in enumerate(kinds) if x == kind] for kind in symbol.kinds))
                distinct = (places for places in choices if len(set(places)) == len(places))
                yield from ((symbol, places) for places in itertools.islice(distinct, _MOST_LITERALS))

    def _allot_all(self, schemas: dict[str, tuple[str, ...]]) -> None:
        """Every instance must find the same weights in the same places, whichever of them it needs."""
        for name, kinds in schemas.items():
            self._allot(f"{name}", 1, f"being {name.strip('()')}")
            self._allot(f"{name} value", 0, f"the value given to {name}")
            for number, (sort, _) in enumerate(self._groups[kinds], 1):
                self._allot(f"{name} argument {number}", 1, f"the {sort_name(sort)} of {name}", falls=False)
            for symbol, places in self._literals[name]:
                self._allot(
                    f"{name} {symbol} {places}", 0, str(GroundAtom(str(symbol), tuple(f"#{x + 1}" for x in places)))
                )
        self._allot("the reward", 0, "the expected reward")
        aimed = {(x.name, x.role == "goal") for x in self._language.symbols if x.role in ("goal", "avoid")}
        for symbol, (aim, word) in itertools.product(self._effects.values(), _AIMS.items()):
            if aim is None or (symbol.name, aim) in aimed:
                nodes = len(self._groups[symbol.kinds][:MOST_NODES])
                self._allot(f"change of {word}{symbol}", nodes, f"the expected change of {word}{symbol}")

    def _allot(self, name: str, nodes: int, meaning: str, falls: bool = True) -> None:
        directions = ["up", "down"][: 1 + falls]
        vectors = [
            self._directory.vector(f"{name} {x}", 0.3, _FIRST_REWARD[x] * (name == "the reward"))
            for x in ("up", "down")
        ]
        matrices = [self._directory.matrix(f"{name} {x} {n}", 0.15) for x in directions for n in range(nodes)]
        self._weights[name] = vectors[0], matrices[0] if matrices else 0
        self.names |= {f"{name} {direction}": meaning for direction in directions}

    def _signal(
        self, name: str, change: Change, nodes: Sequence[int | None] = (), gain: float = 1
    ) -> tuple[object, ...]:
        found = [node or 0 for node in nodes][:MOST_NODES]
        return *change, gain, *self._weights[name], len(found), (found + [0] * MOST_NODES)[:MOST_NODES]

    def _of_arguments(self, name: str, part: Action, kinds: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
        value = part.settings[0][1] if part.settings else True
        objects, words = (*part.arguments, str(value)), self._graph.probe.words
        yield self._signal(name, self._always, [0])
        if not isinstance(value, bool | str):
            yield self._signal(f"{name} value", self._always, gain=value)
        for number, group in enumerate(self._groups[kinds], 1):
            yield self._signal(f"{name} argument {number}", self._always, [self._graph.node(*group, objects)])
        for symbol, places in self._literals[name]:
            if word := words[symbol].get(tuple(objects[place] for place in places)):
                change = self._always._replace(word=word)
                yield self._signal(f"{name} {symbol} {places}", change, gain=self._gain(symbol))

    def _of_change(self, atom: GroundAtom | None, change: Change) -> tuple[object, ...]:
        if atom is None:
            return self._signal("the reward", change)
        symbol = self._effects.get((atom.name, "")) or self._effects[atom.name, atom.arguments[-1]]
        name = f"change of {_AIMS[self._graph.probe.goals.get(atom)]}{symbol}"
        nodes = [self._graph.node(*group, atom.arguments) for group in self._groups[symbol.kinds]]
        return self._signal(name if name in self._weights else f"change of {symbol}", change, nodes, self._gain(symbol))

    def _gain(self, symbol: Symbol) -> float:
        return 1 / self._lexicon.scales.get(symbol.name, 1.0)
