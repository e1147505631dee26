"""The commands that train and evaluate."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import relrl
from relrl.cli.options import Files, Horizon, Json, Problem, Seed, report

_AGENTS = {"first-order": "FirstOrderAgent", "ground": "GroundAgent", "rmax": "RmaxAgent"}
_LAST_EPISODES = 100


def train(
    files: Files,
    agent: Annotated[Literal["first-order", "ground", "rmax"], typer.Option(help="The learner.")] = "first-order",
    episodes: Annotated[int, typer.Option(help="Episodes of training.")] = 1_500,
    test: Annotated[
        list[str] | None,
        typer.Option(help="A bundled task, or another problem file of the domain, to evaluate on. May be repeated."),
    ] = None,
    test_episodes: Annotated[int, typer.Option(help="Episodes of each evaluation.")] = 200,
    problem: Problem = None,
    horizon: Horizon = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train an agent, then evaluate it frozen, beside random play and the no-op.

    Example: relrl train recon-3 --test recon-6
    """
    task = relrl.load(*files, problem=problem, seed=seed)
    tests = {name: relrl.load(name, seed=seed, domain_from=files) for name in test or ()} or {task.name: task}
    learner = getattr(relrl, _AGENTS[agent])()
    history = relrl.train(learner, task, episodes, seed=seed, horizon=horizon)
    last = history.returns[-_LAST_EPISODES:]
    lines = [
        f"Trained on {task.name} for {episodes:,} episodes. The last {len(last)} returned {last.mean():.1f} on average."
    ]
    scores = {}
    for name, other in tests.items():
        scores[name] = _scores({"agent": learner}, other, test_episodes, seed, horizon)
        lines += ["", *_table(name, test_episodes, scores[name])]
    report(as_json, {"task": task.name, "returns": history.returns.tolist(), "tests": scores}, lines)


def evaluate(
    files: Files,
    episodes: Annotated[int, typer.Option(help="Episodes for each policy.")] = 200,
    problem: Problem = None,
    horizon: Horizon = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Evaluate random play and the no-op.

    Example: relrl evaluate domain.rddl instance.rddl --episodes 1000
    """
    task = relrl.load(*files, problem=problem, seed=seed)
    scores = _scores({}, task, episodes, seed, horizon)
    report(as_json, scores, _table(task.name, episodes, scores))


def reproduce(
    paper: Annotated[Literal["first-order", "pac-mdp"], typer.Argument(help="The paper.")],
    output: Annotated[Path | None, typer.Option(help="The folder to write to. By default, the paper's name.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer and shorter runs.")] = False,
    as_json: Json = False,
) -> None:
    """Redraw a paper's figures, with their data beside them.

    Example: relrl reproduce first-order --quick
    """
    folder = output or Path(paper)
    importlib.import_module(f"relrl.experiments.{paper.replace('-', '_')}").reproduce(folder, quick=quick)
    written = sorted(map(str, folder.iterdir()))
    report(as_json, written, written)


def _scores(
    policies: dict[str, Any], task: relrl.Task, episodes: int, seed: int, horizon: int | None
) -> dict[str, Any]:
    """The policies and the baselines. The no-op is None where the task does not always allow it."""
    scores: dict[str, Any] = {}
    for name, policy in {**policies, "random": "random", "noop": "noop"}.items():
        try:
            result = relrl.evaluate(policy, task, episodes, seed=seed, horizon=horizon)
            scores[name] = {"mean": result.mean, "sem": result.sem, "goal_rate": result.goal_rate}
        except relrl.PreconditionError:
            if name != "noop":
                raise
            scores[name] = None
    return scores


def _table(name: str, episodes: int, scores: dict[str, Any]) -> list[str]:
    rows = [
        f"  {policy:<7}{x['mean']:>9.1f} ± {x['sem']:<6.1f} goal {x['goal_rate']:>4.0%}"
        for policy, x in scores.items()
        if x
    ]
    return [f"Mean return on {name}, over {episodes:,} episodes:", *rows]
