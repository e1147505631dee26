"""RDDL's matrix operations, which are worked out while grounding."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from relrl.errors import InputError, Position
from relrl.grounding.terms import Term

_FUNCTIONS: dict[str, Callable[[np.ndarray], Any]] = {
    "cholesky": np.linalg.cholesky,
    "inverse": np.linalg.inv,
    "pinverse": np.linalg.pinv,
    "det": np.linalg.det,
}


def solved(operator: str, cells: Sequence[Sequence[Term]], position: Position | None) -> Any:
    """A matrix, or for `det` a number."""
    if any(cell.op != "constant" for row in cells for cell in row):
        raise InputError(f"{operator} is supported only on a matrix of non-fluents.", position)
    try:
        return _FUNCTIONS[operator](np.array([[cell.data for cell in row] for row in cells]))
    except np.linalg.LinAlgError as error:
        raise InputError(f"{operator} fails on this matrix: {error}.", position) from None
