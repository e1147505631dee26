"""Image files, drawn without pyplot's global state."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from relrl.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


@contextmanager
def drawing(path: str | os.PathLike[str], width: float, height: float) -> Iterator[Figure]:
    """A figure of some inches, which is then written to the path. Text stays text: a `$` starts no formula."""
    import matplotlib
    from matplotlib.figure import Figure

    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"an image needs a path that ends in {', '.join(_SUFFIXES)}, not {path!r}.")
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}):
        figure = Figure((width, height), dpi=110, layout="constrained")
        yield figure
        try:
            figure.savefig(path)
        except OSError as error:
            raise InputError(f"cannot write '{os.fspath(path)}': {error.strerror}.") from None
