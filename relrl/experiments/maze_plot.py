"""A maze, with what a policy makes of each cell and how often it was there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from relrl.bundled import cell_coordinates
from relrl.errors import InputError
from relrl.experiments.runs import evaluate
from relrl.images import drawing
from relrl.model.atoms import GroundAtom
from relrl.outputs import PathLike
from relrl.simulation.policy import Policy
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_task

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_EPISODES = 20


def plot_maze(policy: Policy, task: Task, path: PathLike | None = None) -> Figure:
    """Values and visits in a maze from `relrl.bundled`.

    A model-based agent shows the values that it holds and its visits in training. For any other agent, or a solution,
    the visits are those of 20 episodes of play.
    """
    require_task(task)
    if not {"at", "wall"} <= task.model.fluents.keys() or "cell" not in task.model.types:
        raise InputError(f"'{task.name}' is not one of relrl.bundled's mazes.")
    if not isinstance(policy, Policy):
        raise InputError(f"plot_maze needs an agent or a solution, not {policy!r}.")
    (start,) = task.initial_state
    places = {name: cell_coordinates(name) for name in task.model.types["cell"]}
    cells = {}
    for name, place in places.items():
        with suppress(InputError):  # The cell is walled off.
            cells[task.initial_state.replace({start: False}).replace({GroundAtom("at", (name,)): True})] = place
    beliefs = getattr(policy, "beliefs", None)
    known = beliefs(task) if beliefs else _played(policy, task, cells)
    values, visits = np.full((2, *np.max(list(places.values()), axis=0) + 1), np.nan)
    for state in cells.keys() & known.keys():
        values[cells[state]], visits[cells[state]] = known[state][0], known[state][1] or np.nan
    marks = [("S", cells[task.initial_state]), *(("G", x) for state, x in cells.items() if task.is_goal(state))]
    walls = [(places[one], places[other]) for one, other in task.model.facts.get("wall", {})]
    with drawing(path, 11, 4.8) as figure:
        left, right = figure.subplots(1, 2)
        _panel(left, "Value", values, cmap="viridis")
        title = "Visits in training" if beliefs else f"Visits in {_EPISODES} episodes"
        _panel(right, title, visits, cmap="YlOrRd", norm="log", vmin=1, vmax=np.nanmax(visits, initial=10))
        for axes in (left, right):
            _outline(axes, walls, marks)
    return figure


def _played(policy: Policy, task: Task, cells: Mapping[State, object]) -> dict[State, tuple[float, int]]:
    visits, found = Counter[State](), {}
    best: dict[State, Any] = {}

    def act(state: State) -> Any:
        visits[state] += 1
        return best.get(state) or best.setdefault(state, policy.act(task, state))

    evaluate(act, task, _EPISODES, progress=False)
    for state in cells:
        with suppress(InputError):  # A solution covers only the states before the goal.
            found[state] = max(policy.q_values(task, state).values(), default=0.0), visits[state]
    return found


def _panel(axes: Axes, title: str, grid: np.ndarray, **colours: Any) -> None:
    axes.set(title=title, xticks=[], yticks=[])
    axes.figure.colorbar(axes.imshow(grid, **colours), ax=axes, format="%g")


def _outline(axes: Axes, walls: list[Any], marks: list[Any]) -> None:
    from matplotlib.collections import LineCollection

    # A wall is the line between its two cells' centres, turned by a right angle.
    ends = np.array(walls, float).reshape(-1, 2, 2)[:, :, ::-1]
    middle = ends.mean(axis=1, keepdims=True)
    axes.add_collection(LineCollection(list(middle + (ends - middle)[:, :, ::-1]), colors="black", linewidths=1.2))
    for letter, (row, column) in marks:
        box = {"boxstyle": "circle,pad=0.1", "color": "white"}
        axes.text(column, row, letter, ha="center", va="center", fontsize=7, fontweight="bold", bbox=box)
