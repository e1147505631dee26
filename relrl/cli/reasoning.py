"""The commands that reason about a task."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import relrl
from relrl.cli.inputs import changed_state, load_task
from relrl.cli.options import Changes, Files, Hidden, Json, Overwrite, Problem, Rules, Seed
from relrl.cli.printing import report
from relrl.outputs import require_writable, writable_folder, write_text

Method = Annotated[Literal["ao", "fsa"], Option(help="All outcomes, or the likeliest one in free space.")]


def query(
    files: Files,
    program: Annotated[str, Option("--program", "-p", help="ASP rules for 'answer', or a file of them.")],
    changes: Changes = None,
    cautious: Annotated[bool, Option("--cautious", help="Only answers that hold in every answer set.")] = False,
    problem: Problem = None,
    rules: Rules = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run an ASP query on a state of a task.

    relrl query tireworld-3 -p "answer(To) :- vehicle_at(From), road(From, To)."
    relrl query tireworld-3 -p "answer(A) :- applicable(A)." --state hasspare
    """
    from relrl.reasoning.loading import is_program

    task = load_task(files, problem, rules, seed)
    state = changed_state(task, changes)
    answers = relrl.query(task, program if is_program(program) else Path(program), state, cautious)
    report(as_json, answers, *([", ".join(map(str, answer)) or "yes" for answer in answers] or ["no answers"]))


def determinize(
    files: Files,
    method: Method = "ao",
    hidden: Hidden = None,
    output: Annotated[Path | None, Option(metavar="FOLDER", help="Write domain.pddl and problem.pddl here.")] = None,
    overwrite: Overwrite = False,
    problem: Problem = None,
    rules: Rules = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make a task deterministic.

    A PPDDL task is printed as classical PDDL. For an RDDL task, the new task's action fluents are printed.

    relrl determinize maze-25 --method fsa --hidden wall --output classical
    relrl determinize tireworld-3
    """
    task = relrl.determinize(load_task(files, problem, rules, seed), method, hidden or ())
    actions = [str(relrl.GroundAtom(x.name, x.types)) for x in task.vocabulary.actions.values()]
    result: dict[str, Any] = {"method": method, "fluents": task.fluents.size, "actions": actions, "pddl": None}
    if task.model.schemas is None and output is None:
        report(as_json, result, f"Determinized by {method.upper()}, {task.name} has these action fluents:", *actions)
        return
    text = task.to_pddl()
    result["pddl"] = {"domain": text.domain, "problem": text.problem}
    paths = {writable_folder(output) / f"{name}.pddl": half for name, half in result["pddl"].items()} if output else {}
    for path in paths:
        require_writable(path, overwrite)
    report(as_json, result, *([str(write_text(*pair)) for pair in paths.items()] or [text.rstrip()]))


def solve(
    files: Files,
    objective: Annotated[Literal["reward", "goal"], Option(help="Expected reward, or goal probability.")] = "reward",
    horizon: Annotated[int | None, Option(help="By default, the task's.")] = None,
    discount: Annotated[float | None, Option(help="By default, the task's.")] = None,
    problem: Problem = None,
    rules: Rules = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compute a task's exact optimal value.

    relrl solve tireworld-3
    relrl solve domain.pddl problem.pddl --objective goal
    """
    task = load_task(files, problem, rules, seed)
    solution = relrl.solve(task, objective, horizon=horizon, discount=discount)
    action = None if task.is_terminal(task.initial_state) else str(solution.act(task, task.initial_state))
    result = {"objective": objective, "value": solution.value, "states": solution.states, "action": action}
    lines = [f"value   {solution.value:.6g}", f"states  {solution.states:,}", f"action  {action or 'none'}"]
    report(as_json, result, *lines)


def audit(
    files: Files,
    method: Method = "ao",
    hidden: Hidden = None,
    rho: Annotated[float, Option(help="The paper's rescaling of rewards.")] = 1.0,
    problem: Problem = None,
    rules: Rules = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Decide whether a knowledge model is admissible.

    relrl audit maze-25 --hidden wall --rho 0.8
    """
    found = relrl.audit(load_task(files, problem, rules, seed), method, hidden or (), rho=rho)
    result: dict[str, Any] = {"admissible": found.admissible, "states": found.states, "counterexample": None}
    verdict = f"Admissible in all {found.states:,} states."
    if case := found.counterexample:
        result["counterexample"] = {"state": str(case.state), "value": case.value, "optimal": case.optimal}
        verdict = f"Not admissible: the model can rate {case.state} at {case.value:.6g}, below its {case.optimal:.6g}."
    report(as_json, result, verdict)
