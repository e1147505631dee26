"""Images, drawn without pyplot's global state."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relrl.errors import InputError
from relrl.outputs import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "pdf.fonttype": 42}


def image_format(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"an image needs a path that ends in {', '.join(_SUFFIXES)}, not '{path}'.")
    return Path(path).suffix.lower()[1:]


@contextmanager
def drawing(path: PathLike | None, width: float, height: float) -> Iterator[Figure]:
    """A figure of some inches, which is then written to the path, if any. A `$` in its text starts no formula."""
    import matplotlib
    from matplotlib.figure import Figure

    kind = None if path is None else image_format(path)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((width, height), dpi=110, layout="constrained")
        figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
        yield figure
        if path is not None:
            with replacing(path) as file:
                figure.savefig(file, format=kind)


def _png(figure: Figure) -> bytes:
    """A notebook shows a figure by itself only if pyplot is in use."""
    figure.savefig(image := io.BytesIO(), format="png")
    return image.getvalue()
