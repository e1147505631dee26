"""The folder that a reproduction writes to, and its tables."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from relrl.errors import InputError


def writable_folder(directory: str | os.PathLike[str]) -> Path:
    """Fails now rather than after the runs."""
    try:
        (folder := Path(directory)).mkdir(parents=True, exist_ok=True)
        (folder / "summary.csv").touch()
    except (OSError, TypeError) as error:
        raise InputError(f"cannot write to {directory!r}: {getattr(error, 'strerror', 'it is no path')}.") from None
    return folder


def write_csv(path: Path, header: Sequence[object], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return path
