"""The commands that put a policy to work, or look into it."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import relrl
from relrl.cli.inputs import changed_state, load_task, saved_agent, split_agents, users_agents
from relrl.cli.options import Changes, Code, Horizon, Json, Overwrite, Problem, Rules, Seed
from relrl.cli.printing import remark, report
from relrl.cli.scores import score_table, scores
from relrl.errors import InputError
from relrl.images import image_format
from relrl.outputs import require_writable
from relrl.tables import text_table

Files = Annotated[list[str], Argument(help="A task's files or name, and any saved agents, in any order.")]
Saved = Annotated[list[str] | None, Option("--agent", metavar="FILE", help="A saved agent, as among the FILES.")]


def simulate(
    files: Files,
    policy: Annotated[str, Option(help="'random', 'noop' or 'optimal', where no agent or action is given.")] = "random",
    agent: Saved = None,
    action: Annotated[list[str] | None, Option(help="The next action to take. Repeatable.")] = None,
    horizon: Annotated[int | None, Option("--horizon", "--steps", help="The most steps to take.")] = None,
    problem: Problem = None,
    rules: Rules = None,
    code: Code = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play one episode, and print what each step changed.

    relrl simulate tireworld-3 --policy optimal --steps 8
    relrl simulate tireworld-3 --action "move-car(la1a1, la2a1)" --action "loadtire(la2a1)"
    relrl simulate recon-6 recon.agent
    """
    agents, files = _agents(files, agent, code)
    if len(agents) + bool(action) + (policy != "random") > 1:
        raise InputError("give only one of a saved agent, --action and --policy.")
    task = load_task(files, problem, rules, seed)
    chosen: Any = action or next(iter(agents.values()), relrl.solve(task) if policy == "optimal" else policy)
    trace = relrl.simulate(task, chosen, seed=seed, horizon=horizon)
    steps = [{"action": str(x.action), "reward": x.reward, "changes": _named(x.changes.items())} for x in trace.steps]
    result = {"start": _named(trace.start.items()), "steps": steps, "ending": trace.ending, "return": trace.total}
    report(as_json, result, trace)


def evaluate(
    files: Files,
    agent: Saved = None,
    episodes: Annotated[int, Option(help="Episodes for each policy.")] = 200,
    horizon: Horizon = None,
    problem: Problem = None,
    rules: Rules = None,
    code: Code = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Evaluate saved agents, random play and the no-op.

    relrl evaluate recon-6 recon.agent
    relrl evaluate domain.rddl instance.rddl --episodes 10000
    """
    agents, files = _agents(files, agent, code)
    task = load_task(files, problem, rules, seed)
    named = {"agent" if len(agents) == 1 else path: policy for path, policy in agents.items()}
    found = scores(named, task, episodes, seed=seed, horizon=horizon)
    report(as_json, found, score_table(task.name, task, episodes, found))


def explain(
    files: Files,
    agent: Saved = None,
    top: Annotated[int, Option(min=1, help="How many features of each action, or actions of the state.")] = 5,
    draw: Annotated[
        Path | None,
        Option(metavar="IMAGE", help="Draw the features' lattice, or else the values and visits in a maze."),
    ] = None,
    changes: Changes = None,
    overwrite: Overwrite = False,
    problem: Problem = None,
    rules: Rules = None,
    code: Code = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show what a saved agent has learnt.

    That is its heaviest features and, given a task, how it rates the actions of a state.

    relrl explain recon.agent --top 3 --draw lattice.png
    relrl explain maze.agent maze-25 --draw maze.png
    """
    agents, files = _agents(files, agent, code)
    if len(agents) != 1:
        raise InputError("explain needs one saved agent. 'relrl train TASK --save my.agent' makes one.")
    if draw:
        image_format(draw)
        require_writable(draw, overwrite)
    (learner,) = agents.values()
    # An agent explains itself in general, or in a state of a task, or not at all. Its parameters tell which.
    takes = inspect.signature(learner.explain).parameters if hasattr(learner, "explain") else {}
    is_general = "top" in takes and "task" not in takes
    if not is_general and not files:
        raise InputError(f"a {type(learner).__name__} is explained in a state of a task. Give the task too.")
    explanation = learner.explain(top, draw) if is_general else None
    ratings, table = None, None
    if files:
        task = load_task(files, problem, rules, seed)
        state = changed_state(task, changes)
        if "task" in takes:
            explanation = learner.explain(task, state, **{"top": top} if "top" in takes else {})
        if (ratings := _ratings(learner, task, state, optional=explanation is not None)) is not None:
            rows = [[name, f"{value:.4g}"] for name, value in ratings.items()]
            table = f"In {state}:\n{text_table([['action', 'value'], *rows[:top]], '  ')}"
        if draw and "draw" not in takes:
            relrl.plot_maze(learner, task, draw)
    result = {"agent": repr(learner), **_fields(explanation), "q_values": ratings}
    report(as_json, result, "\n\n".join(filter(None, [result["agent"], result["text"], table])))


def _agents(files: list[str], given: list[str] | None, code: Path | None) -> tuple[dict[str, Any], list[str]]:
    """The saved agents by their paths, and the other files."""
    (paths, rest), own = split_agents(files), users_agents(code)
    return {path: saved_agent(path, own) for path in [*paths, *(given or ())]}, rest


def _ratings(learner: Any, task: relrl.Task, state: relrl.State, optional: bool) -> dict[str, Any] | None:
    """The best first. An explanation stands without them, where the joint actions are too many to list."""
    try:
        return _named(sorted(learner.q_values(task, state).items(), key=lambda pair: -pair[1]))
    except relrl.LimitError as error:
        if not optional:
            raise
        remark(f"The actions' values are left out. {error}")
        return None


def _named(pairs: Any) -> dict[str, Any]:
    return {str(name): value for name, value in pairs}


def _fields(explanation: Any) -> dict[str, Any]:
    """Its text, and its features or its concepts if it has any."""
    fields: dict[str, Any] = {"text": None if explanation is None else str(explanation), "features": None}
    if hasattr(explanation, "features"):
        pairs = (pair for features in explanation.features.values() for pair in features)
        fields["features"] = [{"action": x.action, "literals": list(x.literals), "weight": float(y)} for x, y in pairs]
    return fields | {"concepts": dict(explanation.concepts) if hasattr(explanation, "concepts") else None}
