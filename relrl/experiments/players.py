"""Each kind of policy that `evaluate` takes, as a player."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from relrl.agents.protocol import Learner
from relrl.agents.stepwise import agent_player, function_player, repeat_action
from relrl.errors import InputError, suggestion
from relrl.model.atoms import NOOP
from relrl.simulation import episodes
from relrl.simulation.policy import Player, Policy
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike

PolicyLike: TypeAlias = Policy | Learner | Callable[[State], ActionLike] | str

BASELINES = ("random", "noop")


def player_for(policy: PolicyLike, task: Task) -> Player:
    if isinstance(policy, Policy):
        return policy.greedy_player(task)
    if policy == "random":
        engine = task.engine(for_sampling=True)
        return Player(engine, lambda world, log: episodes.play_baseline(world, log, episodes.RANDOM_POLICY))
    if policy == "noop":
        return Player(task.engine(), partial(repeat_action, task.engine(), NOOP))
    if hasattr(policy, "act") and not isinstance(policy, type):
        return agent_player(policy, task, False, 0.0)
    if callable(policy) and not isinstance(policy, type):
        return function_player(policy, task)
    raise _unknown(policy)


def chooser_for(
    policy: PolicyLike, task: Task, horizon: int, chance: np.random.Generator
) -> Callable[[State, int], ActionLike]:
    """The policy for one episode, as a function of the state and the number of steps taken."""
    if isinstance(policy, type):
        raise _unknown(policy)
    if hasattr(policy, "begin_episode"):
        policy.begin_episode(task, chance, False)
    if act := getattr(policy, "act", None):
        wanted = inspect.signature(act).parameters

        def choose(state: State, step: int) -> ActionLike:
            clock = {"step": step, "steps_left": horizon - step}
            return act(task, state, **{name: value for name, value in clock.items() if name in wanted})

        return choose
    if policy in BASELINES:
        return lambda state, _: task.random_action(state, chance) if policy == "random" else NOOP
    if callable(policy):
        return lambda state, _: policy(state)
    raise _unknown(policy)


def _unknown(policy: object) -> InputError:
    hint = suggestion(policy, BASELINES) if isinstance(policy, str) else ""
    return InputError(
        f"a policy is an agent, a solution, a function of the state, 'random' or 'noop', not {policy!r}.{hint}"
    )
