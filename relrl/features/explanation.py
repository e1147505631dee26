"""The heaviest features of each action, as text."""

from __future__ import annotations

import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from relrl.features.approximation import Approximation
from relrl.features.lattice import Feature

if TYPE_CHECKING:
    import networkx

_WIDTH = 118
_GLUE = "\N{NO-BREAK SPACE}"


class Explanation(str):
    """Text. `graph` is the part of the lattice that leads to the listed features, which are marked `listed`."""

    graph: networkx.DiGraph

    def __new__(cls, text: str, graph: networkx.DiGraph | None = None) -> Explanation:
        explanation = super().__new__(cls, text)
        explanation.graph = graph
        return explanation

    def __repr__(self) -> str:
        return str(self)

    @property
    def features(self) -> dict[str, list[tuple[Feature, float]]]:
        """By action, the listed features with their weights, heaviest first."""
        return _listed(self.graph)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Writes the graph as an image, in the format of the path's suffix."""
        from relrl.features.drawing import draw

        draw(self.graph, self.features, path)


def explain(approximation: Approximation, top: int, baseline: float) -> Explanation:
    lattice = approximation.lattice
    groups, heaviness = lattice.records["group"], np.abs(lattice.records["weight"])
    order = np.lexsort((-heaviness, groups))
    rank = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    heaviest = set(order[(rank < top) & (heaviness[order] > 0)].tolist())
    graph = lattice.graph(heaviest)
    for _, attributes in graph.nodes(data=True):
        attributes["listed"] = attributes["number"] in heaviest
    contexts = ", ".join(map(str, approximation.contexts)) or "none"
    budget = ", which is all that the budget allows" if lattice.is_full else ""
    offset = f" The weights add to a baseline of {baseline:.4g}." if baseline else ""
    lines = [f"{len(lattice):,} features{budget}. Contexts: {contexts}.{offset}"]
    for action, features in _listed(graph).items():
        lines += ["", action, *(_line(*pair) for pair in features)]
    return Explanation("\n".join(lines), graph)


def _listed(graph: networkx.DiGraph) -> dict[str, list[tuple[Feature, float]]]:
    found = defaultdict(list)
    for feature, attributes in graph.nodes(data=True):
        if attributes["listed"]:
            found[feature.action].append((feature, attributes["weight"]))
    return {action: sorted(found[action], key=lambda pair: -abs(pair[1])) for action in sorted(found)}


def _without_implied(literals: Iterable[str]) -> list[str]:
    """Of `fuel ≥ 1` and `fuel ≥ 2`, only the second needs saying."""
    tightest: dict[str, tuple[float, str]] = {}
    for literal in literals:
        bound = re.fullmatch(r"(.* ([≥<])) (-?\d+(\.\d+)?(e[-+]\d+)?)", literal)
        subject, strength = (bound[1], float(bound[3]) * (1 if bound[2] == "≥" else -1)) if bound else (literal, 0.0)
        tightest[subject] = max(tightest.get(subject, (strength, literal)), (strength, literal))
    return [literal for _, literal in tightest.values()]


def _line(feature: Feature, weight: float) -> str:
    """Wrapped between literals, never inside one."""
    text = f" ∧{_GLUE}".join(literal.replace(" ", _GLUE) for literal in _without_implied(feature.literals))
    lines = textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=f"{weight:+10.4g}  ",
        subsequent_indent=" " * 12,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace(_GLUE, " ")
