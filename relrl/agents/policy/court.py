"""One problem, with all that a thread needs to play a policy on it."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from relrl.agents.policy import loop
from relrl.agents.policy.network import Network
from relrl.concepts.derivatives import Tape
from relrl.grounding.instructions import FAULT, ILLEGAL_ACTION, RANDOM
from relrl.simulation.episodes import BUDGET, EPISODE, Log, new_log
from relrl.simulation.lanes import new_table

Episodes: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Returns, steps and endings."""


class Court:
    """`practise` and `play` release the interpreter's lock for nearly all of their time."""

    def __init__(self, network: Network, horizon: int, times: int) -> None:
        self._engine, self._horizon = network.repertoire.engine, horizon
        self._world, self._actor = self._engine.new_world(), network.new_actor()
        self._slopes, self.gradient = new_table(len(self._actor.circuit.rows)), new_table(network.directory.rows)
        self.tallies = np.zeros(times, loop.TALLY)
        self._diary = loop.Diary(
            np.zeros(horizon, loop.DECISION),
            np.zeros((horizon, self._world.width), np.int64),
            np.zeros((horizon, network.repertoire.width), np.int32),
            self.tallies,
        )

    def new_log(self, episodes: int, random: np.random.Generator) -> Log:
        self._world.machine.words[RANDOM] = random.integers(2**63)
        return new_log(self._engine.program, episodes, self._horizon)

    def practise(self, log: Log, weights: np.ndarray, turned: np.ndarray, lesson: loop.Lesson, quota: int) -> Log:
        self.gradient[:], self.tallies[:] = 0, 0
        tape = Tape(self._slopes, turned, self.gradient, self._actor.places.first_row)
        loop.practise(self._world, log, self._actor, weights, tape, self._diary, lesson, quota)
        return log

    def play(self, log: Log, members: np.ndarray) -> Log:
        log.cursor[BUDGET] = len(log.returns) * (self._horizon + 1)
        loop.play(self._world, log, self._actor, members)
        return log

    def halt(self) -> None:
        """From any thread: kernels stop at a fault."""
        self._world.machine.words[FAULT] = ILLEGAL_ACTION

    def results(self, log: Log) -> Episodes:
        self._engine.check(self._world)
        return log.returns[: log.cursor[EPISODE]], log.steps[: log.cursor[EPISODE]], log.endings[: log.cursor[EPISODE]]
