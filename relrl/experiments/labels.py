"""The labels of an experiment's agents and tasks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from relrl.agents.catalogue import name_of
from relrl.errors import InputError
from relrl.simulation.task import Task


def labelled(role: str, given: Any) -> dict[str, Any]:
    """A list's items are labelled by their own names."""
    items = [given] if not isinstance(given, Mapping | list | tuple) else given
    found = dict(items) if isinstance(items, Mapping) else {_label(item): item for item in items}
    if not found or not all(isinstance(label, str) for label in found):
        raise InputError(f"{role} must be a list, or a dict keyed by labels, and not empty.")
    if len(found) < len(items):
        raise InputError(f"two of the {role} have the same name. Give them as a dict, each under its own label.")
    return found


def _label(item: Any) -> str:
    if isinstance(item, str | os.PathLike):
        return os.path.basename(item)
    if isinstance(item, list | tuple) and item:
        return _label(item[-1])
    if isinstance(item, Mapping):
        return _label(item.get("kind") or item.get("problem") or item.get("files") or item.get("saved") or "unnamed")
    if isinstance(item, Task):
        return item.name
    return getattr(item, "__name__", None) or name_of(type(item)).rpartition(":")[2]
