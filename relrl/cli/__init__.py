"""The `relrl` command: thin wrappers over the public API, which they import only once they run."""

import atexit
import gc
import inspect
import io
import sys
import textwrap
import warnings
from typing import Annotated

import typer

from relrl.cli import experiments, inspecting, playing, reasoning, training
from relrl.errors import ArgumentError, Error

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _with_examples(text: str | None) -> str:
    """The last paragraph of a command's docstring holds its examples. A backspace keeps their lines apart."""
    prose, _, examples = inspect.cleandoc(text or "").rpartition("\n\n")
    return f"{prose}\n\n\b\nExamples:\n{textwrap.indent(examples, '  ')}"


def _show_version(wanted: bool) -> None:
    if wanted:
        from relrl.versions import versions

        print(f"relrl {versions()['relrl']}")
        raise typer.Exit


def _relrl(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Relational reinforcement learning on RDDL and PPDDL tasks.

    Results go to standard output, and progress and errors to standard error. Bad input exits with 2.

    relrl check domain.rddl instance.rddl
    relrl train recon-3 --test recon-6 --save recon.agent
    relrl explain recon.agent
    """


app.callback(help=_with_examples(_relrl.__doc__))(_relrl)
for _command in (
    inspecting.tasks,
    inspecting.check,
    reasoning.query,
    reasoning.determinize,
    playing.simulate,
    reasoning.solve,
    reasoning.audit,
    training.train,
    playing.evaluate,
    playing.explain,
    experiments.experiment,
    experiments.reproduce,
):
    app.command(help=_with_examples(_command.__doc__))(_command)


def main() -> None:
    # Walking numba's many objects, while they are imported and again at exit, would take a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="relrl")
    except Error as error:
        if isinstance(error, ArgumentError):
            error.word_for_commands()
        print(error, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        sys.exit(2)
