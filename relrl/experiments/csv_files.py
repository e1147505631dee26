"""Tables of results, as CSV files."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from relrl.outputs import replacing

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+(e[-+]?\d+)?$)")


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
