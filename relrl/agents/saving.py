"""Agents as files. docs/saved-agents.md describes the format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar, overload

from relrl.agents.catalogue import AGENTS, built_in, name_of
from relrl.agents.protocol import Agent
from relrl.agents.record import Run
from relrl.archives import FAULTS, damaged, read_archive, write_archive
from relrl.errors import InputError
from relrl.outputs import PathLike
from relrl.versions import versions

FORMAT, VERSION = "relrl agent", 1

Kind = TypeVar("Kind", bound=Agent)


def save_agent(agent: Agent, path: PathLike) -> None:
    header = {"format": FORMAT, "version": VERSION, "written_by": versions()["relrl"], "agent": name_of(type(agent))}
    write_archive(path, header | {"run": agent.last_run and agent.last_run.snapshot(), "snapshot": agent.snapshot()})


@overload
def load_agent(path: PathLike) -> Any: ...
@overload
def load_agent(path: PathLike, kind: type[Kind]) -> Kind: ...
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
        try:
            agent = kind.restored(saved["snapshot"])
            agent.last_run = saved["run"] and Run.restored(saved["run"])
        except InputError as error:
            raise damaged(path, error) from None
    except FAULTS as error:
        raise damaged(path, error) from None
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
    for kind in (kind for kind in own if kind.__name__ == name):
        return kind
    raise InputError(f"'{path}' holds a {name!r}, which is none of relrl's agents. Give its class, or its --code.")
