"""The commands that list tasks and check them."""

from typing import Annotated, Any

import typer

import relrl
from relrl.cli.inputs import load_task
from relrl.cli.options import Files, Json, Problem, Rules, Seed
from relrl.cli.printing import report
from relrl.errors import Error
from relrl.tables import text_table


def tasks(
    everything: Annotated[bool, typer.Option("--all", help="List rddlrepository's problems too.")] = False,
    as_json: Json = False,
) -> None:
    """List the tasks that load by name.

    relrl tasks
    relrl tasks --all | grep ippc2014
    """
    from relrl.bundled import TASKS, repository

    bundled = [
        {"name": name, "domain": task.domain, "fluents": task.fluents.size, "horizon": task.horizon}
        for name, task in ((name, relrl.load(name)) for name in TASKS)
    ]
    archived = {name: repository.instances(name) for name in repository.folders()}
    parts = [text_table([list(bundled[0]), *([x or "" for x in row.values()] for row in bundled)]), ""]
    if everything and archived:
        parts.append(text_table([["NAME", "N, for NAME:N"], *([x, " ".join(archived[x])] for x in archived)]))
    elif archived:
        parts.append(f"rddlrepository adds {len(archived)} problems, which --all lists. NAME:5 is instance 5 of one.")
    else:
        parts.append("With the rddlrepository package installed, its problems load by name too.")
    report(as_json, {"bundled": bundled, "rddlrepository": archived}, *parts)


def check(files: Files, problem: Problem = None, rules: Rules = None, seed: Seed = 0, as_json: Json = False) -> None:
    """Print a task's errors, or its sizes and likely mistakes.

    It also infers the task's contexts, and plays it for a thousand random steps. Only errors make it exit with 2.

    relrl check domain.rddl instance.rddl
    relrl check SysAdmin_MDP_ippc2011:3 --json
    """
    try:
        found = relrl.check(load_task(files, problem, rules, seed))
    except Error as error:
        if as_json:
            report(True, {"errors": [_located(x) for x in (error, *getattr(error, "others", ()))]})
        raise
    warnings = [{"kind": x.kind, "subject": x.subject} | _located(x) for x in found.warnings]
    report(as_json, found.sizes | {"contexts": found.contexts, "warnings": warnings, "errors": []}, found)


def _located(fault: Any) -> dict[str, Any]:
    place = {name: getattr(fault.position, name, None) for name in ("path", "line", "column")}
    return {"message": fault.message} | place
