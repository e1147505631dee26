"""The iFDD+ feature lattice: the arrays that the kernel works on, and the networkx graph that users read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relrl import limits
from relrl.features import covers, ifdd
from relrl.features import packed as layout
from relrl.features.patterns import Pattern

if TYPE_CHECKING:
    import networkx

DEFAULT_CONJUNCTIONS = 200_000
_FIRST_CANDIDATES = 4 * ifdd.MOST_PAIRS
_MOST_CANDIDATES = 1 << 22
_COVER_BYTES = 1 << 23
_LITERAL_BYTES, _CONJUNCTION_BYTES = 80, 130
"""What a feature takes beside its mask, with its trace and its marks."""


class Feature(NamedTuple):
    """A conjunction of literals, which rates one action."""

    action: str
    literals: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.action}: {' ∧ '.join(self.literals)}"


class Lattice:
    """`groups` gives each action's patterns. Conjunctions are added while there are fewer than `max_features`."""

    def __init__(self, groups: dict[str, Sequence[Pattern]], max_features: int | None) -> None:
        self.groups = groups
        sizes = [2 * len(patterns) for patterns in groups.values()]
        bases, widest = np.cumsum([0, *sizes]), max(sizes, default=0)
        self.words, literals = max(1, -(-widest // 64)), int(bases[-1])
        budget = self._budget(literals, widest, max_features)
        # Zeroed pages cost nothing until they are written, so the whole budget can be laid out at once.
        self.packed = layout.Packed(
            np.zeros(literals + budget, layout.FEATURE),
            np.zeros((widest + budget, self.words), np.int64),
            np.array([(base, layout.NONE) for base in bases[:-1]], layout.GROUP),
            np.zeros(literals, layout.LITERAL),
            np.zeros(4 * budget, layout.WATCHER),
            np.zeros(_FIRST_CANDIDATES, layout.CANDIDATE),
            np.array([literals, 0, _FIRST_CANDIDATES // 2, 0, 0, 0]),
        )
        self._add_literals(np.repeat(np.arange(len(groups)), sizes), np.arange(widest))

    def _budget(self, literals: int, widest: int, max_features: int | None) -> int:
        """How many conjunctions are wanted, and fit."""
        needed = literals * _LITERAL_BYTES + widest * 8 * self.words
        subject = f"With {len(self.groups):,} actions of up to {widest:,} literals each, the approximation"
        limits.FEATURE_MEGABYTES.check(needed / 1e6, subject)
        fitting = (limits.FEATURE_MEGABYTES.value * 10**6 - needed) // (_CONJUNCTION_BYTES + 8 * self.words)
        return min(fitting, DEFAULT_CONJUNCTIONS if max_features is None else max(0, max_features - literals))

    def _add_literals(self, groups: np.ndarray, rows: np.ndarray) -> None:
        features = self.packed.features[: len(groups)]
        features["group"], features["size"] = groups, 1
        features["mask"] = np.arange(len(groups)) - self.packed.groups["base"][groups]
        features["key"] = np.random.PCG64(0).random_raw(len(groups)).view(np.int64)
        features["first_parent"] = features["second_parent"] = layout.NONE
        self.packed.masks[rows, rows >> 6] = np.int64(1) << (rows & 63)

    def __len__(self) -> int:
        return int(self.packed.counts[layout.FEATURES])

    @property
    def records(self) -> np.ndarray:
        return self.packed.features[: len(self)]

    @property
    def is_full(self) -> bool:
        return len(self) == len(self.packed.features)

    def new_covers(self) -> covers.Covers:
        longest = 64 * self.words
        slots = 1 << max(0, (_COVER_BYTES // (4 * longest)).bit_length() - 1)
        return covers.Covers(
            np.zeros(slots, covers.COVER),
            np.zeros((slots, longest), np.int32),
            np.zeros((1, self.words), np.int64),
            np.zeros(longest, covers.CURSOR),
        )

    def make_room(self, coming: int = 0) -> None:
        """Grows the candidate table once it is half full. At its largest, new candidates are ignored."""
        wanted = min(self.packed.counts[layout.CANDIDATES] + coming, _MOST_CANDIDATES)
        while wanted > self.packed.counts[layout.CROWDED]:
            old, counts = self.packed.candidates, self.packed.counts
            # The grown table takes over only once it is whole, so that Ctrl-C cannot lose candidates.
            grown = self.packed._replace(candidates=np.zeros(4 * len(old), layout.CANDIDATE), counts=counts.copy())
            grown.counts[layout.CROWDED] = (2 if 4 * len(old) < _MOST_CANDIDATES else 4) * len(old)
            ifdd.rehash(old, grown)
            self.packed = grown

    def graph(self, numbers: Iterable[int] | None = None) -> networkx.DiGraph:
        """All features, or those numbered and their ancestors. Edges lead from parents to their conjunctions."""
        import networkx

        records, groups = self.records, list(self.groups.items())
        graph, nodes, texts = networkx.DiGraph(), dict[int, Feature](), dict[int, list[str]]()
        for number in range(len(self)) if numbers is None else self._with_ancestors(numbers):
            weight, _, mask, size, group, *parents, _ = records[number].item()
            action, patterns = groups[group]
            if id(patterns) not in texts:
                texts[id(patterns)] = [pattern.text(holds) for pattern in patterns for holds in (True, False)]
            bits = np.flatnonzero(np.unpackbits(self.packed.masks[mask].view(np.uint8), bitorder="little")).tolist()
            nodes[number] = Feature(action, tuple(texts[id(patterns)][n] for n in sorted(bits, key=lambda n: n & 1)))
            graph.add_node(nodes[number], weight=weight, number=number)
            graph.add_edges_from((nodes[parent], nodes[number]) for parent in parents if size > 1)
        return graph

    def _with_ancestors(self, numbers: Iterable[int]) -> list[int]:
        found, fresh = set[int](), set(numbers)
        while fresh:
            found |= fresh
            parents = self.records[list(fresh)][["first_parent", "second_parent"]].tolist()
            fresh = {number for pair in parents for number in pair} - found - {layout.NONE}
        return sorted(found)
