"""The iFDD+ lattice as the kernels see it.

A feature is a set of literals, kept as a bit mask, and belongs to one group: an action schema, or a ground action.
"""

from typing import NamedTuple

import numpy as np

NONE = -1
FEATURES, CANDIDATES, CROWDED, WATCHERS, UPDATES, DIVERGED = range(6)
"""The entries of `counts`. With more candidates than `CROWDED`, a loop should return for the table to be grown."""

FEATURE = np.dtype(
    [
        ("weight", "f8"),
        ("key", "i8"),  # the sum of its literals' keys, by which a conjunction is found however it is put together
        ("mask", "i4"),  # its row of `masks`; the groups share the rows of single literals
        ("size", "i4"),
        ("group", "i4"),
        ("first_parent", "i4"),
        ("second_parent", "i4"),
        ("earlier", "i4"),  # the conjunction that joined the group before this one
    ]
)
GROUP = np.dtype([("base", "i4"), ("newest", "i4")])
"""Literal n of a group is feature `base + n`."""
LITERAL = np.dtype([("start", "i4"), ("length", "i4"), ("uses", "i4")])
"""Its stretch of `watchers`, and how many conjunctions hold it."""
WATCHER = np.dtype([("signature", "i8"), ("rank", "i8")])
"""A conjunction, filed under one of its literals, by falling rank. The signature is the OR of its mask's words."""
CANDIDATE = np.dtype(
    [("key", "i8"), ("error", "f8"), ("visits", "i8"), ("first_parent", "i4"), ("second_parent", "i4")]
)
"""An open-addressed table. `visits` is 0 in an empty slot, and `ADDED` once the candidate is a feature."""
ADDED = -1


class Packed(NamedTuple):
    features: np.ndarray
    masks: np.ndarray
    groups: np.ndarray
    literals: np.ndarray
    watchers: np.ndarray
    candidates: np.ndarray
    counts: np.ndarray
