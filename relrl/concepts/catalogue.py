"""Every concept of a sort's nodes, by name. A concept is wired into the circuit only if it is asked for."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from relrl.concepts import operations as ops
from relrl.concepts.graph import Edges, Graph
from relrl.concepts.language import WORLD, Language, Relation, Sort, Symbol, sort_name
from relrl.concepts.wiring import Block, Wiring
from relrl.simulation.lanes import LANES

TRUE = "true"
_LARGEST_PROPERTY = 2.0
_FEW, _MANY = 3, 1_000
_SPANS = (1, 4, 12)
_QUANTIFIERS = ("some", "all", "count", "share")


class Concept(NamedTuple):
    """A lane of a block."""

    block: Callable[[], Block]
    lane: int
    static: bool


class _Sheet(NamedTuple):
    """A block with a name for each lane that is a concept."""

    block: Callable[[], Block]
    names: Sequence[str]
    static: bool


class Catalogue:
    """`scales` brings each numeric symbol, by name, to about 1. With `timed`, concepts speak of the time left."""

    def __init__(self, language: Language, graph: Graph, wiring: Wiring, scales: Mapping[str, float], timed: bool):
        self._language, self._graph, self._wiring, self._scales, self._timed = language, graph, wiring, scales, timed
        self._properties = {sort: list(self._property_sheets(sort)) for sort in language.sorts}

    def concepts(self, sort: Sort) -> dict[str, Concept]:
        """The simplest come first."""
        derived = [*self._quantified_sheets(sort), *self._distance_sheets(sort), *self._detour_sheets(sort)]
        sheets = self._properties[sort] + derived
        return {
            name: Concept(sheet.block, lane, sheet.static)
            for sheet in sheets
            for lane, name in enumerate(sheet.names)
            if name
        }

    def inputs(self, sort: Sort, names: Sequence[str]) -> Iterator[Block]:
        """The concepts, packed into the lanes of as few blocks as will hold them."""
        known = self.concepts(sort)
        for start in range(0, len(names), LANES):
            chosen = [(lane, known[name]) for lane, name in enumerate(names[start : start + LANES])]
            cells = [(x.static, lane, x.block().cell(x.lane)) for lane, x in chosen]
            out = self._wiring.block(len(self._graph.nodes[sort]))
            for static in dict.fromkeys(static for static, _, _ in cells):
                picked = [(out.cell(lane), cell, 1.0) for fixed, lane, cell in cells if fixed == static]
                self._wiring.copy(ops.PICK, out._replace(static=static), picked)
            yield out

    def _property_sheets(self, sort: Sort) -> Iterator[_Sheet]:
        symbols = self._language.properties(sort)
        fixed: list[Symbol | None] = [None, *(x for x in symbols if x.is_static)]
        for group, static in ((fixed, True), ([x for x in symbols if not x.is_static], False)):
            for start in range(0, len(group), LANES):
                chosen = group[start : start + LANES]
                names = [TRUE if x is None else str(x) for x in chosen]
                yield _Sheet(cache(partial(self._read, sort, chosen, static)), names, static)

    def _read(self, sort: Sort, symbols: Sequence[Symbol | None], static: bool) -> Block:
        nodes, probe = self._graph.nodes[sort], self._graph.probe
        out, cells = self._wiring.block(len(nodes), static), []
        for lane, symbol in enumerate(symbols):
            words: dict[tuple[str, ...], int] = probe.words[symbol] if symbol else {(): probe.one}
            places = [sort.index(kind) for kind in symbol.kinds] if symbol else []
            scale = self._scales.get(symbol.name, 1.0) if symbol else 1
            for objects, node in nodes.items():
                if word := words.get(tuple(objects[place] for place in places)):
                    cells.append((out.cell(lane, node), word, 1 / scale))
        return self._wiring.copy(ops.READ, out, cells, _LARGEST_PROPERTY)

    def _quantified_sheets(self, sort: Sort) -> Iterator[_Sheet]:
        for relation, edges in self._graph.edges.items():
            for sheet in self._properties[relation.end] if relation.start == sort and not relation.path else ():
                yield from self._quantify(sort, relation.name, sheet, edges, relation.is_static and sheet.static)
        # Over a whole instance, shares and large counts would only tell its size.
        for other in (x for x in self._graph.nodes if x and sort == WORLD):
            for sheet in (x for x in self._properties[other] if not x.static):
                edges = self._graph.from_world(other)
                *sheets, _share = self._quantify(sort, sort_name(other), sheet, edges, False, _FEW)
                yield from sheets

    def _quantify(
        self, sort: Sort, over: str, sheet: _Sheet, edges: Edges, static: bool, most: int = _MANY
    ) -> list[_Sheet]:
        nodes = len(self._graph.nodes[sort])

        @cache
        def first_row() -> int:
            source, out = sheet.block(), self._wiring.block(len(_QUANTIFIERS) * nodes, static)._replace(nodes=nodes)
            return self._wiring.apply(ops.QUANTIFY, out, source.row, most, edges).row

        def block(number: int) -> Block:
            return Block(first_row() + number * nodes, nodes, static)

        return [
            _Sheet(partial(block, number), [f"{quantifier} {over}: {x}" for x in sheet.names], static)
            for number, quantifier in enumerate(_QUANTIFIERS)
        ]

    def _distance_sheets(self, sort: Sort) -> Iterator[_Sheet]:
        if sort == WORLD and self._timed:
            yield _Sheet(cache(self._time), [f"time left beyond {steps}" for steps in _SPANS], False)
        for relation, edges in self._paths(sort):
            for sheet in self._properties[sort]:
                static, names = relation.is_static and sheet.static, [f"{x} {relation.name}" for x in sheet.names]
                distance = partial(self._derive, ops.DISTANCE, sheet.block, static, edges)
                yield from self._compare(sort, distance, names, with_time=static)

    def _detour_sheets(self, sort: Sort) -> Iterator[_Sheet]:
        """The way to a goal on the task's own map that keeps to nodes of one kind, such as those with supplies."""
        sheets, symbols = self._properties[sort], {str(x): x for x in self._language.properties(sort)}
        goals = [(sheet, lane, symbols[x]) for sheet in sheets for lane, x in enumerate(sheet.names) if x in symbols]
        maps = [(relation, edges) for relation, edges in self._paths(sort) if relation.is_given]
        for (relation, edges), (ends, lane, goal), through in itertools.product(maps, goals, sheets):
            if goal.role == "goal" and not through.static:
                # The goal's own fluent says how far one has come, and not what the way is like.
                names = [f"{goal} {relation.name} through {x}" * (symbols[x].name != goal.name) for x in through.names]
                yield from self._compare(sort, partial(self._detour, ends, lane, through, edges), names, True)

    def _paths(self, sort: Sort) -> list[tuple[Relation, Edges]]:
        return [(x, edges) for x, edges in self._graph.edges.items() if x.path and x.start == sort]

    def _compare(
        self, sort: Sort, distance: Callable[[], Block], names: Sequence[str], with_time: bool
    ) -> Iterator[_Sheet]:
        """Distances are only ever compared, with each other or with the time left, so that they suit any size."""
        distance = cache(distance)
        yield _Sheet(cache(partial(self._regret, sort, distance)), [x and f"nearest {x}" for x in names], False)
        if self._timed and with_time:
            slack = cache(partial(self._derive, ops.SLACK, distance, False))
            yield _Sheet(slack, [x and f"in time for {x}" for x in names], False)

    def _detour(self, ends: _Sheet, lane: int, through: _Sheet, edges: Edges) -> Block:
        source, other = ends.block(), through.block()
        return self._wiring.apply(ops.DETOUR, self._wiring.block(source.nodes), source.row, other.row, edges, lane)

    def _time(self) -> Block:
        """The share of the time left that remains after some steps."""
        spans = self._wiring.block(1, static=True)
        cells = [(spans.cell(lane), self._graph.probe.one, -steps) for lane, steps in enumerate(_SPANS)]
        return self._derive(ops.SLACK, lambda: self._wiring.copy(ops.READ, spans, cells), False)

    def _derive(self, kind: int, source: Callable[[], Block], static: bool, edges: Edges | None = None) -> Block:
        block = source()
        return self._wiring.apply(kind, self._wiring.block(block.nodes, static), block.row, edges=edges)

    def _regret(self, sort: Sort, distance: Callable[[], Block]) -> Block:
        return regret(self._wiring, self._graph, sort, distance())


def regret(wiring: Wiring, graph: Graph, sort: Sort, values: Block) -> Block:
    """Values, compared with the best among the nodes that an action on offer would change."""
    best = wiring.apply(ops.PEAK, wiring.block(1), values.row, edges=graph.from_world(sort, True), number=-ops.FAR)
    return wiring.apply(ops.REGRET, wiring.block(values.nodes), values.row, best.row)
