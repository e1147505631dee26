"""The `relrl` command: thin wrappers over the public API, which they import only once they run."""

import sys
import warnings

import typer

from relrl.cli import learning, reasoning
from relrl.errors import Error

app = typer.Typer(
    help="Relational reinforcement learning on RDDL and PPDDL tasks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    reasoning.check,
    reasoning.query,
    reasoning.solve,
    learning.train,
    learning.evaluate,
    learning.reproduce,
):
    app.command()(command)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except Error as error:
        print(error, file=sys.stderr)
        sys.exit(2)
