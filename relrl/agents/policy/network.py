"""A policy's network over one task: from concepts, through messages between nodes, to the actions' scores.

Each node turns its concepts into a hidden row, and then hears its neighbours twice. Before the second round it also
learns where the best gains lie along each path, at costs of the network's own choosing.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from relrl.agents.policy import scores
from relrl.agents.policy.signals import Signals
from relrl.agents.policy.softmax import new_choice
from relrl.agents.policy.weights import Directory
from relrl.agents.repertoire import Repertoire
from relrl.concepts import operations as ops
from relrl.concepts.catalogue import Catalogue, regret
from relrl.concepts.graph import Graph
from relrl.concepts.language import WORLD, Sort, sort_name
from relrl.concepts.selection import Lexicon
from relrl.concepts.wiring import Block, Wiring, new_circuit
from relrl.simulation.lanes import LANES, new_table
from relrl.simulation.task import Task

CRITICS = 48
"""The critic has an output for each of this many tasks. Further tasks share them."""

Layer = Mapping[Sort, Block]


def concept_matrix(sort: Sort, number: int) -> str:
    return f"concepts {sort_name(sort)} {number}"


class Network:
    """Threads share it, and each plays with an actor of its own."""

    def __init__(self, task: Task, lexicon: Lexicon) -> None:
        self.lexicon, self.repertoire, self.directory = lexicon, Repertoire(task), Directory()
        self.graph = Graph(task, lexicon.language, self.repertoire.parts, lexicon.relations)
        self._wiring = wiring = Wiring()
        catalogue = Catalogue(lexicon.language, self.graph, wiring, lexicon.scales, lexicon.timed)
        self._inputs = {sort: list(catalogue.inputs(sort, names)) for sort, names in lexicon.concepts.items()}
        self._one = wiring.copy(ops.READ, one := wiring.block(1, True), [(one.cell(0), self.graph.probe.one, 1.0)])
        first_row, layers_start = wiring.rows, len(wiring.changing)
        embedded = self._embed()
        self.concept_rows = slice(0, self.directory.rows)
        nodes = self._hear(self._hear(embedded, "first", False), "second", True)
        critic_start = len(wiring.changing)
        critic = self._criticise(nodes)
        self.signals = Signals(task, lexicon, self.graph, self.repertoire.parts, self.directory)
        self._tables, self._rows = wiring.tables(), wiring.rows + len(self.repertoire.parts)
        self._places = scores.Places(
            concepts=len(wiring.static),
            layers=len(wiring.static) + layers_start,
            critic=len(wiring.static) + critic_start,
            first_row=first_row,
            node_rows=nodes[WORLD].row,
            critic_row=critic.row,
            part_rows=wiring.rows,
            touched=self.graph.probe.touched,
            stalls=self.graph.probe.stalls,
        )
        self.verdicts = [self.directory.vector(f"critic {number}", 0.01) for number in range(CRITICS)]

    def new_actor(self) -> scores.Actor:
        probe, parts = self.graph.probe, len(self.repertoire.parts)
        machine = probe.engine.new_world().machine
        circuit = new_circuit(self._tables, self._rows, machine.values, probe.time_left)
        ops.run(circuit, 0, self._places.concepts, new_table(0))
        links = np.zeros(int((1 + self.signals.table["count"]).sum()), scores.LINK)
        choice = new_choice(self.repertoire.new_menu(), parts, self.repertoire.engine.program.action_count)
        return scores.Actor(
            circuit,
            machine,
            choice,
            self.signals.parts,
            self.signals.table,
            links,
            np.zeros(1, np.int64),
            self._places,
            probe.new_deduction(),
        )

    def _layer(self) -> Layer:
        """Its rows are in the order of the graph's nodes."""
        return {sort: self._wiring.block(len(nodes)) for sort, nodes in self.graph.nodes.items()}

    def _mix(self, out: Block, source: Block, name: str, spread: float = 0.1, identity: bool = False) -> Block:
        return self._wiring.apply(ops.MIX, out, source.row, self.directory.matrix(name, spread, identity))

    def _rectified(self, layer: Layer) -> Layer:
        self._wiring.apply(ops.RECTIFY, Block(layer[WORLD].row, self.graph.size), layer[WORLD].row)
        return layer

    def _embed(self) -> Layer:
        layer = self._layer()
        for sort, blocks in self._inputs.items():
            for number, block in enumerate(blocks):
                self._mix(layer[sort], block, concept_matrix(sort, number), (LANES * len(blocks)) ** -0.5)
        return self._rectified(layer)

    def _hear(self, before: Layer, round_: str, paths: bool) -> Layer:
        wiring, layer = self._wiring, self._layer()
        for sort, out in layer.items():
            name = f"{round_} {sort_name(sort)}"
            news = self._mix(wiring.block(1), self._one, f"{name} bias")
            self._mix(news, before[WORLD], f"{name} world", 0.02)
            wiring.apply(ops.POOL, out, news.row, edges=self.graph.to_world(sort), number=1)
            self._mix(out, before[sort], f"{name} self", identity=True)
            for source, message in [*self._messages(sort, before), *(self._paths(sort, before[sort]) if paths else ())]:
                self._mix(out, message, f"{name} {source}")
        return self._rectified(layer)

    def _messages(self, sort: Sort, before: Layer) -> Iterator[tuple[str, Block]]:
        """Sums, where an instance's size does not change how many neighbours there are, and otherwise peaks."""
        graph, wiring, nodes = self.graph, self._wiring, before[sort].nodes
        for relation, edges in graph.edges.items():
            if relation.start == sort and not relation.path:
                source, degree = before[relation.end].row, self.lexicon.degrees[relation.key]
                kind, number = (ops.POOL, degree) if relation.joins[0][0] else (ops.PEAK, 0.0)
                yield relation.key, wiring.apply(kind, wiring.block(nodes), source, edges=edges, number=number)
        for other in (x for x in before if x and sort == WORLD):
            edges = graph.from_world(other)
            yield sort_name(other), wiring.apply(ops.PEAK, wiring.block(1), before[other].row, edges=edges)

    def _paths(self, sort: Sort, hidden: Block) -> Iterator[tuple[str, Block]]:
        wiring = self._wiring
        for relation, edges in self.graph.edges.items():
            if relation.start == sort and relation.path:
                gain = self._mix(wiring.block(hidden.nodes), hidden, f"gain {relation.key}", 0.5)
                cost = self._mix(wiring.block(hidden.nodes), hidden, f"cost {relation.key}", 0.05)
                values = wiring.apply(ops.PATHS, wiring.block(hidden.nodes), gain.row, cost.row, edges)
                yield relation.key, regret(wiring, self.graph, sort, values)

    def _criticise(self, nodes: Layer) -> Block:
        """The row from which training estimates a state's value. The policy does not read it."""
        wiring, out = self._wiring, self._wiring.block(1)
        pools: Sequence[tuple[str, int, bool]] = (("mean", ops.POOL, False), ("touched", ops.PEAK, True))
        self._mix(out, self._one, "critic bias")
        for sort, (word, kind, touched) in itertools.product(nodes, pools):
            edges = self.graph.from_world(sort, touched)
            pooled = wiring.apply(kind, wiring.block(1), nodes[sort].row, edges=edges, number=kind == ops.POOL)
            self._mix(out, pooled, f"critic {word} {sort_name(sort)}", 0.2)
        return wiring.apply(ops.RECTIFY, out, out.row)
