"""`train` and `evaluate`."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from relrl.agents.protocol import Agent, BatchAgent, Learner
from relrl.agents.record import Run, TaskMark
from relrl.agents.stepwise import agent_player
from relrl.errors import InputError
from relrl.experiments.players import PolicyLike, player_for
from relrl.experiments.playing import Show, play_batches, play_episodes
from relrl.experiments.progress import progress_bar
from relrl.experiments.results import Result
from relrl.simulation.episodes import CUT_OFF, REACHED_GOAL
from relrl.simulation.task import Task, require_task


def train(
    agent: Agent | Learner,
    task: Task | Sequence[Task],
    episodes: int | None = None,
    *,
    seconds: float | None = None,
    seed: int | None = None,
    horizon: int | None = None,
    epsilon: float | None = None,
    resume: bool = False,
    progress: bool | None = None,
) -> Result:
    """Lets an agent learn on a task, or on several in turn, and gives the returns of its episodes.

    The run lasts `episodes` (by default 1,500) or `seconds`, whichever ends first. Without `seconds`, one seed (by
    default 0) gives one result, bit for bit. `epsilon`, the chance of a random action, falls linearly to 0 over the
    run. `horizon` defaults to the task's, or else to 1,000 steps.

    Ctrl-C raises KeyboardInterrupt once the episode has ended. `resume=True` then goes on with that run, or extends it
    to a larger budget, and gives all its episodes. The bar shows on a terminal, unless `progress` says otherwise.
    """
    if isinstance(agent, type) or not isinstance(agent, Learner):
        raise InputError(
            f"train needs an agent, such as relrl.FirstOrderAgent(), or an object with act and observe, not {agent!r}."
        )
    tasks: list[Any] = list(task) if isinstance(task, list | tuple) and task else [task]
    for each in tasks:
        require_task(each)
    asked = {"episodes": episodes, "seconds": seconds, "seed": seed, "horizon": horizon, "epsilon": epsilon}
    schedule = {name: value for name, value in asked.items() if value is not None}
    run = (_resumed if resume else _begun)(agent, list(map(TaskMark.of, tasks)), schedule)
    if not run.is_over:
        _train(agent, tasks, run, progress)
    return result_of(run)


def evaluate(
    policy: PolicyLike,
    task: Task,
    episodes: int = 200,
    *,
    seed: int = 0,
    horizon: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Plays a policy, which learns nothing: an agent, a solution, a function of the state, `"noop"` or `"random"`."""
    require_task(task)
    run = Run([], episodes, seed=seed, horizon=horizon)
    with _bar(f"evaluating on {task.name}", run, progress) as show:
        play_episodes([player_for(policy, task)], [task], run, show)
    return result_of(run)


def result_of(run: Run) -> Result:
    truncated = int((run.endings == CUT_OFF).sum())
    return Result(run.returns.copy(), run.steps.copy(), run.endings == REACHED_GOAL, truncated)


def _train(agent: Any, tasks: Sequence[Task], run: Run, progress: bool | None) -> None:
    earlier = getattr(agent, "last_run", None)
    _keep(agent, run)
    try:
        with _bar(f"training on {', '.join(task.name for task in tasks)}", run, progress) as show:
            if isinstance(agent, BatchAgent):
                play_batches(agent, tasks, run, show)
            elif isinstance(agent, Agent):
                play_episodes([agent.learning_player(task, run.epsilon) for task in tasks], tasks, run, show)
            else:
                play_episodes([agent_player(agent, task, True, run.epsilon) for task in tasks], tasks, run, show)
    except Exception:
        if not run.done:  # The agent refused the task, which must not cost it the record of its last run.
            _keep(agent, earlier)
        raise


def _keep(agent: Any, run: Run | None) -> None:
    with suppress(AttributeError):  # An object with slots cannot resume, but it can learn.
        agent.last_run = run


def _begun(agent: Agent | Learner, marks: list[TaskMark], schedule: dict[str, Any]) -> Run:
    defaults: dict[str, Any] = {"episodes": None, "epsilon": agent.default_epsilon() if isinstance(agent, Agent) else 0}
    if not schedule.keys() & {"episodes", "seconds"}:
        source = agent if isinstance(agent, Agent) else Agent
        defaults |= {"episodes": source.default_episodes, "seconds": source.default_seconds}
    return Run(marks, **defaults | schedule)


def _resumed(agent: Agent | Learner, marks: list[TaskMark], schedule: dict[str, Any]) -> Run:
    earlier = getattr(agent, "last_run", None)
    if not isinstance(earlier, Run):
        raise InputError("there is no run to resume: this agent has not begun one.")
    if marks != earlier.tasks:
        was, now = (", ".join(f"'{x.problem}' of '{x.domain}'" for x in each) for each in (earlier.tasks, marks))
        other = "but its objects or facts have changed" if was == now else f"not on {now}"
        raise InputError(f"the run to resume was on {was}, {other}.")
    for name in ("seed", "horizon", "epsilon"):
        if schedule.get(name, kept := getattr(earlier, name)) != kept:
            raise InputError(f"the run to resume has {name} {kept}, not {schedule[name]!r}. Leave {name} out.")
    if schedule.keys() & {"episodes", "seconds"}:
        schedule = {"episodes": None, "seconds": None} | schedule
    run = dataclasses.replace(earlier, **schedule)
    if run.episodes and run.episodes < run.done:
        raise InputError(f"the run has had {run.done:,} episodes already. To extend it, give its new total.")
    return run


@contextmanager
def _bar(title: str, run: Run, wanted: bool | None) -> Iterator[Show]:
    """It counts episodes, or else seconds."""
    with progress_bar(title, run.episodes or math.ceil(run.seconds or 0), wanted) as show:
        yield show if run.episodes else lambda _: show(int(run.elapsed))
