"""Figures 1 and 2 of Ng and Petrick (2021): the ablation of first-order features, and their transfer."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.td.first_order import FirstOrderAgent
from relrl.agents.td.ground import GroundAgent
from relrl.agents.td.linear import LinearAgent
from relrl.agents.td.mixed import MixedAgent
from relrl.experiments.csv_files import write_csv
from relrl.experiments.plots import Curves, plot_curves
from relrl.experiments.runner import Runner
from relrl.experiments.runs import evaluate, train
from relrl.reasoning.loading import load

MAX_FEATURES = 200_000
PAPER: dict[str, Any] = {
    "alpha": 0.3,
    "gamma": 0.9,
    "lam": 0.95,
    "xi": 3.0,
    "substitution": "specific",
    "baseline": False,
}
_TRANSFER_EPSILON = 0.2
_GROUND, _MIXED, _NO_FREE_VARIABLES = "Ground", "Mixed", "No free variables"
_CONTEXTS = {
    "No context": [],
    "Goal": ["goal"],
    "Location": ["location"],
    "Goal and location": ["goal", "location"],
}


class Domain(NamedTuple):
    """`contexts` are those of the ablation that apply. The last is the one that transfer and the mixed agent use."""

    small: str
    large: str
    contexts: Sequence[str]


DOMAINS = (
    Domain("recon-3", "recon-6", list(_CONTEXTS)),
    Domain("tireworld-3", "tireworld-6", ["No context", "Goal", "Location"]),
    Domain("advising-3", "advising-5", ["No context", "Goal"]),
    Domain("inspection-small", "inspection-large", list(_CONTEXTS)),
)


class Run(NamedTuple):
    returns: np.ndarray
    features: int


Runs = Mapping[str, Mapping[str, Sequence[Run]]]
"""By task and by configuration, a run for each seed."""


def reproduce(
    directory: str | os.PathLike[str],
    quick: bool = False,
    *,
    defaults: bool = False,
    runs: int | None = None,
    episodes: int | None = None,
    **options: Any,
) -> list[Path]:
    """Writes both figures, the returns behind them and a summary, and lists the files.

    By default there are 10 runs of 1,500 episodes, or with `quick` 2 of 300. Run n has seed n, for its problem too.
    The agents have the paper's settings, or with `defaults` their own. `options` are those of `Runner`.
    """
    seeds = range(arguments.whole("runs", (2 if quick else 10) if runs is None else runs, 1))
    length = arguments.whole("episodes", (300 if quick else 1_500) if episodes is None else episodes, 1)
    outputs = ["ablation.png", "ablation.csv", "transfer.png", "transfer.csv", "summary.csv"]
    runner = Runner(directory, [f"first-order {length} {defaults} {seed}" for seed in seeds], outputs, **options)
    _compile()
    cases = [(domain, seed, length, {} if defaults else PAPER) for domain in DOMAINS for seed in seeds]
    outcomes = runner.repeat(_run, cases, "first-order runs")
    ablation: dict[str, dict[str, list[Run]]] = {domain.large: {} for domain in DOMAINS}
    transfer = copy.deepcopy(ablation)
    for (domain, *_), pair in zip(cases, outcomes, strict=True):
        for figure, found in zip((ablation, transfer), pair, strict=True):
            for label, run in found.items():
                figure[domain.large].setdefault(label, []).append(Run(*run))
    figures, folder = {"ablation": ablation, "transfer": transfer}, runner.results_folder()
    written = [path for name, figure in figures.items() for path in _write_figure(folder, name, figure, length)]
    return [*written, _write_summary(folder / "summary.csv", figures, length)]


def _compile() -> None:
    """Fills the cache of kernels once, so that the workers do not each compile them."""
    task = load(DOMAINS[0].small)
    for agent in (GroundAgent(), MixedAgent()):
        train(agent, task, 1, progress=False)


def _run(domain: Domain, seed: int, episodes: int, settings: dict[str, Any]) -> tuple[dict[str, Run], dict[str, Run]]:
    """One seed's share of each figure."""
    task, chosen = load(domain.large, seed=seed), domain.contexts[-1]

    def lifted(label: str) -> FirstOrderAgent:
        has_free = label != _NO_FREE_VARIABLES
        return FirstOrderAgent(_CONTEXTS.get(label), free_variables=has_free, max_features=MAX_FEATURES, **settings)

    def learn(agent: LinearAgent | MixedAgent, epsilon: float) -> Run:
        returns = train(agent, task, episodes, seed=seed, epsilon=epsilon, progress=False).returns
        return Run(returns, agent.feature_count)

    mixed = MixedAgent(lifted(chosen))
    baselines = {_GROUND: learn(GroundAgent(**mixed.ground.settings()), 1.0), _MIXED: learn(mixed, 1.0)}
    ablation = baselines | {label: learn(lifted(label), 1.0) for label in (_NO_FREE_VARIABLES, *domain.contexts)}
    source = lifted(chosen)
    train(source, load(domain.small, seed=seed), episodes, seed=seed, epsilon=1.0, progress=False)
    transfer = baselines | {
        "Fixed": Run(evaluate(source, task, episodes, seed=seed, progress=False).returns, source.feature_count),
        "Switch": learn(MixedAgent(source, combine="switch", switch_at=episodes // 2, update=False), _TRANSFER_EPSILON),
        "Sum": learn(MixedAgent(source, update=False), _TRANSFER_EPSILON),
        # This one changes the source, so it comes last.
        "Sum with update": learn(MixedAgent(source), _TRANSFER_EPSILON),
    }
    return ablation, transfer


def _curves(configurations: Mapping[str, Sequence[Run]]) -> Curves:
    return {label: np.array([run.returns for run in runs]) for label, runs in configurations.items()}


def _write_figure(folder: Path, name: str, runs: Runs, episodes: int) -> list[Path]:
    panels = {task: _curves(configurations) for task, configurations in runs.items()}
    image = folder / f"{name}.png"
    plot_curves(panels, image, window=max(1, episodes // 30))
    rows = (
        [task, label, seed, *(f"{x:g}" for x in returns)]
        for task, curves in panels.items()
        for label, table in curves.items()
        for seed, returns in enumerate(table)
    )
    return [image, write_csv(folder / f"{name}.csv", ["task", "agent", "seed", *range(1, episodes + 1)], rows)]


def _write_summary(path: Path, figures: Mapping[str, Runs], episodes: int) -> Path:
    """Mean returns in a fifteenth of the episodes: the first, those around the middle, and the last."""
    span, half = max(1, episodes // 15), episodes // 2
    windows = {"first": 0, "before_middle": max(0, half - span), "after_middle": half, "last": episodes - span}
    rows = []
    for name, figure in figures.items():
        for task, configurations in figure.items():
            for label, table in _curves(configurations).items():
                means = [table[:, start : start + span].mean(axis=1) for start in windows.values()]
                statistics = [f"{x:.1f}" for each in means for x in (each.mean(), each.std(ddof=len(each) > 1))]
                features = round(np.mean([run.features for run in configurations[label]]))
                rows.append([name, task, label, *statistics, features, MAX_FEATURES])
    columns = [f"{window}_{statistic}" for window in windows for statistic in ("mean", "sd")]
    return write_csv(path, ["figure", "task", "agent", *columns, "features", "budget_per_approximation"], rows)
