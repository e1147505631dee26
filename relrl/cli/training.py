"""The command that trains."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import relrl
from relrl.agents.catalogue import AGENTS
from relrl.cli.inputs import load_tasks_and_tests, saved_agent, settings_from, users_agents
from relrl.cli.options import Code, Horizon, Json, Overwrite, Rules
from relrl.cli.printing import remark, report
from relrl.cli.scores import score_table, scores
from relrl.errors import InputError
from relrl.experiments.interrupts import HeldInterrupt, interrupted_by_termination
from relrl.images import image_format
from relrl.outputs import require_writable
from relrl.wording import counted

_DEFAULT_AGENT = "first-order"


def train(
    files: Annotated[list[str], Argument(help="A domain's file and its problems' files, or tasks' names.")],
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{', '.join(AGENTS)}, or a class in --code. By default {_DEFAULT_AGENT}."),
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A keyword of the agent's class. Repeatable.")
    ] = None,
    episodes: Annotated[int | None, Option(help="Episodes of training. By default 1,500; for policy, 60 s.")] = None,
    seconds: Annotated[float | None, Option(help="Seconds of training.")] = None,
    epsilon: Annotated[float | None, Option(help="The first chance of a random action. It falls to 0.")] = None,
    horizon: Horizon = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="TASK", help="A task's name, or a problem or its file, to test on. Repeatable."),
    ] = None,
    beside: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Another agent to train by its defaults, and to test. Repeatable."),
    ] = None,
    test_episodes: Annotated[int, Option(min=0, help="Episodes of each test.")] = 200,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the agent here, after Ctrl-C too.")] = None,
    start: Annotated[Path | None, Option("--from", metavar="FILE", help="Start from a saved agent.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --save, or else in --from.")] = False,
    plot: Annotated[Path | None, Option(metavar="IMAGE", help="Draw the learning curve.")] = None,
    overwrite: Overwrite = False,
    problem: Annotated[list[str] | None, Option(metavar="NAME", help="Train only on this problem. Repeatable.")] = None,
    rules: Rules = None,
    code: Code = None,
    seed: Annotated[int | None, Option(help="Seeds the run, and a randomised bundled task. By default 0.")] = None,
    as_json: Json = False,
) -> None:
    """Train an agent, and test it beside the baselines.

    Several problems take turns. Ctrl-C saves what was learnt.

    relrl train recon-3 --test recon-6 --save recon.agent
    relrl train domain.rddl p1.rddl p2.rddl --test p9.rddl --seconds 30
    relrl train maze-25 --agent rmax --set hidden=wall --set m=5 --episodes 300
    relrl train recon-3 --save recon.agent --resume
    """
    if resume and save and (save.exists() or not start):
        start = save
    if resume and not start:
        raise InputError("--resume needs the saved agent, as --save or as --from.")
    keywords, own = settings_from(settings or ()), users_agents(code)
    learner = _learner(agent, keywords, start, resume, own, seed or 0)
    rivals = {name: _learner(name, {}, None, False, own, seed or 0) for name in beside or ()}
    _check_outputs(learner, save, overwrite or (resume and start == save), plot, overwrite)
    if seed is None:
        seed = learner.last_run.seed if resume and learner.last_run else 0
    tasks, tests = load_tasks_and_tests(files, problem or (), test or (), rules, seed)
    schedule: dict[str, Any] = {"seconds": seconds, "seed": seed, "horizon": horizon, "epsilon": epsilon}
    history = _trained(learner, save, partial(relrl.train, learner, tasks, episodes, resume=resume, **schedule))
    if plot:
        history.plot(plot)
    result = {"task": ", ".join(task.name for task in tasks), "seed": seed, "saved": save and str(save)}
    horizon = learner.last_run.horizon if resume else horizon
    tests = (tests or {task.name: task for task in tasks}) if test_episodes else {}
    with _reporting(as_json, result, history, getattr(learner, "practises", False)) as (found, parts):
        for rival in rivals.values() if tests else ():
            relrl.train(rival, tasks, seed=seed, horizon=horizon)
        for name, task in tests.items():
            found[name] = scores({"agent": learner, **rivals}, task, test_episodes, seed=seed, horizon=horizon)
            parts += ["", score_table(name, task, test_episodes, found[name])]


def _trained(learner: Any, save: Path | None, run: Callable[[], relrl.Result]) -> relrl.Result:
    """Trains and saves. Where there is a file to save to, a scheduler's SIGTERM counts as Ctrl-C."""
    with interrupted_by_termination() if save else nullcontext():
        try:
            history = run()
            if save:
                with HeldInterrupt():
                    learner.save(save)
        except KeyboardInterrupt:
            _rescue(learner, save)
            raise
    return history


@contextmanager
def _reporting(
    as_json: bool, result: dict[str, Any], history: relrl.Result, is_practice: bool
) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """Collects the tests' scores and tables. If a test fails, the training is still reported."""
    found: dict[str, Any] = {}
    ending = "" if is_practice else f" The last tenth returned {history.final:.4g}."
    parts = [f"Trained on {result['task']} for {counted(len(history.returns), 'episode')}.{ending}"]
    try:
        yield found, parts
    finally:
        curves = {"returns": history.returns.tolist(), "steps": history.steps.tolist()}
        report(as_json, result | curves | {"tests": found}, *parts)


def _learner(
    name: str | None, settings: dict[str, Any], start: Path | None, resume: bool, own: Mapping[str, Any], seed: int
) -> Any:
    from relrl.experiments.entrants import new_agent

    if start is None:
        return new_agent(own.get(name or "", name or _DEFAULT_AGENT), settings, seed)
    learner = saved_agent(start, own)
    if name or settings:
        # The first command, with --resume added, has to work.
        asked = new_agent(own.get(name, name) if name else type(learner), settings, seed)
        if not resume or type(asked) is not type(learner) or _differ(asked, learner, settings):
            raise InputError(f"'{start}' holds {learner!r}, whose kind and settings stay. Leave out --agent and --set.")
    return learner


def _differ(one: relrl.Agent, other: relrl.Agent, names: Mapping[str, Any]) -> bool:
    return any(one.settings().get(name) != other.settings().get(name) for name in names)


def _check_outputs(learner: Any, save: Path | None, replaces: bool, plot: Path | None, overwrite: bool) -> None:
    if plot and save and os.path.realpath(plot) == os.path.realpath(save):
        raise InputError(f"--save and --plot both name '{save}', so the curve would replace the agent.")
    if plot:
        image_format(plot)
        require_writable(plot, overwrite)
    if save:
        require_writable(save, replaces)
        if not isinstance(learner, relrl.Agent):
            raise InputError(f"{type(learner).__name__} cannot be saved, since it is no subclass of relrl.Agent.")
        learner.snapshot()


def _rescue(learner: Any, save: Path | None) -> None:
    """Without --save, what was learnt goes to a new file in the working folder."""
    run = getattr(learner, "last_run", None)
    if not isinstance(learner, relrl.Agent) or run is None or not (run.done or save):
        return
    names = (Path(f"interrupted-{number}.agent") for number in itertools.count(1))
    path = save or next(name for name in names if not name.exists())
    try:
        learner.save(path)
    except InputError as error:
        remark(f"Stopped after {counted(run.done, 'episode')}, but {error}")
    else:
        options = "--resume" if save else f"--resume --save {path}"
        remark(f"Stopped after {counted(run.done, 'episode')}, and saved. To go on, add {options}")
