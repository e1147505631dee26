"""Agents as files. docs/saved-agents.md describes the format."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeVar, overload

from relrl.agents.catalogue import AGENTS, built_in, name_of
from relrl.agents.protocol import Agent
from relrl.agents.record import Run
from relrl.archives import FAULTS, damaged, read_archive, write_archive
from relrl.errors import InputError
from relrl.outputs import PathLike, as_path
from relrl.versions import versions

FORMAT, VERSION = "relrl agent", 1

AnyAgent = TypeVar("AnyAgent", bound=Agent)


def save_agent(agent: Agent, path: PathLike) -> None:
    """An earlier file is not replaced by one that relrl would refuse, as it does weights that are NaN."""

    def approve(saved: dict[str, Any]) -> None:
        try:
            _restored(type(agent), saved)
        except (*FAULTS, InputError) as error:
            raise InputError(f"'{path}' is kept, since this agent could not be loaded again: {error}") from None

    name, run = name_of(type(agent)), agent.last_run and agent.last_run.snapshot()
    header = {"format": FORMAT, "version": VERSION, "written_by": versions()["relrl"], "agent": name}
    replaces = name in AGENTS and os.path.exists(as_path(path))
    write_archive(path, header | {"run": run, "snapshot": agent.snapshot()}, approve if replaces else None)


@overload
def load_agent(path: PathLike) -> Any: ...
@overload
def load_agent(path: PathLike, kind: type[AnyAgent]) -> AnyAgent: ...
def load_agent(path: PathLike, kind: type[Agent] | None = None) -> Agent:
    """The agent that `save` wrote. A file never imports anything, so an agent of your own needs its class as `kind`."""
    if kind is not None and not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise InputError(f"kind must be a subclass of relrl.Agent, not {kind!r}.")
    agent = load_among(path, [kind] if kind else [])
    if kind and not isinstance(agent, kind):
        raise InputError(f"'{path}' holds a {type(agent).__name__}, not a {kind.__name__}.")
    return agent


def load_among(path: PathLike, own: Sequence[type[Agent]]) -> Agent:
    """One of relrl's agents, or else of these classes."""
    saved = read_archive(path)
    try:
        kind = _kind(saved, own, path)
    except FAULTS as error:
        raise damaged(path, error) from None
    try:
        return _restored(kind, saved)
    except (*FAULTS, InputError) as error:
        raise damaged(path, error) from None


def _restored(kind: type[Agent], saved: dict[str, Any]) -> Agent:
    agent = kind.restored(saved["snapshot"])
    agent.last_run = None if saved["run"] is None else Run.restored(saved["run"])
    return agent


def _kind(saved: dict[str, Any], own: Sequence[type[Agent]], path: PathLike) -> type[Agent]:
    if saved["format"] != FORMAT or saved["version"] < 1:
        raise ValueError("it holds no agent")
    if saved["version"] > VERSION:
        raise InputError(
            f"'{path}' is in version {saved['version']} of the format, which is newer than this relrl reads "
            f"(version {VERSION}). Upgrade relrl."
        )
    if saved["agent"] in AGENTS:
        return built_in(saved["agent"])
    name = saved["agent"].rpartition(":")[2]
    for kind in own:
        if kind.__name__ == name:
            return kind
    raise InputError(f"'{path}' holds a {name!r}, which is none of relrl's agents. Give its class, or its --code.")
