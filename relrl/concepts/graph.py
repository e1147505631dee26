"""A task's nodes, numbered, and the edges of each relation between them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.concepts.language import Group, Language, Relation, Sort
from relrl.concepts.probe import Probe
from relrl.logic import concept_graph
from relrl.model.atoms import Action
from relrl.simulation.task import Task


class Edges(NamedTuple):
    """Sorted by their start. Nodes are numbered within their sorts, and a guard is a word of the probe."""

    starts: np.ndarray
    ends: np.ndarray
    guards: np.ndarray


class Graph:
    """`nodes` numbers each sort's tuples of objects, and `first` places the sorts one after another."""

    def __init__(self, task: Task, language: Language, parts: Sequence[Action], relations: Sequence[Relation]) -> None:
        layout = task.ground.layout
        limits.CONCEPT_NODES.check(sum(map(layout.count, language.sorts)), "The graph of the task's objects")
        self.nodes = {sort: dict(zip(layout.tuples(sort), itertools.count())) for sort in language.sorts}
        *offsets, self.size = itertools.accumulate(map(len, self.nodes.values()), initial=0)
        self.first = dict(zip(language.sorts, offsets, strict=True))
        self.probe = probe = Probe(task, language, parts, self.size)
        joined = {symbol for relation in relations for symbol, _, _ in relation.joins}
        atoms = [
            concept_graph.Atom(number, word * (word not in probe.constants), tuple(layout.numbers[x] for x in objects))
            for number, symbol in enumerate(language.symbols)
            for objects, word in (probe.words[symbol].items() if symbol in joined else ())
        ]
        nodes = {sort: [tuple(layout.numbers[x] for x in node) for node in self.nodes[sort]] for sort in self.nodes}
        paths = [number for number, relation in enumerate(relations) if relation.path]
        rows = concept_graph.edges(nodes, atoms, list(map(language.joins, relations)), paths)
        rows[rows[:, 3] == 0, 3] = probe.one
        self.edges = {x: Edges(*rows[rows[:, 0] == number, 1:].T) for number, x in enumerate(relations)}

    def from_world(self, sort: Sort, touched: bool = False) -> Edges:
        """To every node of the sort, or to those that some action on offer would change."""
        ends = np.arange(len(self.nodes[sort]))
        guards = self.probe.touched + self.first[sort] + ends if touched else np.full_like(ends, self.probe.one)
        return Edges(np.zeros_like(ends), ends, guards)

    def to_world(self, sort: Sort) -> Edges:
        ends, starts, guards = self.from_world(sort)
        return Edges(starts, ends, guards)

    def node(self, group: Group, objects: Sequence[str]) -> int:
        """Among all nodes, the one that a group of arguments names. The world stands in for one that is not there."""
        number = self.nodes[group.sort].get(tuple(objects[group.places[kind]] for kind in group.sort))
        return 0 if number is None else self.first[group.sort] + number
