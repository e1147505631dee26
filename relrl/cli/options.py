"""The arguments that several commands take, and how results are printed."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any

import typer

Files = Annotated[list[str], typer.Argument(help="A task's files, in any order, or the name of a bundled task.")]
Problem = Annotated[str | None, typer.Option(help="The problem to take, where the files hold several.")]
Seed = Annotated[int, typer.Option(help="Seeds the run, and the problem of a randomised bundled task.")]
Horizon = Annotated[int | None, typer.Option(help="Steps per episode. By default the task's, or else 1,000.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def report(as_json: bool, result: Any, lines: Sequence[str]) -> None:
    print(json.dumps(_finite(result), indent=2) if as_json else "\n".join(lines))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
