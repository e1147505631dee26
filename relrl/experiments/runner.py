"""Where an experiment's runs take place, and the folder that keeps them and their results."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from relrl import arguments
from relrl.errors import ArgumentError, InputError
from relrl.experiments.repeats import JOURNAL_FORMAT, JOURNAL_SUFFIX, Outcome, repeat
from relrl.outputs import OVERWRITE_ADVICE, PathLike, require_writable, writable_folder, write_text


class Runner:
    """Claims a folder for the results that `marks` stand for, before any run.

    Files among `outputs` may be there already only if the new results include theirs. `overwrite` starts afresh.
    """

    def __init__(
        self,
        directory: PathLike,
        marks: Collection[str],
        outputs: Sequence[str],
        *,
        overwrite: bool = False,
        jobs: int | None = None,
        cluster: Any = None,
        progress: bool | None = None,
    ) -> None:
        self._jobs = None if jobs is None else arguments.whole("jobs", jobs, 1)
        self._marks = {f"{JOURNAL_FORMAT} {mark}" for mark in marks}
        self._cluster, self._progress = cluster, progress
        self._folder = writable_folder(directory)
        self._journal = writable_folder(self._folder / "runs")
        self._lock()
        self._index, paths = self._journal / "index.json", [self._folder / name for name in outputs]
        for path in paths:
            require_writable(path)
        earlier = [path for path in paths if path.exists()]
        if earlier and not overwrite and not self._includes_earlier():
            cause = f"'{earlier[0]}' holds other results, which would be lost. Choose another folder, or"
            raise ArgumentError(cause, *OVERWRITE_ADVICE)
        for path in [*earlier, *self._journal.glob(f"*{JOURNAL_SUFFIX}")] if overwrite else ():
            path.unlink()

    def repeat(self, run: Callable[..., Outcome], cases: Sequence[tuple[Any, ...]], title: str) -> list[Outcome]:
        """Runs the cases that the folder does not hold yet."""
        return repeat(run, cases, self._jobs, title, self._progress, journal=self._journal, cluster=self._cluster)

    def results_folder(self) -> Path:
        """Notes which results the folder is about to hold."""
        write_text(self._index, json.dumps(sorted(self._marks), indent=0))
        return self._folder

    def _lock(self) -> None:
        """Keeps other processes out for as long as this object lives. The system lifts the lock after a kill."""
        # Some network file systems have no locks, which is no reason to refuse the work.
        with suppress(OSError):
            weakref.finalize(self, os.close, lock := os.open(self._journal / "lock", os.O_CREAT | os.O_WRONLY, 0o666))
            try:
                os.lockf(lock, os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                raise InputError(f"another experiment is at work in '{self._folder}'. Wait for it to end.") from None

    def _includes_earlier(self) -> bool:
        with suppress(OSError, TypeError, ValueError):
            return set(json.loads(self._index.read_bytes())) <= self._marks
        return False
