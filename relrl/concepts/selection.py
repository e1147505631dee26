"""Chooses, from all that a domain gives rise to, the relations and concepts that tell its nodes apart."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from relrl.concepts import operations as ops
from relrl.concepts.catalogue import TRUE, Catalogue
from relrl.concepts.graph import Graph
from relrl.concepts.language import WORLD, Language, Relation, Sort, Symbol
from relrl.concepts.symbols import language_of
from relrl.concepts.wiring import Wiring, new_circuit
from relrl.model.atoms import Action
from relrl.model.declarations import Kind
from relrl.reasoning.relations import is_numeric
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.lanes import new_table
from relrl.simulation.task import Task

_DENSITIES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0)
_MOST_CONCEPTS = 192
LONGEST_EPISODE = 1_000
"""Practice is cut off here, so concepts cannot speak of the time left in a longer horizon."""
_CHANGING_DEGREE = 2.0


@dataclass(frozen=True)
class Lexicon:
    """What a policy sees of a domain. It is the same for every instance."""

    language: Language
    degrees: Mapping[str, float]
    """The relations in use, by key, each with the most neighbours that it gave a node."""
    scales: Mapping[str, float]
    timed: bool
    concepts: Mapping[Sort, Sequence[str]]

    @property
    def relations(self) -> list[Relation]:
        return [relation for relation in self.language.relations if relation.key in self.degrees]

    def snapshot(self) -> dict[str, Any]:
        language = self.language
        return {
            "symbols": [[x.role, x.name, list(x.kinds), x.value] for x in language.symbols],
            "actions": {name: list(kinds) for name, kinds in language.actions.items()},
            "sorts": [{"kinds": list(sort), "concepts": list(self.concepts[sort])} for sort in language.sorts],
            "relations": dict(self.degrees),
            "scales": dict(self.scales),
            "timed": self.timed,
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Lexicon:
        concepts = {tuple(map(str, x["kinds"])): list(map(str, x["concepts"])) for x in saved["sorts"]}
        symbols = [Symbol(str(x), str(name), tuple(kinds), str(value)) for x, name, kinds, value in saved["symbols"]]
        language = Language(symbols, {name: tuple(kinds) for name, kinds in saved["actions"].items()}, list(concepts))
        degrees, scales = ({name: float(x) for name, x in saved[key].items()} for key in ("relations", "scales"))
        if language.sorts[0] != WORLD or not all(x > 0 for x in (*degrees.values(), *scales.values())):
            raise ValueError("its concepts make no sense")
        return cls(language, degrees, scales, bool(saved["timed"]), concepts)


def lexicon_of(tasks: Sequence[Task]) -> Lexicon:
    language = language_of(tasks)
    graphs = [Graph(task, language, list[Action](), language.relations) for task in tasks]
    degrees = _distinct_relations(language, graphs)
    for graph in graphs:
        graph.edges = {relation: edges for relation, edges in graph.edges.items() if relation.key in degrees}
    scales, timed = _scales(tasks), all(0 < (task.horizon or 0) <= LONGEST_EPISODE for task in tasks)
    samples = [_samples(language, graph, scales, timed) for graph in graphs]
    return Lexicon(language, degrees, scales, timed, {x: _telling(language, x, samples) for x in language.sorts})


def _distinct_relations(language: Language, graphs: Sequence[Graph]) -> dict[str, float]:
    degrees: dict[str, float] = {}
    seen = set()
    for relation in language.relations:
        edges = [graph.edges[relation] for graph in graphs]
        content = relation.start, relation.end, relation.path, *(np.array(x).tobytes() for x in edges)
        if (most := max(np.bincount(x.starts, minlength=1).max() for x in edges)) and content not in seen:
            degrees[relation.key] = float(most) if relation.is_static else _CHANGING_DEGREE
            seen.add(content)
    return degrees


def _scales(tasks: Sequence[Task]) -> dict[str, float]:
    """The largest size of each numeric fluent, in the problems and in some random play."""
    sizes: dict[str, float] = {}
    for task in tasks:
        numeric = [fluent for fluent in task.vocabulary.fluents.values() if is_numeric(fluent)]
        places = task.ground.layout.state.words
        states = surveyed_states(task).view(np.float64) if places else np.zeros((1, 1))
        for fluent in numeric:
            seen = task.model.given_values(fluent)
            if fluent.kind is Kind.STATE:
                seen += states[:, [word for atom, word in places.items() if atom.name == fluent.name]].ravel().tolist()
            elif fluent.kind is Kind.DERIVED:
                seen += task.derivation.values_met(fluent.name, surveyed_states(task))
            largest = np.abs(np.nan_to_num(np.array(seen, float), posinf=0, neginf=0)).max()
            sizes[fluent.name] = max(sizes.get(fluent.name, 0.0), float(largest))
    return {name: size or 1.0 for name, size in sizes.items()}


def _samples(
    language: Language, graph: Graph, scales: Mapping[str, float], timed: bool
) -> dict[tuple[Sort, str], np.ndarray]:
    """Each concept's values on made-up states. Play would miss what only a good policy ever reaches."""
    wiring, probe, random = Wiring(), graph.probe, np.random.default_rng(0)
    catalogue = Catalogue(language, graph, wiring, scales, timed)
    places = {(x, name): (y.block(), y.lane) for x in language.sorts for name, y in catalogue.concepts(x).items()}
    values = probe.engine.program.frame.view(np.float64).copy()
    circuit = new_circuit(wiring.tables(), wiring.rows, values, probe.time_left)
    changing, tables = [*probe.measures, *range(probe.touched, probe.touched + graph.size)], []
    for density in _DENSITIES:
        values[changing], values[probe.time_left] = random.random(len(changing)) < density, 1 + 40 * density
        values[[probe.touched + first for first in graph.first.values() if first < graph.size]] = 1
        ops.run(circuit, 0, len(circuit.operations), new_table(0))
        tables.append(circuit.rows.copy())
    stack = np.array(tables)
    return {key: stack[:, x.row : x.row + x.nodes, lane] for key, (x, lane) in places.items()}


def _telling(language: Language, sort: Sort, samples: Sequence[Mapping[tuple[Sort, str], np.ndarray]]) -> list[str]:
    """Drops what repeats another concept, and what only tells the tasks apart, but for the numbers that they set."""
    own, kept = set(map(str, language.properties(sort))), {b"": TRUE}
    for name in (name for other, name in samples[0] if other == sort):
        values = [each[sort, name].ravel().round(2) + 0.0 for each in samples]
        joined = np.concatenate(values)
        if any(x.size and np.ptp(x) for x in ([joined] if name in own else values)):
            kept.setdefault(hashlib.sha256(joined.tobytes()).digest(), name)
    return list(kept.values())[:_MOST_CONCEPTS]
