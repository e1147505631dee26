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
from relrl.agents.pac.agent import ModelBasedAgent
from relrl.agents.pac.lifted_rmax import LiftedRmaxAgent
from relrl.agents.pac.paper import BebAgent, GoAgent, MbieAgent, RmaxAgent
from relrl.bundled import cell_coordinates
from relrl.experiments.csv_files import write_csv
from relrl.experiments.plots import plot_curves
from relrl.experiments.results import standard_error
from relrl.experiments.runner import Runner
from relrl.experiments.runs import train
from relrl.planning.exact.solution import solve
from relrl.planning.optimistic.potentials import Potential
from relrl.reasoning.loading import load
from relrl.simulation.state import State
from relrl.simulation.task import Task

_EPISODES = {"maze-25": 1_000, "maze-25-open": 300}
_GOAL = (24, 24)
_HIDDEN = ["wall"]
_RHO = 0.8
_BETAS: dict[str, dict[int | None, tuple[float, ...]]] = {
    "MBIE-EB": {5: (0.1, 0.4, 0.7, 2, 5), None: (0.1, 0.4, 0.7)},
    "BEB": {5: (0.3, 2, 5, 10), None: (0.3, 2, 5, 10, 20)},
}
"""By m_B. Where MBIE-EB's bonus lingers near a step's cost, cycles are all but free, and planning is very slow."""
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


_BEYOND = [Method("Rmax", "ao"), Method("Frozen", "ao"), Method("Interval"), Method("Lifted")]
_FIGURES = {
    "figure-2": ("Figure 2: AO, ϱ = 1", _shaping("ao", 1.0)),
    "figure-3": ("Figure 3: AO, ϱ = 0.8", _shaping("ao", _RHO)),
    "figure-4": ("Figure 4: FSA, ϱ = 1", _shaping("fsa", 1.0)),
    "figure-5": ("Figure 5: FSA, ϱ = 0.8", _shaping("fsa", _RHO)),
    "figure-6": ("Figure 6: AO, ϱ = 0.8", _bonuses("ao")),
    "figure-7": ("Figure 7: FSA, ϱ = 0.8", _bonuses("fsa")),
    "no-knowledge": ("No knowledge", _bonuses(None)),
    "beyond-the-paper": ("Beyond the paper", _BEYOND),
}
Runs = Mapping[tuple[str, Method], np.ndarray]
"""By maze and method, returns with a row for each run."""


def reproduce(
    directory: str | os.PathLike[str],
    quick: bool = False,
    *,
    runs: int | None = None,
    episodes: int | None = None,
    **options: Any,
) -> list[Path]:
    """Writes the figures, each with both mazes, the curves behind them, the tuning and a summary, and lists the files.

    By default there are 10 runs, with seeds from 0, and β and m_B are tuned on the next two seeds. With `quick` there
    are 2 runs of 100 episodes, at the paper's β and m_B. `options` are those of `Runner`.
    """
    count = arguments.whole("runs", (2 if quick else 10) if runs is None else runs, 2)
    episodes = 100 if quick and episodes is None else episodes
    lengths = _EPISODES if episodes is None else dict.fromkeys(_EPISODES, arguments.whole("episodes", episodes, 1))
    outputs = [*(f"{name}.png" for name in _FIGURES), "curves.csv", "tuning.csv", "summary.csv"]
    runner = Runner(directory, [f"pac-mdp {lengths} {quick} {count}"], outputs, **options)
    optima = {maze: solve(_maze(maze)).value for maze in lengths}
    _run("maze-25", Method("Rmax"), _Tuning(), 0, 1)  # Compiles once, rather than in each worker.
    curves = list(itertools.product(lengths, dict.fromkeys(x for _, each in _FIGURES.values() for x in each)))

    def play(cases: Sequence[tuple[str, Method, _Tuning]], seeds: range, title: str) -> list[np.ndarray]:
        each = [(*case, seed, lengths[case[0]]) for case in cases for seed in seeds]
        found = runner.repeat(_run, each, title)
        return [np.array(found[start : start + len(seeds)]) for start in range(0, len(found), len(seeds))]

    trials = [] if quick else [(maze, method, tuning) for maze, method in curves for tuning in _grid(method)]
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
    folder = runner.results_folder()
    return [
        *(_write_figure(folder, name, returns, optima) for name in _FIGURES),
        write_csv(folder / "curves.csv", ["maze", "method", "rho", "episode", "score", "sem"], _curves(returns)),
        write_csv(folder / "tuning.csv", ["maze", "method", "beta", "m_b", "regret"], tuning),
        write_csv(folder / "summary.csv", _SUMMARY, _summary(chosen, returns, optima)),
    ]


def _grid(method: Method) -> list[_Tuning]:
    return [_Tuning(beta, m_b) for m_b, betas in _BETAS.get(method.name, {}).items() for beta in betas]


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


def _write_figure(folder: Path, name: str, returns: Runs, optima: Mapping[str, float]) -> Path:
    """The paper plots the cumulative score. Less the optimum's, the same curves can be told apart."""
    title, methods = _FIGURES[name]
    panels = {
        f"{title}, {maze}": {x.label: (returns[maze, x] - optimum).cumsum(axis=1) for x in methods}
        for maze, optimum in optima.items()
    }
    plot_curves(panels, path := folder / f"{name}.png", "Cumulative score less the optimum", sem=True)
    return path


def _curves(returns: Runs) -> Iterable[Sequence[Any]]:
    for (maze, method), runs in returns.items():
        scores = runs.cumsum(axis=1)
        for episode, (mean, sem) in enumerate(zip(scores.mean(axis=0), map(standard_error, scores.T), strict=True), 1):
            yield maze, method.label, method.rho, episode, round(mean, 2), round(sem, 2)


_SUMMARY = ["maze", "method", "rho", "beta", "m_b", "regret", "regret_sem", "last_100", "last_100_sem", "optimum"]


def _summary(
    chosen: Iterable[tuple[str, Method, _Tuning]], returns: Runs, optima: Mapping[str, float]
) -> Iterable[Sequence[Any]]:
    for maze, method, tuning in chosen:
        regrets, last = (optima[maze] - returns[maze, method]).sum(axis=1), returns[maze, method][:, -100:].mean(axis=1)
        figures = regrets.mean(), standard_error(regrets), last.mean(), standard_error(last), optima[maze]
        yield maze, method.label, method.rho, *tuning, *(round(float(x), 2) for x in figures)
