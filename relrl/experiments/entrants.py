"""The agents of an experiment or a command, from each way of naming one."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from relrl.agents.catalogue import AGENTS, built_in, name_of
from relrl.agents.protocol import Agent, Learner, kept_keywords
from relrl.agents.saving import load_among
from relrl.errors import InputError, suggestion
from relrl.experiments.fingerprints import fingerprint
from relrl.experiments.players import BASELINES


def new_agent(kind: Any, settings: Mapping[str, Any], seed: int = 0) -> Any:
    """`kind` is a name in the catalogue, a class or a function. It is given the run's seed if it asks for one."""
    if isinstance(kind, str) and kind not in AGENTS:
        hint = suggestion(kind, AGENTS) or f" Choose one of {', '.join(AGENTS)}, or give the code of your own."
        raise InputError(f"unknown agent '{kind}'.{hint}")
    make = built_in(kind) if isinstance(kind, str) else kind
    if not callable(make):
        raise InputError(f"an agent is given by its name, its class, a function or an instance, not by {kind!r}.")
    signature, name = inspect.signature(make), getattr(make, "__name__", "the agent")
    known, keywords = signature.parameters, ({"seed": seed} if "seed" in signature.parameters else {}) | dict(settings)
    try:
        signature.bind(**keywords)
    except TypeError as error:
        for key in (key for key in keywords if key not in known):
            hint = suggestion(key, known) or f" It has {', '.join(known) or 'none'}."
            raise InputError(f"{name} has no setting '{key}'.{hint}") from None
        raise InputError(f"cannot make {name}: {error}.") from None
    if not isinstance(agent := make(**keywords), Learner) or isinstance(agent, type):
        raise InputError(f"{name} gives {agent!r}, which is no agent: it needs the methods act and observe.")
    return agent


@dataclass(frozen=True)
class Entrant:
    """An agent as it is before a run. `original` is a baseline's name, a snapshot, or else the user's own object.

    `identity` stands for it in the run's fingerprint.
    """

    kind: str
    settings: str
    original: Any = field(compare=False)
    identity: str

    def fresh(self) -> Any:
        duplicate = copy.deepcopy(self.original)
        return built_in(self.kind).restored(duplicate) if isinstance(duplicate, dict) else duplicate


def entrant(label: str, given: Any, seed: int) -> Entrant:
    """`given` may also be a dict of settings, with its `kind` (by default the label), or the path it was `saved` to."""
    settings = dict(given) if isinstance(given, Mapping) else {"kind": given}
    kind = settings.pop("kind", label)
    if "saved" in settings:
        kind = load_among(settings.pop("saved"), [kind] if isinstance(kind, type) else [])
    is_made = (isinstance(kind, Learner) and not isinstance(kind, type)) or kind in BASELINES
    if is_made and settings:
        raise InputError(f"the agent '{label}' is made already, so it takes no settings.")
    agent = kind if is_made else new_agent(kind, settings, seed)
    if isinstance(agent, str):
        return Entrant(agent, "{}", agent, agent)
    name, keywords = name_of(type(agent)), agent.settings() if isinstance(agent, Agent) else kept_keywords(agent)
    described = json.dumps(keywords, default=lambda x: getattr(x, "__name__", type(x).__name__), skipkeys=True)
    if name not in AGENTS:
        # A class counts by its settings, since an instance may hold a generator that nobody seeded.
        identity = fingerprint([_members(type(agent)), settings if isinstance(kind, type) else agent])
        return Entrant(type(agent).__name__, described, agent, identity)
    with suppress(InputError):  # There is no snapshot if a setting is a function.
        agent = agent.snapshot()
    return Entrant(name, described, agent, fingerprint(agent))


def _members(kind: type) -> list[object]:
    """The methods and constants of a user's class."""
    own = (vars(base) for base in kind.__mro__ if base.__module__.partition(".")[0] not in ("relrl", "abc", "builtins"))
    members = ((name, getattr(x, "__func__", x)) for each in own for name, x in each.items())
    return [
        (name, x)
        for name, x in members
        if isinstance(x, FunctionType) or (isinstance(x, int | float | str | tuple) and not name.startswith("__"))
    ]
