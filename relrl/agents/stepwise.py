"""Players for policies and learners that are written in plain Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from relrl.grounding import instructions as ops
from relrl.model.atoms import Action
from relrl.simulation import episodes
from relrl.simulation.engine import Engine
from relrl.simulation.episodes import BUDGET, EPISODE, STOP, UNDER_WAY, Log
from relrl.simulation.policy import Player
from relrl.simulation.state import State
from relrl.simulation.stepping import World
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike


def function_player(policy: Callable[[State], ActionLike], task: Task) -> Player:
    return Player(task.engine(), _Loop(task, policy).play)


def agent_player(agent: Any, task: Task, learning: bool, epsilon: float) -> Player:
    """For anything with `act`, and with `observe` if it is to learn. `begin_episode` is optional."""
    learn = partial(agent.observe, task) if learning else None
    begin = (lambda chance: agent.begin_episode(task, chance, learning)) if hasattr(agent, "begin_episode") else None
    return Player(task.engine(), _Loop(task, partial(agent.act, task), learn, begin, epsilon).play)


def repeat_action(engine: Engine, action: Action, world: World, log: Log) -> None:
    episodes.play_baseline(world, log, engine.place(world, action))
    if world.machine.words[ops.FAULT] == ops.ILLEGAL_ACTION:
        raise engine.refusal(world, action)


@dataclass
class _Loop:
    task: Task
    choose: Callable[[State], ActionLike]
    learn: Callable[[State, Action, float, State], object] | None = None
    begin: Callable[[np.random.Generator], object] | None = None
    epsilon: float = 0.0

    def play(self, world: World, log: Log) -> None:
        """With a budget of one, the kernel either begins an episode or takes one step."""
        cursor, left = log.cursor, int(log.cursor[BUDGET])
        while left and cursor[EPISODE] < cursor[STOP]:
            cursor[BUDGET], left = 1, left - 1
            (self._step if cursor[UNDER_WAY] else self._start)(world, log)
        cursor[BUDGET] = left

    def _start(self, world: World, log: Log) -> None:
        if self.begin or self.epsilon:
            # The episode's number counts too, since a deterministic task never moves the random word on.
            self._chance = np.random.default_rng([int(world.machine.words[ops.RANDOM]) % 2**64, log.cursor[EPISODE]])
        if self.begin:
            self.begin(self._chance)
        episodes.play_baseline(world, log, episodes.RANDOM_POLICY)
        self._state = self._reached(world)

    def _step(self, world: World, log: Log) -> None:
        task, state = self.task, self._state
        explores = self.epsilon and self._chance.random() < self.epsilon * (1 - log.cursor[EPISODE] / len(log.returns))
        action = task.random_action(state, self._chance) if explores else task.action(self.choose(state))
        repeat_action(task.engine(), action, world, log)
        self._state = self._reached(world)
        if self.learn:
            self.learn(state, action, float(world.machine.values[ops.REWARD]), self._state)

    def _reached(self, world: World) -> State:
        (engine := self.task.engine()).check(world)
        return self.task.state(engine.state_words(world))
