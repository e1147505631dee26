"""Calls spread over processes or over a Dask cluster. Their results come in the order in which they end."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from relrl import cores
from relrl.errors import Error, InputError

_Calls = Sequence[Callable[[], Any]]

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.2


def on_cores(calls: _Calls, jobs: int | None) -> Generator[Any]:
    if jobs == 1 or (count := min(jobs or cores.available(), len(calls))) <= 1:
        yield from (call() for call in calls)
        return
    import joblib

    options = {"return_as": "generator_unordered", "batch_size": 1, "max_nbytes": None}
    parallel = joblib.Parallel(count, **options, initializer=_serve, initargs=(os.getpid(),))
    try:
        yield from parallel(joblib.delayed(call)() for call in calls)
    except BrokenExecutor as error:
        raise Error("a worker process died. If the system killed it for want of memory, use fewer jobs.") from error


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it. It would otherwise finish its runs for nobody."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    if os.getpid() != parent:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()


def on_cluster(calls: _Calls, cluster: Any) -> Generator[Any]:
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
        yield from on_cluster(calls, client)
