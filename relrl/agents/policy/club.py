"""The courts of a syllabus, and the threads that play on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from relrl import cores
from relrl.agents.policy.court import Court, Episodes
from relrl.agents.policy.syllabus import Problem
from relrl.errors import Error
from relrl.simulation.episodes import Log


class Match(NamedTuple):
    problem: int
    court: Court
    play: Callable[[], Log]


class Club:
    """It plays in rounds: `book` a court for each match, and then `play` them all at once."""

    def __init__(self, problems: Sequence[Problem], horizons: Sequence[int], times: int) -> None:
        self._problems, self._horizons, self._times = problems, horizons, times
        self._threads = ThreadPoolExecutor(cores.available())
        self._courts: dict[tuple[int, int], Court] = {}
        self._booked = Counter[int]()
        self._is_closed = False

    def book(self, problem: int) -> Court:
        key = problem, self._booked[problem]
        self._booked[problem] += 1
        if key not in self._courts:
            network, original = self._problems[problem]
            self._courts[key] = Court(network, self._horizons[original], self._times)
        return self._courts[key]

    def play(self, matches: Sequence[Match]) -> list[Episodes]:
        self._booked.clear()
        logs = [] if self._is_closed else list(self._threads.map(lambda match: match.play(), matches))
        if self._is_closed:
            raise KeyboardInterrupt
        return list(map(self._results, matches, logs))

    def close(self) -> None:
        """Stops all play for good. The round under way raises KeyboardInterrupt."""
        self._is_closed = True
        for court in self._courts.values():
            court.halt()

    def _results(self, match: Match, log: Log) -> Episodes:
        try:
            return match.court.results(log)
        except Error:
            if self._problems[match.problem].original == match.problem:
                raise
            # A variation may break a rule that the domain takes for granted. That is no fault of the user's.
            return log.returns[:0], log.steps[:0], log.endings[:0]
