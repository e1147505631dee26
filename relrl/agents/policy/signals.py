"""What a policy knows of each single action: its arguments, the relations among them, and what it would change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from relrl.agents.policy.channels import NOOP_SCHEMA, Channel, Channels, SchemaChannels
from relrl.agents.policy.scores import MOST_NODES, PART, SIGNAL
from relrl.agents.policy.weights import Directory
from relrl.concepts.graph import Graph
from relrl.concepts.language import Symbol
from relrl.concepts.probe import Change
from relrl.concepts.selection import Lexicon
from relrl.model.atoms import Action, GroundAtom
from relrl.simulation.task import Task

_FIRST_SCORE = (0.4, -0.4)
"""How a score first reads the two lanes that a rise and a fall of the reward lead in."""
_WORLD_NODE = 0

_Signal: TypeAlias = tuple[object, ...]


class Signals:
    """`table` lists the signals, and `parts` says which are each part's."""

    def __init__(
        self, task: Task, lexicon: Lexicon, graph: Graph, parts: Sequence[Action], directory: Directory
    ) -> None:
        self._scales, self._graph = lexicon.scales, graph
        self.channels = Channels(lexicon.language, task.model.schemas is None, directory)
        heads = {name: directory.vector(f"score of {name}", 0.0) for name in self.channels.schemas}
        shared_head = directory.vector("score", 0.05, _FIRST_SCORE)
        signals: list[_Signal] = []
        entries = []
        for part, changes in zip(parts, graph.probe.changes, strict=True):
            schema, first = part.settings[0][0].name if part.settings else NOOP_SCHEMA, len(signals)
            signals += self._of_arguments(self.channels.schemas[schema], part)
            signals += (self._of_change(atom, change) for atom, change in changes.items())
            entries.append((first, len(signals), shared_head, heads[schema]))
        self.table, self.parts = np.array(signals, SIGNAL), np.array(entries, PART)

    def _of_arguments(self, channels: SchemaChannels, part: Action) -> Iterator[_Signal]:
        probe, value = self._graph.probe, part.settings[0][1] if part.settings else True
        objects, always = (*part.arguments, str(value)), Change(probe.one, probe.zero)
        yield _signal(channels.being, always, [_WORLD_NODE])
        if not isinstance(value, bool | str):
            yield _signal(channels.value, always, gain=value)
        for group, channel in channels.arguments:
            yield _signal(channel, always, [self._graph.node(group, objects)])
        for symbol, places, channel in channels.relations:
            if word := probe.words[symbol].get(tuple(objects[place] for place in places)):
                yield _signal(channel, Change(word, probe.zero), gain=self._gain(symbol))

    def _of_change(self, atom: GroundAtom | None, change: Change) -> _Signal:
        if atom is None:
            return _signal(self.channels.reward, change)
        symbol, groups, by_aim = self.channels.effect_on(atom)
        channel = by_aim.get(self._graph.probe.goals.get(atom), by_aim[None])
        return _signal(channel, change, [self._graph.node(x, atom.arguments) for x in groups], self._gain(symbol))

    def _gain(self, symbol: Symbol) -> float:
        return 1 / self._scales.get(symbol.name, 1.0)


def _signal(channel: Channel, change: Change, nodes: Sequence[int] = (), gain: float = 1) -> _Signal:
    return *change, gain, *channel, len(nodes), [*nodes, *[_WORLD_NODE] * (MOST_NODES - len(nodes))]
