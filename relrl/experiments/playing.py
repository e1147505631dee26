"""Spends a run's budget in short pieces, between which Python can draw the bar and hear Ctrl-C."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from relrl import limits
from relrl.agents.protocol import BatchAgent
from relrl.agents.record import Run
from relrl.experiments.interrupts import HeldInterrupt
from relrl.grounding.instructions import RANDOM
from relrl.simulation.episodes import BUDGET, EPISODE, STOP, UNDER_WAY, new_log
from relrl.simulation.policy import Player
from relrl.simulation.task import Task

Show = Callable[[int], None]
"""Is told how many episodes have ended."""

_SLICE_SECONDS = 0.05
_FIRST_SLICE, _FASTEST_GROWTH = 2, 8
"""The steps of the first slice, and how many times longer than the last a slice may be."""
_GRACE_SECONDS = 0.5
"""How long a run that has to stop waits for its episode to end. After that the episode is abandoned."""
_FIRST_FORECAST = 1 << 16


def play_episodes(players: Sequence[Player], tasks: Sequence[Task], run: Run, show: Show) -> None:
    """The tasks take turns, an episode each. Nothing depends on where the slices end."""
    seats = [_Seat(player, task, run) for player, task in zip(players, tasks, strict=True)]
    sheet, clock, deadline = _Sheet(run), _clock(run), math.inf
    with HeldInterrupt() as interrupt:
        try:
            while True:
                if interrupt.heard or run.share(sheet.done) >= 1 or sheet.done >= sheet.most:
                    deadline = min(deadline, time.perf_counter() + _GRACE_SECONDS)
                    if not sheet.cursor[UNDER_WAY] or time.perf_counter() >= deadline:
                        return
                try:
                    seats[sheet.done % len(seats)].play(sheet, one_episode=len(seats) > 1 or deadline < math.inf)
                except KeyboardInterrupt:
                    interrupt.hear()
                clock()
                show(sheet.done)
        finally:
            run.returns, run.steps, run.endings = (column[: sheet.done].copy() for column in sheet.columns)
            for seat in seats:
                seat.player.engine.steps_taken += seat.taken


def play_batches(agent: BatchAgent, tasks: Sequence[Task], run: Run, show: Show) -> None:
    agent.prepare(tasks)
    batches, done, clock = [(run.returns, run.steps, run.endings)], run.done, _clock(run)
    with HeldInterrupt(agent.abandon_batch) as interrupt:
        try:
            while run.share(done) < 1 and not interrupt.heard:
                most = run.episodes and run.episodes - done
                batches.append(agent.learn_batch(tasks, run.horizon, run.seed, run.batches, run.share(done), most))
                run.batches, done = run.batches + 1, done + len(batches[-1][0])
                clock()
                show(done)
        finally:
            columns = (np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(*batches, strict=True))
            run.returns, run.steps, run.endings = columns
            run.finishing = run.share(done) >= 1
    agent.finish(tasks)
    run.finishing = False


def _clock(run: Run) -> Callable[[], None]:
    """A function that brings the run's elapsed time up to date."""
    origin = time.perf_counter() - run.elapsed

    def tick() -> None:
        if run.seconds:
            run.elapsed = time.perf_counter() - origin

    return tick


class _Sheet:
    """The columns and the cursor that the logs of all a run's tasks share."""

    def __init__(self, run: Run) -> None:
        self.run, self.most = run, run.episodes or limits.EPISODES.value
        self.columns, self.cursor = [run.returns, run.steps, run.endings], np.zeros(STOP + 1, np.int64)
        self.cursor[EPISODE] = run.done

    @property
    def done(self) -> int:
        return int(self.cursor[EPISODE])

    def forecast(self) -> int:
        """How many episodes the run will have. Players let ε fall over the log's length, and so over the seconds."""
        if not self.run.seconds:
            return self.most
        share = self.run.share(self.done)
        expected = max(self.done + 1, int(self.done / share)) if self.done and share else _FIRST_FORECAST
        return min(self.most, expected)

    def first(self, count: int) -> list[np.ndarray]:
        """So many entries of each column, which grows if need be."""
        if count > len(self.columns[0]):
            grown = [np.zeros(min(2 * count, self.most), column.dtype) for column in self.columns]
            for new, old in zip(grown, self.columns, strict=True):
                new[: len(old)] = old
            self.columns = grown
        return [column[:count] for column in self.columns]


class _Seat:
    """One task's player, with its world."""

    def __init__(self, player: Player, task: Task, run: Run) -> None:
        self.player, self.taken, self._slice = player, 0, _FIRST_SLICE
        self._world = player.engine.new_world(run.seed)
        self._log = new_log(player.engine.program, 1, task.episode_length(run.horizon))
        player.play(self._world, self._log)  # With no budget this only compiles, before the clock starts.

    def play(self, sheet: _Sheet, one_episode: bool) -> None:
        run, cursor, words, length = sheet.run, sheet.cursor, self._world.machine.words, sheet.forecast()
        returns, steps, endings = sheet.first(length)
        cursor[BUDGET], cursor[STOP] = self._slice, sheet.done + 1 if one_episode else length
        if run.random_word is not None:
            words[RANDOM] = run.random_word
        started = time.perf_counter()
        try:
            self.player.play(
                self._world, self._log._replace(returns=returns, steps=steps, endings=endings, cursor=cursor)
            )
        finally:
            run.random_word = int(words[RANDOM])
        self.player.engine.check(self._world)
        self.taken += self._slice - int(cursor[BUDGET])
        if not cursor[BUDGET]:
            growth = min(_FASTEST_GROWTH, _SLICE_SECONDS / (time.perf_counter() - started))
            self._slice = max(_FIRST_SLICE, int(self._slice * growth))
        if sheet.done:
            self.player.engine.expect(self.player.engine.steps_taken + self.taken / run.share(sheet.done + 1))
