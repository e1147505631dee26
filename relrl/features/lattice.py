"""The iFDD+ feature lattice: the arrays that the kernel works on, and the networkx graph that users read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relrl.features import ifdd
from relrl.features.patterns import Pattern

if TYPE_CHECKING:
    import networkx

_FIRST_CANDIDATES = 1 << 14
_MOST_CANDIDATES = 1 << 24
_COVER_BYTES = 1 << 23


class Feature(NamedTuple):
    """A conjunction of literals, which rates one action."""

    action: str
    literals: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.action}: {' ∧ '.join(self.literals)}"


class Lattice:
    """`groups` gives each action's patterns. `budget` is how many conjunctions may be added to their literals."""

    def __init__(self, groups: dict[str, Sequence[Pattern]], budget: int) -> None:
        self.groups = groups
        literals = [2 * len(patterns) for patterns in groups.values()]
        self.words = max(1, -(-max(literals, default=0) // 64))
        bases = np.cumsum([0, *literals])
        # Zeroed pages cost nothing until they are written, so the whole budget can be laid out at once.
        self.packed = ifdd.Packed(
            np.zeros(bases[-1] + budget, ifdd.FEATURE),
            np.zeros((bases[-1] + budget, self.words), np.int64),
            np.array([(base, ifdd.NONE) for base in bases[:-1]], ifdd.GROUP),
            np.zeros(_FIRST_CANDIDATES, ifdd.CANDIDATE),
            np.array([bases[-1], 0, _FIRST_CANDIDATES // 2]),
        )
        self._add_literals(np.repeat(np.arange(len(groups)), literals))
        self._graph: networkx.DiGraph | None = None
        self._nodes: list[Feature] = []

    def _add_literals(self, groups: np.ndarray) -> None:
        features, numbers = self.packed.features[: len(groups)], np.arange(len(groups))
        features["group"], features["size"] = groups, 1
        features["key"] = np.random.PCG64(0).random_raw(len(groups)).view(np.int64)
        features["first_parent"] = features["second_parent"] = features["child"] = ifdd.NONE
        literals = numbers - self.packed.groups["base"][groups]
        self.packed.masks[numbers, literals >> 6] = np.int64(1) << (literals & 63)

    def __len__(self) -> int:
        return int(self.packed.counts[ifdd.FEATURES])

    @property
    def weights(self) -> np.ndarray:
        return self.packed.features["weight"][: len(self)]

    def new_covers(self) -> ifdd.Covers:
        longest = 64 * self.words
        slots = 1 << max(0, (_COVER_BYTES // (4 * longest)).bit_length() - 1)
        true = np.zeros(len(self.packed.features) + 1, np.int32)
        return ifdd.Covers(np.zeros(slots, ifdd.COVER), np.zeros((slots, longest), np.int32), true)

    def make_room(self) -> None:
        """Grows the candidate table once it is half full. At its largest, new candidates are ignored."""
        old = self.packed.candidates
        if self.packed.counts[ifdd.CANDIDATES] > self.packed.counts[ifdd.CROWDED]:
            self.packed = self.packed._replace(candidates=np.zeros(4 * len(old), ifdd.CANDIDATE))
            self.packed.counts[ifdd.CROWDED] = (2 if 4 * len(old) < _MOST_CANDIDATES else 4) * len(old)
            ifdd.rehash(old, self.packed)

    def graph(self) -> networkx.DiGraph:
        """Edges lead from parents to their conjunctions. Each node is a `Feature` with a `weight`."""
        import networkx

        if self._graph is None:
            self._graph = networkx.DiGraph()
        groups = list(self.groups.items())
        for number in range(len(self._nodes), len(self)):
            record = self.packed.features[number]
            action, patterns = groups[record["group"]]
            literals = np.flatnonzero(np.unpackbits(self.packed.masks[number].view(np.uint8), bitorder="little"))
            self._nodes.append(node := Feature(action, tuple(patterns[n >> 1].text(not n & 1) for n in literals)))
            self._graph.add_node(node)
            parents = [record["first_parent"], record["second_parent"]] if record["size"] > 1 else []
            self._graph.add_edges_from((self._nodes[parent], node) for parent in parents)
        networkx.set_node_attributes(self._graph, dict(zip(self._nodes, self.weights.tolist(), strict=True)), "weight")
        return self._graph
