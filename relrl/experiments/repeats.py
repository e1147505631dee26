"""Independent runs, on all cores or on a cluster, which survive a kill."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from relrl import arguments
from relrl.archives import read_archive, write_archive
from relrl.errors import InputError
from relrl.experiments.fingerprints import fingerprint
from relrl.experiments.progress import progress_bar
from relrl.outputs import writable_folder
from relrl.versions import versions

Outcome = TypeVar("Outcome")
_Calls = Sequence[Callable[[], Any]]

JOURNAL_SUFFIX = ".run"
_CONNECT_SECONDS = 10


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
    files = [journal / f"{case_key(run, case)}{JOURNAL_SUFFIX}" for case in cases] if journal else []
    outcomes: dict[int, Outcome] = {}
    for number, file in enumerate(files):
        with suppress(InputError):  # It is missing or damaged, so the case runs again.
            outcomes[number] = read_archive(file)
    if journal:
        writable_folder(journal)
    calls = [partial(_numbered, n, run, case) for n, case in enumerate(cases) if n not in outcomes]
    finished = _on_cluster(calls, cluster) if cluster is not None and calls else _on_cores(calls, jobs)
    with progress_bar(title, len(cases), progress) as show, closing(finished):
        show(len(outcomes))
        for number, outcome in finished:
            if journal:
                write_archive(files[number], outcome)
            outcomes[number] = outcome
            show(len(outcomes))
    return [outcomes[number] for number in range(len(cases))]


def case_key(run: Callable[..., object], case: tuple[Any, ...]) -> str:
    return fingerprint((versions()["relrl"], run.__module__, run.__qualname__, case))


def _numbered(number: int, run: Callable[..., Outcome], case: tuple[Any, ...]) -> tuple[int, Outcome]:
    return number, run(*case)


def _on_cores(calls: _Calls, jobs: int | None) -> Generator[Any]:
    import joblib

    workers = max(1, min(jobs or joblib.cpu_count(), len(calls)))
    parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    yield from parallel(joblib.delayed(_as_child)(os.getpid(), call) for call in calls)


def _as_child(parent: int, call: Callable[[], Outcome]) -> Outcome:
    if os.getpid() != parent:
        _end_with_parent()
    return call()


@cache
def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise finish its runs for nobody, and then linger."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(calls: _Calls, cluster: Any) -> Generator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("a cluster needs Dask: pip install 'relrl[cluster]'.") from None
    if isinstance(cluster, distributed.Client):
        futures = [cluster.submit(call, pure=False) for call in calls]
        try:
            yield from (future.result() for future in distributed.as_completed(futures, loop=cluster.loop))
        finally:
            cluster.cancel(futures)
        return
    try:
        client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {cluster!r}: {error}") from None
    with client:
        yield from _on_cluster(calls, client)
