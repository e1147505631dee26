"""The commands that repeat runs and draw figures."""

from __future__ import annotations

import importlib
import inspect
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import relrl
from relrl.cli.inputs import users_agents
from relrl.cli.options import Cluster, Code, Jobs, Json, Overwrite
from relrl.cli.printing import remark, report
from relrl.errors import InputError, suggestion

_NOT_IN_FILES = ("output", "overwrite", "jobs", "cluster", "progress")
"""A file says what to run. Only the command line says where, and what may be replaced."""


def experiment(
    file: Annotated[Path, Argument(help="A TOML file with the keywords of relrl.experiment.")],
    output: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where to write. By default, the file's path without its suffix.")
    ] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Run agents × tasks × seeds, and write tables and curves.

    Run it again after a kill, or with more seeds or agents, and it does only what is missing.

    \b
    A file looks like this, with paths that start from its own folder:
        agents = ["first-order", "ground", "random"]
        tasks = ["recon-3", ["domain.rddl", "instance.rddl"]]
        seeds = 10
        episodes = 1500

    relrl experiment study.toml
    relrl experiment study.toml --cluster tcp://127.0.0.1:8786
    """
    from relrl.experiments.trials import OUTPUTS

    keywords, folder = _keywords(file), output or file.with_suffix("" if file.suffix else ".results")
    keywords["agents"] = _with_own(keywords["agents"], users_agents(code))
    target = folder.resolve()
    with chdir(file.parent), _resumable():
        trials = relrl.experiment(**keywords, output=target, overwrite=overwrite, jobs=jobs, cluster=cluster)
    written = [str(folder / name) for name in OUTPUTS]
    report(as_json, {"summary": trials.summary(), "files": written}, repr(trials), "", *written)


def reproduce(
    paper: Annotated[Literal["first-order", "pac-mdp"], Argument(help="The paper.")],
    output: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where to write. By default, the paper's name.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Fewer and shorter runs.")] = False,
    defaults: Annotated[bool, Option("--defaults", help="relrl's settings, in place of the paper's.")] = False,
    runs: Annotated[int | None, Option(help="Seeds for each curve. By default, as in the paper.")] = None,
    episodes: Annotated[int | None, Option(help="Episodes of each run. By default, as in the paper.")] = None,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Redraw a paper's figures, with their data beside them.

    Run it again after a kill, and it does only what is missing.

    relrl reproduce first-order --quick
    relrl reproduce pac-mdp --output figures
    """
    module = importlib.import_module(f"relrl.experiments.{paper.replace('-', '_')}")
    options = {"runs": runs, "episodes": episodes, "overwrite": overwrite, "jobs": jobs, "cluster": cluster}
    if defaults and paper != "first-order":
        raise InputError("--defaults applies only to the first-order paper.")
    with _resumable():
        paths = module.reproduce(output or Path(paper), quick, **options, **{"defaults": True} if defaults else {})
    report(as_json, list(map(str, paths)), *paths)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        remark("Stopped. The finished runs are kept: the same command, without --overwrite, does the rest.")
        raise


def _keywords(file: Path) -> dict[str, Any]:
    from relrl.parsing import read

    try:
        keywords = tomllib.loads(read(file).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: this is not TOML: {error}.") from None
    known = [name for name in inspect.signature(relrl.experiment).parameters if name not in _NOT_IN_FILES]
    for name in (name for name in keywords if name not in known):
        hint = " It belongs on the command line." if name in _NOT_IN_FILES else suggestion(name, known)
        raise InputError(f"{file}: unknown key '{name}'.{hint or ' The keys are ' + ', '.join(known) + '.'}")
    for name in (name for name in ("agents", "tasks") if name not in keywords):
        raise InputError(f"{file}: the key '{name}' is missing.")
    return keywords


def _with_own(agents: Any, own: Mapping[str, Any]) -> Any:
    """The agents, with the user's classes in place of their names."""

    def resolved(given: Any, label: str | None = None) -> Any:
        if isinstance(given, dict) and isinstance(kind := given.get("kind", label), str):
            return given | {"kind": own.get(kind, kind)}
        return own.get(given, given) if isinstance(given, str) else given

    if isinstance(agents, dict):
        return {label: resolved(given, label) for label, given in agents.items()}
    return list(map(resolved, agents)) if isinstance(agents, list) else resolved(agents)
