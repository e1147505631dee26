"""Independent runs, on all cores or on a cluster, which survive a kill."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from relrl import arguments, cores
from relrl.archives import read_archive, write_archive
from relrl.errors import InputError
from relrl.experiments.fingerprints import fingerprints
from relrl.experiments.progress import progress_bar
from relrl.experiments.workers import on_cluster, on_cores
from relrl.outputs import writable_folder

Outcome = TypeVar("Outcome")

JOURNAL_SUFFIX = ".run"
JOURNAL_FORMAT = "0.1.0"
"""The release that defined the keys of runs. Later ones keep them, so that an upgrade loses no run."""


def repeat(
    run: Callable[..., Outcome],
    cases: Sequence[tuple[Any, ...]],
    jobs: int | None = None,
    title: str = "runs",
    progress: bool | None = None,
    *,
    journal: Path | None = None,
    cluster: Any = None,
) -> list[Outcome]:
    """`run(*case)` for each case, in order. Each case brings its seed.

    They run on `jobs` processes (by default one a core), or on the Dask `cluster` with this address or client. The
    folder `journal` keeps each outcome as it comes, and is read in place of running a case again. For that, an
    outcome must be made of JSON values and arrays.
    """
    jobs = None if jobs is None else arguments.whole("jobs", jobs, 1)
    files = [journal / f"{key}{JOURNAL_SUFFIX}" for key in case_keys(run, cases)] if journal else []
    outcomes: dict[int, Outcome] = {}
    for number, file in enumerate(files):
        with suppress(InputError):  # It is missing or damaged, so the case runs again.
            outcomes[number] = read_archive(file)
    if journal:
        writable_folder(journal)
    # A run's share does not depend on how many are left, so that under a budget of seconds all are treated alike.
    share = max(1, cores.available() // jobs) if jobs and cluster is None else 1
    calls = [partial(_numbered, n, run, case, share) for n, case in enumerate(cases) if n not in outcomes]
    finished = on_cluster(calls, cluster) if cluster is not None and calls else on_cores(calls, jobs)
    with progress_bar(title, len(cases), progress) as show, closing(finished):
        show(len(outcomes))
        for number, outcome in finished:
            if journal:
                write_archive(files[number], outcome)
            outcomes[number] = outcome
            show(len(outcomes))
    return [outcomes[number] for number in range(len(cases))]


def case_keys(run: Callable[..., object], cases: Sequence[tuple[Any, ...]]) -> list[str]:
    """Folders keep runs under these, so renaming `run` or a class in the cases makes earlier runs count as missing."""
    return fingerprints((JOURNAL_FORMAT, run.__module__, run.__qualname__, case) for case in cases)


def _numbered(number: int, run: Callable[..., Outcome], case: tuple[Any, ...], share: int) -> tuple[int, Outcome]:
    with cores.limited_to(share):
        return number, run(*case)
