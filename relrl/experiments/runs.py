"""`train` and `evaluate`."""

from __future__ import annotations

import time

from relrl import arguments, limits
from relrl.agents.protocol import Agent
from relrl.errors import InputError
from relrl.experiments.players import PolicyLike, player_for
from relrl.experiments.progress import progress_bar
from relrl.experiments.results import Result
from relrl.simulation.episodes import BUDGET, CUT_OFF, EPISODE, REACHED_GOAL, new_log
from relrl.simulation.policy import Player
from relrl.simulation.task import Task, require_task

_SLICE_SECONDS = 0.05
_FIRST_SLICE = 2


def train(
    agent: Agent,
    task: Task,
    episodes: int = 1_500,
    *,
    seed: int = 0,
    horizon: int | None = None,
    epsilon: float | None = None,
    progress: bool | None = None,
) -> Result:
    """Lets an agent learn for some episodes, and gives their returns. One seed gives one result, bit for bit.

    `epsilon`, the chance of a random action, falls linearly to 0 over the episodes. `horizon` defaults to the task's,
    or else to 1,000 steps. The progress bar shows if standard error is a terminal, unless `progress` says otherwise.
    """
    if not isinstance(agent, Agent):
        raise InputError(f"train needs an agent, such as relrl.FirstOrderAgent(), not {agent!r}.")
    episodes, seed, horizon = _checked(task, episodes, seed, horizon)
    player = agent.learning_player(task, None if epsilon is None else arguments.number("epsilon", epsilon, 0, 1))
    return _play(player, episodes, seed, horizon, f"training on {task.name}", progress)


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
    episodes, seed, horizon = _checked(task, episodes, seed, horizon)
    return _play(player_for(policy, task), episodes, seed, horizon, f"evaluating on {task.name}", progress)


def _checked(task: Task, episodes: int, seed: int, horizon: int | None) -> tuple[int, int, int]:
    require_task(task)
    limits.EPISODES.check(arguments.whole("episodes", episodes, 1), "The run")
    return int(episodes), arguments.whole("seed", seed), task.episode_length(horizon)


def _play(player: Player, episodes: int, seed: int, horizon: int, title: str, progress: bool | None) -> Result:
    """Runs the kernel in short slices, between which Python can draw the bar and hear Ctrl-C."""
    world, log = player.engine.new_world(seed), new_log(player.engine.program, episodes, horizon)
    steps, done, taken = _FIRST_SLICE, 0, 0
    with progress_bar(title, episodes, progress) as show:
        while log.cursor[EPISODE] < episodes:
            log.cursor[BUDGET], started = steps, time.perf_counter()
            player.play(world, log)
            player.engine.check(world)
            if not log.cursor[BUDGET]:
                steps = max(2, int(steps * min(8, _SLICE_SECONDS / (time.perf_counter() - started))))
            done, taken = int(log.cursor[EPISODE]), taken + int(log.steps[done : log.cursor[EPISODE]].sum())
            player.engine.expect(player.engine.steps_taken + taken * episodes / max(1, done))
            show(done)
    player.engine.steps_taken += taken
    return Result(log.returns, log.steps, log.endings == REACHED_GOAL, int((log.endings == CUT_OFF).sum()))
