"""The commands that ask about a task."""

from pathlib import Path
from typing import Annotated

import typer

import relrl
from relrl.cli.options import Files, Json, Problem, Seed, report


def check(files: Files, problem: Problem = None, seed: Seed = 0, as_json: Json = False) -> None:
    """Print every error in a task's files, or else its sizes.

    Example: relrl check domain.rddl instance.rddl
    """
    task = relrl.load(*files, problem=problem, seed=seed)
    facts = {
        "domain": task.domain,
        "problem": task.name,
        "fluents": task.fluents.size,
        "actions": task.actions.size,
        "horizon": task.horizon,
        "discount": task.discount,
    }
    report(as_json, facts, [f"{name:<9} {'none' if value is None else value}" for name, value in facts.items()])


def query(
    files: Files,
    program: Annotated[str, typer.Option("--program", "-p", help="ASP rules for 'answer', or a file of them.")],
    problem: Problem = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run an ASP query on a task's initial state.

    Example: relrl query tireworld-3 -p "answer(To) :- vehicle_at(From), road(From, To)."
    """
    is_text = "answer" in program and program.rstrip().endswith(".")
    answers = relrl.query(relrl.load(*files, problem=problem, seed=seed), program if is_text else Path(program))
    report(as_json, answers, [", ".join(map(str, answer)) or "yes" for answer in answers] or ["no answers"])


def solve(
    files: Files,
    objective: Annotated[str, typer.Option(help="What to maximise: 'reward' or 'goal'.")] = "reward",
    problem: Problem = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compute a task's exact optimal value.

    Example: relrl solve tireworld-3
    """
    solution = relrl.solve(relrl.load(*files, problem=problem, seed=seed), objective=objective)
    result = {"objective": objective, "value": solution.value, "states": solution.states}
    report(as_json, result, [f"value   {solution.value:.6g}", f"states  {solution.states:,}"])
