"""Figures 2 to 7 of Grześ and Kudenko (2010), on both bundled mazes with their walls hidden."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.lifted_rmax import LiftedRmaxAgent
from relrl.agents.model_based import ModelBasedAgent
from relrl.agents.pac import BebAgent, GoAgent, MbieAgent, RmaxAgent
from relrl.bundled import cell_coordinates
from relrl.experiments.plots import plot_curves
from relrl.experiments.repeats import repeat
from relrl.experiments.reports import writable_folder, write_csv
from relrl.experiments.runs import train
from relrl.planning.planner import Potential
from relrl.planning.solution import solve
from relrl.reasoning.loading import load
from relrl.simulation.state import State
from relrl.simulation.task import Task

_EPISODES = {"maze-25": 1_000, "maze-25-open": 300}
_GOAL = (24, 24)
_HIDDEN = ["wall"]
_RHO = 0.8
_BETAS, _BONUS_VISITS = (0.1, 0.3, 0.4, 1.0, 2.0, 5.0), (5, None)
_DISTANCES: dict[str, Callable[[int, int], float]] = {"Line": math.hypot, "Manhattan": lambda x, y: abs(x) + abs(y)}
_BONUS_AGENTS: dict[str, Callable[..., ModelBasedAgent]] = {"MBIE-EB": MbieAgent, "BEB": BebAgent}


class Method(NamedTuple):
    """One curve. `rho` is 1 where the method has no use for it."""

    name: str
    model: str | None = None
    rho: float = 1.0

    @property
    def label(self) -> str:
        return f"{self.name}-{self.model.upper()}" if self.model else self.name


class _Tuning(NamedTuple):
    beta: float | None = None
    m_b: int | None = None


def _shaping(model: str, rho: float) -> list[Method]:
    shaped = [Method("RS(Line)", None, rho), Method("RS(Manhattan)", None, rho), Method("RS(Manhattan)", model, rho)]
    return [Method("Rmax"), *shaped, Method("Rmax", model, rho)]


def _bonuses(model: str | None) -> list[Method]:
    rho = _RHO if model else 1.0
    methods = Method("Rmax"), Method("Rmax", model, rho), Method("MBIE-EB", model, rho)
    return [*dict.fromkeys(methods), Method("BEB", model), Method("GO", model)]


_FIGURES = {
    "Figure 2: AO, ϱ = 1": _shaping("ao", 1.0),
    "Figure 3: AO, ϱ = 0.8": _shaping("ao", _RHO),
    "Figure 4: FSA, ϱ = 1": _shaping("fsa", 1.0),
    "Figure 5: FSA, ϱ = 0.8": _shaping("fsa", _RHO),
    "Figure 6: AO, ϱ = 0.8": _bonuses("ao"),
    "Figure 7: FSA, ϱ = 0.8": _bonuses("fsa"),
    "Section 8: no knowledge": _bonuses(None),
    "Beyond the paper": [Method("Rmax", "ao"), Method("Frozen", "ao"), Method("Interval"), Method("Lifted")],
}
Runs = Mapping[tuple[str, Method], np.ndarray]
"""By maze and method, returns with a row for each run."""


def reproduce(
    directory: str | os.PathLike[str],
    quick: bool = False,
    *,
    runs: int | None = None,
    episodes: int | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> list[Path]:
    """Writes the figures for each maze, the curves behind them, the tuning and a summary, and lists the files.

    By default there are 10 runs, with seeds from 0, and β and m_B are tuned on the next two seeds. With `quick` there
    are 2 runs of 100 episodes, at the paper's β and m_B.
    """
    count = arguments.whole("runs", (2 if quick else 10) if runs is None else runs, 2)
    episodes = 100 if quick and episodes is None else episodes
    lengths = _EPISODES if episodes is None else dict.fromkeys(_EPISODES, arguments.whole("episodes", episodes, 1))
    folder = writable_folder(directory)
    optima = {maze: solve(_maze(maze)).value for maze in lengths}
    _run("maze-25", Method("Rmax"), _Tuning(), 0, 1)  # Compiles once, rather than in each worker.
    curves = list(itertools.product(lengths, dict.fromkeys(x for methods in _FIGURES.values() for x in methods)))

    def play(cases: Sequence[tuple[str, Method, _Tuning]], seeds: range, title: str) -> list[np.ndarray]:
        each = [(*case, seed, lengths[case[0]]) for case in cases for seed in seeds]
        found = repeat(_run, each, jobs, title, progress)
        return [np.array(found[start : start + len(seeds)]) for start in range(0, len(found), len(seeds))]

    grid = [] if quick else list(itertools.starmap(_Tuning, itertools.product(_BETAS, _BONUS_VISITS)))
    trials = [(maze, method, tuning) for maze, method in curves if method.name in _BONUS_AGENTS for tuning in grid]
    scores = dict(
        zip(trials, (x.sum(axis=1).mean() for x in play(trials, range(count, count + 2), "tuning")), strict=True)
    )
    tuned = {trial[:2]: trial[2] for trial in sorted(scores, key=scores.__getitem__)}
    chosen = [(maze, method, tuned.get((maze, method), _Tuning())) for maze, method in curves]
    returns = dict(zip(curves, play(chosen, range(count), "PAC-MDP runs"), strict=True))
    tuning = (
        (maze, x.label, *given, round(optima[maze] * lengths[maze] - score))
        for (maze, x, given), score in scores.items()
    )
    return [
        *(path for maze in lengths for path in _write_figures(folder, maze, returns, optima[maze])),
        write_csv(folder / "tuning.csv", ["maze", "method", "beta", "m_b", "regret"], tuning),
        write_csv(folder / "summary.csv", _SUMMARY, _summary(chosen, returns, optima)),
    ]


@cache
def _maze(name: str) -> Task:
    return load(name)


def potential(distance: str, rho: float) -> Potential:
    """Section 7's Φ(s) = r_s h(s) / ϱ + r_g, with a step reward of -1 and no goal reward."""

    def rate(state: State) -> float:
        (position,) = state
        row, column = cell_coordinates(position.arguments[0])
        return -_DISTANCES[distance](_GOAL[0] - row, _GOAL[1] - column) / rho

    return rate


def _agent(method: Method, tuning: _Tuning) -> ModelBasedAgent:
    name, model, rho = method
    match name:
        case "Rmax" | "Frozen":
            return RmaxAgent(model, hidden=_HIDDEN, rho=rho, update=name == "Rmax")
        case "RS(Line)" | "RS(Manhattan)":
            return RmaxAgent(model, hidden=_HIDDEN, potential=potential(name[3:-1], rho))
        case "Interval":
            return RmaxAgent(hidden=_HIDDEN, bounds=(0, _RHO))
        case "Lifted":
            return LiftedRmaxAgent(_HIDDEN)
        case "GO":
            return GoAgent(model, _HIDDEN)
    return _BONUS_AGENTS[name](model, hidden=_HIDDEN, rho=rho, **(tuning._asdict() if tuning.beta else {}))


def _run(maze: str, method: Method, tuning: _Tuning, seed: int, episodes: int) -> np.ndarray:
    return train(_agent(method, tuning), _maze(maze), episodes, seed=seed, progress=False).returns


def _sem(runs: np.ndarray) -> np.ndarray:
    return runs.std(axis=0, ddof=1) / math.sqrt(len(runs))


def _write_figures(folder: Path, maze: str, returns: Runs, optimum: float) -> list[Path]:
    """The paper plots the cumulative score. Less the optimum's, the same curves can be told apart."""
    scores = {method: runs.cumsum(axis=1) for (name, method), runs in returns.items() if name == maze}
    best = {method: optimum * np.arange(1, runs.shape[1] + 1) for method, runs in scores.items()}
    panels = {title: {x.label: scores[x] - best[x] for x in methods} for title, methods in _FIGURES.items()}
    plot_curves(panels, folder / f"{maze}.png", "Cumulative score less the optimum", sem=True)
    rows = (
        (method.label, method.rho, episode, round(mean, 2), round(sem, 2))
        for method, runs in scores.items()
        for episode, (mean, sem) in enumerate(zip(runs.mean(axis=0), _sem(runs), strict=True), 1)
    )
    header = ["method", "rho", "episode", "cumulative_score", "sem"]
    return [folder / f"{maze}.png", write_csv(folder / f"{maze}.csv", header, rows)]


_SUMMARY = ["maze", "method", "rho", "beta", "m_b", "regret", "regret_sem", "last_100", "last_100_sem", "optimum"]


def _summary(
    chosen: Iterable[tuple[str, Method, _Tuning]], returns: Runs, optima: Mapping[str, float]
) -> Iterable[Sequence[Any]]:
    for maze, method, tuning in chosen:
        regrets, last = (optima[maze] - returns[maze, method]).sum(axis=1), returns[maze, method][:, -100:].mean(axis=1)
        figures = regrets.mean(), _sem(regrets), last.mean(), _sem(last), optima[maze]
        yield maze, method.label, method.rho, *tuning, *(round(float(x), 2) for x in figures)
