"""The folder that an experiment writes to, and its tables."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from relrl.errors import InputError
from relrl.experiments.repeats import JOURNAL_SUFFIX
from relrl.outputs import PathLike, replacing, require_writable, writable_folder, write_text

__all__ = ["claim_folder", "note_results", "writable_folder", "write_csv"]

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+(e[-+]?\d+)?$)")


def claim_folder(directory: PathLike, marks: Collection[str], outputs: Sequence[str], overwrite: bool) -> Path:
    """Readies a folder for the results that `marks` stand for, and gives the journal for its runs.

    Files among `outputs` may be there already only if the new results include theirs. `overwrite` starts afresh.
    """
    folder = writable_folder(directory)
    journal = writable_folder(folder / "runs")
    index, earlier = journal / "index.json", [folder / name for name in outputs if (folder / name).exists()]
    for name in outputs:
        require_writable(folder / name)
    if overwrite:
        for file in [*earlier, *journal.glob(f"*{JOURNAL_SUFFIX}")]:
            file.unlink()
    elif earlier and not _is_within(index, marks):
        raise InputError(
            f"'{earlier[0]}' holds other results, which would be lost. Choose another folder, or ask to overwrite it."
        )
    if overwrite or not earlier:
        write_text(index, "[]")
    return journal


def note_results(journal: Path, marks: Collection[str]) -> None:
    """Records which results the folder's files are about to hold."""
    write_text(journal / "index.json", json.dumps(sorted(marks), indent=0))


def _is_within(index: Path, marks: Collection[str]) -> bool:
    with suppress(OSError, TypeError, ValueError):
        return set() < set(json.loads(index.read_bytes())) <= set(marks)
    return False


def write_csv(path: Path, header: Sequence[object], rows: Iterable[Sequence[object]]) -> Path:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        table = csv.writer(text, lineterminator="\n")
        table.writerow(header)
        table.writerows(map(_inert, row) for row in rows)
        text.detach()
    return path


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
