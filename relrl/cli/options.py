"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Files = Annotated[list[str], Argument(help="A task's files, in any order, or a name that 'relrl tasks' lists.")]
Problem = Annotated[str | None, Option(metavar="NAME", help="The problem to take, where the files hold several.")]
Rules = Annotated[Path | None, Option(metavar="FILE", help="ASP background knowledge.")]
Seed = Annotated[int, Option(help="Seeds the run, and the problem of a randomised bundled task.")]
Horizon = Annotated[int | None, Option(help="Steps per episode. By default the task's, or else 1,000.")]
Hidden = Annotated[
    list[str] | None, Option(metavar="NAME", help="A static predicate that the agent does not know. Repeatable.")
]
Changes = Annotated[
    list[str] | None,
    Option("--state", metavar="ATOM[=VALUE]", help="A change to the initial state, such as 'at(a)=false'. Repeatable."),
]
Code = Annotated[
    Path | None, Option(metavar="FILE", help="A Python file to run, whose agent classes can then be named and loaded.")
]
Jobs = Annotated[int | None, Option(help="How many processes to run. By default, one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on instead.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
