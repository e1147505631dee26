"""Independent runs, in parallel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from relrl import arguments
from relrl.experiments.progress import progress_bar

Outcome = TypeVar("Outcome")


def repeat(
    run: Callable[..., Outcome],
    cases: Sequence[tuple[Any, ...]],
    jobs: int | None = None,
    title: str = "runs",
    progress: bool | None = None,
) -> list[Outcome]:
    """`run(*case)` for each case, in order, on `jobs` processes: by default, one a core. Each case brings its seed."""
    import joblib

    workers = joblib.cpu_count() if jobs is None else arguments.whole("jobs", jobs, 1)
    parallel = joblib.Parallel(max(1, min(workers, len(cases))), return_as="generator", max_nbytes=None)
    outcomes = []
    with progress_bar(title, len(cases), progress) as show:
        for outcome in parallel(joblib.delayed(run)(*case) for case in cases):
            outcomes.append(outcome)
            show(len(outcomes))
    return outcomes
