"""A part of the lattice as an image: literals on the left, and each conjunction to the right of its parents."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import networkx

from relrl.errors import PreconditionError
from relrl.features.lattice import Feature
from relrl.images import drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Listed = Sequence[tuple[Feature, float]]

_MOST_ACTIONS = 6
_MOST_ROWS = 60
_ROW_INCHES = 0.19


def draw(graph: networkx.DiGraph, listed: Mapping[str, Listed], path: str | os.PathLike[str]) -> None:
    """A panel for each of the actions with the heaviest features. The listed features are numbered."""
    if not listed:
        raise PreconditionError("the agent has nothing to draw: all its weights are 0.")
    actions = sorted(sorted(listed, key=lambda action: -abs(listed[action][0][1]))[:_MOST_ACTIONS])
    parts = [graph.subgraph(node for node in graph if node.action == action) for action in actions]
    heights = [3 + min(_MOST_ROWS, sum(not degree for _, degree in part.in_degree)) for part in parts]
    with drawing(path, 10, _ROW_INCHES * sum(heights) + 0.6) as figure:
        panels = figure.subplots(len(parts), squeeze=False, height_ratios=heights)[:, 0]
        for axes, action, part in zip(panels, actions, parts, strict=True):
            axes.set_title(action, fontweight="bold", fontsize=10, loc="left")
            _panel(axes, part, listed[action])
        figure.supxlabel("Each dot joins two parents. Blue weights are positive, red ones negative.", fontsize=9)


def _panel(axes: Axes, graph: networkx.DiGraph, listed: Listed) -> None:
    literals, places = _places(graph)
    for parent, child in graph.edges:
        axes.plot(*zip(places[parent], places[child], strict=True), color="0.75", linewidth=0.6, zorder=1)
    weights, heaviest = [graph.nodes[node]["weight"] for node in places], abs(listed[0][1])
    sizes = [90 if graph.nodes[node]["listed"] else 25 for node in places]
    across, down = zip(*places.values(), strict=True)
    axes.scatter(across, down, sizes, weights, cmap="RdBu", vmin=-heaviest, vmax=heaviest, edgecolors="0.3", zorder=2)
    for rank, (feature, weight) in enumerate(listed, 1):
        label = f"{rank}: {weight:+.3g}"
        axes.annotate(label, places[feature], (7, 0), textcoords="offset points", va="center", fontsize=8)
    fontsize = 8 * min(1, _MOST_ROWS / len(literals))
    axes.set_yticks(range(len(literals)), [node.literals[0] for node in literals], fontsize=fontsize)
    axes.set(xticks=[], xlim=(-0.2, max(across) + 1), ylim=(len(literals), -1), frame_on=False)


def _places(graph: networkx.DiGraph) -> tuple[list[Feature], dict[Feature, tuple[float, float]]]:
    """The literals come in the order of a walk down from the conjunctions, which keeps parents near each other."""
    tops = [node for node, degree in graph.out_degree if not degree]
    walk = (node for top in tops for node in networkx.dfs_postorder_nodes(graph.reverse(copy=False), top))
    literals = list(dict.fromkeys(node for node in walk if not graph.in_degree(node)))
    places = {node: (0.0, float(row)) for row, node in enumerate(literals)}
    for column, generation in enumerate(networkx.topological_generations(graph)):
        wanted = {x: sum(places[parent][1] for parent in graph.predecessors(x)) / 2 for x in generation if column}
        gap, row = min(1.0, len(literals) / len(generation)), -1.0
        for rank, node in enumerate(sorted(wanted, key=wanted.__getitem__)):
            row = min(max(wanted[node], row + gap), len(literals) - gap * (len(wanted) - rank))
            places[node] = (column, row)
    return literals, places
