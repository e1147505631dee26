"""relrl's own agents, by the names that commands, experiment files and saved files know them by."""

from __future__ import annotations

import pkgutil
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relrl.agents.protocol import Agent

_BASES = ("Agent", "BatchAgent")

AGENTS = {
    "-".join(re.findall("[A-Z][^A-Z]*", name)[:-1]).lower(): name
    for name in pkgutil.resolve_name("relrl:__all__")
    if name.endswith("Agent") and name not in _BASES
}
"""The public classes: `LiftedRmaxAgent` is `lifted-rmax`. None is imported until it is needed."""


def built_in(name: str) -> type[Agent]:
    return pkgutil.resolve_name(f"relrl:{AGENTS[name]}")


def name_of(kind: type) -> str:
    """The catalogue's name, or else `module:Class`."""
    names = (name for name, public in AGENTS.items() if public == kind.__name__ and built_in(name) is kind)
    return next(names, f"{kind.__module__}:{kind.__name__}")
