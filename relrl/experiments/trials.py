"""The results of an experiment, as tables and as curves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from relrl.experiments.csv_files import write_csv
from relrl.experiments.plots import plot_curves
from relrl.experiments.results import Result, estimate, standard_error
from relrl.outputs import PathLike, writable_folder
from relrl.tables import Rows, html_table, text_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUTS = _RUNS, _EPISODES, _TESTS, _CURVES = "runs.csv", "episodes.csv", "tests.csv", "curves.png"
_KEY = ["agent", "task", "seed"]


class Trial(NamedTuple):
    """One run. `facts` are its agent's kind and settings, its problem, its schedule and the software's versions."""

    agent: str
    task: str
    seed: int
    history: Result
    tests: dict[str, Result]
    facts: dict[str, Any]


class Trials(tuple[Trial, ...]):
    """An experiment's runs, by task, then agent, then seed. It prints as a summary."""

    def curves(self) -> dict[str, dict[str, np.ndarray]]:
        """By task and agent, returns with a row for each seed. Runs of different lengths are cut to the shortest."""
        found: dict[str, dict[str, np.ndarray]] = {}
        for (task, agent), trials in self._groups().items():
            length = min(len(trial.history.returns) for trial in trials)
            found.setdefault(task, {})[agent] = np.array([trial.history.returns[:length] for trial in trials])
        return found

    def summary(self) -> list[dict[str, Any]]:
        """Means over the seeds, with their standard errors: of the last tenth of training, and of each test."""
        rows = []
        for (task, agent), trials in self._groups().items():
            stages: dict[str | None, list[float]] = {None: [trial.history.final for trial in trials]}
            for trial in trials:
                for name, result in trial.tests.items():
                    stages.setdefault(name, []).append(result.mean)
            for test, means in stages.items():
                statistics = {"mean": float(np.mean(means)), "sem": standard_error(np.array(means))}
                rows.append({"task": task, "agent": agent, "test": test, "seeds": len(means), **statistics})
        return rows

    def plot(self, path: PathLike | None = None, window: int | None = None) -> Figure:
        """The mean over the seeds, in a band of one standard error. `window` episodes are averaged at each point."""
        return plot_curves(self.curves(), path, window=window, sem=True)

    def write(self, directory: PathLike) -> list[Path]:
        """Writes tidy tables of the runs, their episodes and their tests, and the learning curves."""
        folder = writable_folder(directory)
        write_csv(folder / _RUNS, [*_KEY, "episodes", "mean_return", "final_return", *self[0].facts], self._runs())
        write_csv(folder / _EPISODES, [*_KEY, "episode", "return", "steps", "goal"], self._episodes())
        write_csv(folder / _TESTS, [*_KEY, "test", "episodes", "mean_return", "sem", "goal_rate"], self._tests())
        self.plot(folder / _CURVES)
        return [folder / name for name in OUTPUTS]

    def _runs(self) -> Iterator[tuple[Any, ...]]:
        for agent, task, seed, history, _, facts in self:
            yield agent, task, seed, len(history.returns), history.mean, history.final, *facts.values()

    def _tests(self) -> Iterator[tuple[Any, ...]]:
        for agent, task, seed, _, tests, _ in self:
            for name, result in tests.items():
                yield agent, task, seed, name, len(result.returns), result.mean, result.sem, result.goal_rate

    def _episodes(self) -> Iterator[tuple[Any, ...]]:
        for agent, task, seed, history, *_ in self:
            columns = history.returns.tolist(), history.steps.tolist(), history.goals.astype(int).tolist()
            yield from ((agent, task, seed, n, *row) for n, row in enumerate(zip(*columns, strict=True), 1))

    def _groups(self) -> Mapping[tuple[str, str], list[Trial]]:
        groups: dict[tuple[str, str], list[Trial]] = {}
        for trial in self:
            groups.setdefault((trial.task, trial.agent), []).append(trial)
        return groups

    def _rows(self) -> Rows:
        cells: dict[tuple[str, str], dict[str, str]] = {}
        for row in self.summary():
            column = "end of training" if row["test"] is None else f"test on {row['test']}"
            column = "test" if row["test"] == row["task"] else column
            cells.setdefault((row["task"], row["agent"]), {})[column] = estimate(row["mean"], row["sem"])
        columns = list(dict.fromkeys(column for row in cells.values() for column in row))
        return [
            ["task", "agent", *columns],
            *([*key, *(row.get(x, "") for x in columns)] for key, row in cells.items()),
        ]

    def _caption(self) -> str:
        count = len({trial.seed for trial in self})
        return f"Mean return ± standard error, over {count:,} seeds" if count > 1 else "Mean return, with one seed"

    def __repr__(self) -> str:
        return f"{self._caption()}:\n{text_table(self._rows())}"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return html_table(self._rows(), self._caption())
