"""Learning curves: the mean over runs, in a band of one standard deviation or standard error."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from relrl import arguments
from relrl.errors import InputError
from relrl.images import drawing
from relrl.outputs import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

Curves: TypeAlias = Mapping[str, np.ndarray]
"""By label, an array with a row for each run and a column for each episode."""

_COLUMNS = 2
_MOST_POINTS = 300
_WINDOWS = 30
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31")


def plot_curves(
    panels: Mapping[str, Curves],
    path: PathLike | None = None,
    y_label: str = "Return",
    window: int | None = 1,
    sem: bool = False,
) -> Figure:
    """A panel for each title, in which labels keep their colours.

    Each run is averaged over `window` episodes, or with None over a thirtieth of its length.
    """
    if not panels or not all(isinstance(curves, Mapping) for curves in panels.values()):
        raise InputError("plot_curves needs panels of curves: {title: {label: returns}}.")
    window = None if window is None else arguments.whole("window", window, 1)
    columns = min(_COLUMNS, len(panels))
    rows = -(-len(panels) // columns)
    labels = list(dict.fromkeys(label for curves in panels.values() for label in curves))
    with drawing(path, 5.5 * columns, 3.6 * rows + 0.6) as figure:
        lines = {}
        for place, (title, curves) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, place, title=title, xlabel="Episode", ylabel=y_label)
            axes.grid(alpha=0.25)
            for label, runs in curves.items():
                if (table := np.atleast_2d(runs)).size:
                    span = window or table.shape[1] // _WINDOWS
                    lines[label] = _band(axes, table, span, labels.index(label), sem)
        if any(lines):
            figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=2 * columns, frameon=False)
    return figure


def _band(axes: Axes, runs: np.ndarray, window: int, number: int, sem: bool) -> Line2D:
    window = max(1, min(window, runs.shape[1]))
    shown = np.unique(np.linspace(window, runs.shape[1], _MOST_POINTS).astype(int))
    totals = np.cumsum(np.pad(runs, ((0, 0), (1, 0))), axis=1)
    smooth = (totals[:, shown] - totals[:, shown - window]) / window
    episodes = shown - (window - 1) / 2  # The middle of each window.
    mean, deviation = smooth.mean(axis=0), smooth.std(axis=0, ddof=len(runs) > 1)
    deviation /= np.sqrt(len(runs)) if sem else 1
    colour, style = _COLOURS[number % len(_COLOURS)], ("-", "--", ":")[number // len(_COLOURS) % 3]
    axes.fill_between(episodes, mean - deviation, mean + deviation, color=colour, alpha=0.16, linewidth=0)
    return axes.plot(episodes, mean, style, color=colour, linewidth=1.5)[0]
