"""Each kind of policy that `evaluate` takes, as a player."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from relrl.errors import InputError, suggestion
from relrl.grounding import instructions as ops
from relrl.model.atoms import NOOP, Action
from relrl.simulation import episodes
from relrl.simulation.engine import Engine
from relrl.simulation.episodes import Log
from relrl.simulation.policy import Player, Policy
from relrl.simulation.state import State
from relrl.simulation.stepping import World
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike

PolicyLike: TypeAlias = Policy | Callable[[State], ActionLike] | str


def player_for(policy: PolicyLike, task: Task) -> Player:
    if isinstance(policy, Policy):
        return policy.greedy_player(task)
    if policy == "random":
        engine = task.engine(for_sampling=True)
        return Player(engine, lambda world, log: episodes.play_baseline(world, log, episodes.RANDOM_POLICY))
    if policy == "noop":
        return Player(task.engine(), partial(_repeat, task.engine(), NOOP))
    if callable(policy) and not isinstance(policy, type):
        return _function_player(policy, task)
    hint = suggestion(policy, ["random", "noop"]) if isinstance(policy, str) else ""
    raise InputError(
        f"a policy is an agent, a solution, a function of the state, 'random' or 'noop', not {policy!r}.{hint}"
    )


def _function_player(policy: Callable[[State], ActionLike], task: Task) -> Player:
    engine = task.engine()

    def play(world: World, log: Log) -> None:
        for _ in range(log.cursor[episodes.BUDGET]):
            # With a budget of one, the kernel either begins an episode or takes one step.
            under_way, log.cursor[episodes.BUDGET] = log.cursor[episodes.UNDER_WAY], 1
            if under_way:
                _repeat(engine, task.action(policy(task.state(engine.state_words(world)))), world, log)
            else:
                episodes.play_baseline(world, log, episodes.RANDOM_POLICY)
            engine.check(world)

    return Player(engine, play)


def _repeat(engine: Engine, action: Action, world: World, log: Log) -> None:
    episodes.play_baseline(world, log, engine.place(world, action))
    if world.machine.words[ops.FAULT] == ops.ILLEGAL_ACTION:
        raise engine.refusal(world, action)
