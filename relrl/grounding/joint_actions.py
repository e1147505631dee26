"""The legal joint actions of a task, as a decision diagram over its action fluents."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from relrl.grounding.action_fluents import ActionFluent
from relrl.grounding.terms import Term


class Edge(NamedTuple):
    """`value` is None where the fluent keeps its default, and NaN where it is drawn from a range."""

    child: int
    guard: Term
    fluent: ActionFluent | None = None
    value: float | None = None

    @property
    def is_idle(self) -> bool:
        """Whether it sets nothing and asks nothing."""
        return self.value is None and self.guard.op == "constant"


@dataclass
class JointActions:
    """The paths from node 1 to node 0 whose guards hold, and that meet the `unenforced` constraints too."""

    nodes: list[list[Edge]]
    unenforced: list[Term]
    drawn: list[ActionFluent]
    """The fluents that are drawn from a range whatever the others do, and so are no part of the diagram."""
    scattered: bool = False
    """Whether there are too many for a diagram, so that the booleans are drawn too and no constraint is enforced."""

    def path_counts(self, is_open: Sequence[Sequence[bool]] | None = None) -> list[int]:
        counts = [1] + [0] * (len(self.nodes) - 1)
        for node in range(len(self.nodes) - 1, 0, -1):
            counts[node] = sum(
                counts[x.child] for n, x in enumerate(self.nodes[node]) if not is_open or is_open[node][n]
            )
        return counts

    def most_settings(self) -> int:
        """The most fluents that one joint action can set."""
        most = [0] * len(self.nodes)
        for node in range(len(self.nodes) - 1, 0, -1):
            most[node] = max((most[edge.child] + (edge.value is not None) for edge in self.nodes[node]), default=0)
        return most[1] + len(self.drawn)

    def settings(self, is_open: Sequence[Sequence[bool]]) -> list[tuple[ActionFluent, float]]:
        """The values that some open path gives its fluents, those drawn from a range aside."""
        counts, reached = self.path_counts(is_open), {1}
        found: dict[tuple[ActionFluent, float], None] = {}
        for node, edges in enumerate(self.nodes):
            for edge in itertools.compress(edges, is_open[node] if node in reached else ()):
                if counts[edge.child]:
                    reached.add(edge.child)
                    if edge.fluent and edge.value is not None and not math.isnan(edge.value):
                        found[edge.fluent, edge.value] = None
        return list(found)

    @cached_property
    def is_finite(self) -> bool:
        return not (self.drawn or self.scattered) and not any(
            edge.value and math.isnan(edge.value) for edges in self.nodes for edge in edges
        )

    def paths(self) -> Iterator[tuple[Edge, ...]]:
        """Every path, whatever its guards, as the edges that have a guard or a value."""
        counts = self.path_counts()
        stack: list[tuple[int, tuple[Edge, ...]]] = [(1, ())]
        while stack:
            node, path = stack.pop()
            if not node:
                yield path
            for edge in self.nodes[node]:
                if counts[edge.child]:
                    stack.append((edge.child, path if edge.is_idle else (*path, edge)))
