"""relrl's own agents, by the names that commands, experiment files and saved files know them by."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relrl.agents.protocol import Agent

AGENTS = {
    "first-order": "relrl:FirstOrderAgent",
    "ground": "relrl:GroundAgent",
    "mixed": "relrl:MixedAgent",
    "rmax": "relrl:RmaxAgent",
    "mbie": "relrl:MbieAgent",
    "beb": "relrl:BebAgent",
    "go": "relrl:GoAgent",
    "lifted-rmax": "relrl:LiftedRmaxAgent",
    "policy": "relrl:PolicyAgent",
}


def built_in(name: str) -> type[Agent]:
    return pkgutil.resolve_name(AGENTS[name])


def name_of(kind: type) -> str:
    """The catalogue's name, or else `module:Class`."""
    names = (name for name, place in AGENTS.items() if place.endswith(f":{kind.__name__}") and built_in(name) is kind)
    return next(names, f"{kind.__module__}:{kind.__name__}")
