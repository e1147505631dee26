"""`experiment`: every agent on every task, with every seed."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from relrl import arguments, limits
from relrl.agents.protocol import Agent
from relrl.agents.record import Run
from relrl.errors import Error, InputError, suggestion
from relrl.experiments.entrants import Entrant, entrant
from relrl.experiments.labels import labelled
from relrl.experiments.repeats import case_keys, repeat
from relrl.experiments.results import Result
from relrl.experiments.runner import Runner
from relrl.experiments.runs import evaluate, train
from relrl.experiments.trials import OUTPUTS, Trial, Trials
from relrl.experiments.venues import Venue, venues
from relrl.outputs import PathLike
from relrl.simulation.task import Task
from relrl.versions import versions


class _Schedule(NamedTuple):
    seed: int
    episodes: int | None
    seconds: float | None
    horizon: int | None
    epsilon: float | None


def experiment(
    agents: Mapping[str, Any] | Sequence[Any],
    tasks: Mapping[str, Any] | Sequence[Any],
    seeds: int | Iterable[int] = 5,
    *,
    episodes: int | None = None,
    seconds: float | None = None,
    horizon: int | None = None,
    epsilon: float | Mapping[str, float] | None = None,
    tests: Mapping[str, Any] | Sequence[Any] = (),
    test_episodes: int = 200,
    output: PathLike | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    cluster: Any = None,
    progress: bool | None = None,
) -> Trials:
    """Trains a fresh copy of each agent on each task with each seed, and then evaluates it frozen.

    It is evaluated on the `tests` of its domain, or else on its own task. `output` is a folder for the tables and the
    learning curves. It also keeps each run as it ends, so that a second call does only what is missing. Without
    `seconds`, the results do not depend on `jobs` or `cluster`. docs/experiments.md lists the ways to name things.
    """
    agents, numbers = labelled("agents", agents), _seeds(seeds)
    training = {label: venues(given) for label, given in labelled("tasks", tasks).items()}
    testing = {label: venues(given) for label, given in labelled("tests", tests).items()} if tests else {}
    epsilons, test_episodes = _epsilons(epsilon, agents), arguments.whole("test_episodes", test_episodes)
    limits.RUNS.check(len(agents) * len(training) * len(numbers), "The experiment")
    cases = {}  # The arguments of `_trial`.
    for seed in numbers:
        exams = {label: venue(seed) for label, venue in testing.items()}
        _require_domains(exams, [venue(seed) for venue in training.values()])
        for label, given in agents.items():
            schedule = _checked(_Schedule(seed, episodes, seconds, horizon, epsilons.get(label)))
            agent = entrant(label, given, seed)
            for name, venue in training.items():
                own = _exams(exams, name, venue(seed)) if test_episodes else {}
                cases[label, name, seed] = agent, venue(seed), schedule, own, test_episodes
    if output is None:
        outcomes = repeat(_trial, list(cases.values()), jobs, "runs", progress, cluster=cluster)
    else:
        marks = [f"{key} {names}" for names, key in zip(cases, case_keys(_trial, list(cases.values())), strict=True)]
        runner = Runner(output, marks, OUTPUTS, overwrite=overwrite, jobs=jobs, cluster=cluster, progress=progress)
        outcomes = runner.repeat(_trial, list(cases.values()), "runs")
    found = dict(zip(cases, outcomes, strict=True))
    order = [(label, name, seed) for name in training for label in agents for seed in numbers]
    trials = Trials(_read(names, found[names]) for names in order)
    for note in dict.fromkeys(f"'{names[0]}' {note}" for names in order for note in found[names]["notes"]):
        warnings.warn(note, stacklevel=2)
    for other in sorted({trial.facts["relrl"] for trial in trials} - {versions()["relrl"]}):
        warnings.warn(f"some runs were made by relrl {other}. To make them again, use overwrite.", stacklevel=2)
    if output is not None:
        trials.write(runner.results_folder())
    return trials


def _trial(
    entrant: Entrant, venue: Venue, schedule: _Schedule, exams: Mapping[str, Venue], test_episodes: int
) -> dict[str, Any]:
    agent, shared = entrant.fresh(), {"seed": schedule.seed, "horizon": schedule.horizon, "progress": False}
    try:
        if isinstance(agent, str):
            history = _baseline(agent, venue.tasks, schedule.episodes or Agent.default_episodes or 1, shared)
        else:
            history = train(agent, venue.tasks, **schedule._asdict(), progress=False)
    except Error as error:
        error.add_note(f"This was in the run of {entrant.kind} on {venue.tasks[0].name}, with seed {schedule.seed}.")
        raise
    scores, notes = {}, []
    for label, exam in exams.items():
        try:
            scores[label] = vars(evaluate(agent, exam.tasks[0], test_episodes, **shared))  # type: ignore[arg-type]
        except InputError as error:
            notes.append(f"was not tested on '{label}': {error.message}")
    run = getattr(agent, "last_run", None)
    facts = {
        "kind": entrant.kind,
        "settings": entrant.settings,
        "domain": venue.tasks[0].domain,
        "problem": " ".join(task.name for task in venue.tasks),
        "seconds": schedule.seconds if run is None else run.seconds,
        "horizon": venue.tasks[0].episode_length(schedule.horizon),
        "epsilon": schedule.epsilon if run is None else run.epsilon,
    }
    return {"history": vars(history), "tests": scores, "notes": notes, "facts": facts | versions()}


def _baseline(policy: str, tasks: Sequence[Task], episodes: int, options: dict[str, Any]) -> Result:
    """The tasks take turns, as they do in training."""
    counts = [len(range(place, episodes, len(tasks))) for place in range(len(tasks))]
    return Result.in_turn([evaluate(policy, task, n, **options) for task, n in zip(tasks, counts, strict=True) if n])


def _read(names: tuple[str, str, int], outcome: dict[str, Any]) -> Trial:
    tests = {label: Result(**fields) for label, fields in outcome["tests"].items()}
    return Trial(*names, Result(**outcome["history"]), tests, outcome["facts"])


def _checked(schedule: _Schedule) -> _Schedule:
    """Making a run refuses a bad schedule now, and not in a worker."""
    seed, episodes, seconds, horizon, epsilon = schedule
    Run([], 1 if episodes is None else episodes, seconds, seed, horizon, 0 if epsilon is None else epsilon)
    return schedule


def _exams(exams: Mapping[str, Venue], name: str, venue: Venue) -> dict[str, Venue]:
    """One task each. Where a label stands for several, their problems' names tell them apart."""
    suited = {label: x for label, x in exams.items() if x.tasks[0].domain == venue.tasks[0].domain} or {name: venue}
    found = {}
    for label, exam in suited.items():
        if len(exam.tasks) == 1:
            found[label] = exam
        else:
            found |= {f"{label}: {task.name}": Venue((task,)) for task in exam.tasks}
    return found


def _require_domains(exams: Mapping[str, Venue], training: Iterable[Venue]) -> None:
    domains = {venue.tasks[0].domain for venue in training}
    for label, exam in exams.items():
        if exam.tasks[0].domain not in domains:
            raise InputError(f"the test '{label}' is of the domain '{exam.tasks[0].domain}', which no task trains on.")


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(arguments.whole("seeds", seeds, 1))
    numbers = [arguments.whole("a seed", seed) for seed in itertools.islice(seeds, limits.RUNS.value + 1)]
    if not numbers or len(set(numbers)) < len(numbers):
        raise InputError(f"seeds must be a count, or a list without repeats, not {numbers}.")
    return numbers


def _epsilons(epsilon: float | Mapping[str, float] | None, agents: Mapping[str, Any]) -> Mapping[str, float | None]:
    if not isinstance(epsilon, Mapping):
        return dict.fromkeys(agents, epsilon)
    for label in epsilon.keys() - agents.keys():
        raise InputError(f"epsilon is given for '{label}', which is none of the agents.{suggestion(label, agents)}")
    return epsilon
