"""The texts of a task: its packaged domain, and a problem written for it."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import NamedTuple

from relrl.bundled.arguments import whole_number

DEFAULT_HORIZON = 40


class Files(NamedTuple):
    """The contents of a domain file and of a problem file."""

    domain: str
    problem: str


def packaged_text(filename: str) -> str:
    return resources.files("relrl.domains").joinpath(filename).read_text(encoding="utf-8")


def rddl_files(
    domain: str,
    instance: str,
    *,
    objects: Mapping[str, Sequence[str]],
    non_fluents: Iterable[str],
    initial_state: Iterable[str],
    horizon: int,
) -> Files:
    """The domain `<domain>.rddl` with an undiscounted instance that allows one action a step."""
    lines = [
        f"non-fluents {instance}_facts {{",
        f"    domain = {domain};",
        *_block("objects", (f"{kind} : {{{', '.join(names)}}}" for kind, names in objects.items())),
        *_block("non-fluents", non_fluents),
        "}",
        "",
        f"instance {instance} {{",
        f"    domain = {domain};",
        f"    non-fluents = {instance}_facts;",
        *_block("init-state", initial_state),
        "    max-nondef-actions = 1;",
        f"    horizon = {whole_number('horizon', horizon, 1)};",
        "    discount = 1.0;",
        "}",
    ]
    return Files(packaged_text(f"{domain}.rddl"), "\n".join(lines) + "\n")


def _block(keyword: str, entries: Iterable[str]) -> list[str]:
    """Nothing where there are no entries, since other parsers refuse an empty block."""
    lines = [f"        {entry};" for entry in entries]
    return [f"    {keyword} {{", *lines, "    };"] if lines else []
