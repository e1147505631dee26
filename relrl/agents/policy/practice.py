"""Practice and trials on a syllabus, on all cores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from relrl.agents.policy.court import Court, Episodes
from relrl.agents.policy.learner import Learner, Recipe
from relrl.agents.policy.syllabus import Problem
from relrl.agents.policy.weights import stacked, transposed
from relrl.errors import Error
from relrl.simulation.episodes import Log

_DECISIONS, _FEWEST_DECISIONS = 768, 32
"""For one update of a learner, and on each of its courts."""
_FEWEST_COURTS, _FEWEST_UPDATES = 4, 400


class _Job(NamedTuple):
    problem: int
    court: Court
    play: Callable[[], Log]


class Practice:
    """How many courts a batch has, and so what it gives, only depends on the number of cores if `fill_cores`."""

    def __init__(self, problems: Sequence[Problem], horizons: Sequence[int], fill_cores: bool) -> None:
        import joblib

        self.problems, self._horizons, self.network = problems, horizons, problems[0].network
        self.times = 1 + max(horizons) * self.network.lexicon.timed
        self._families = [[n for n, x in enumerate(problems) if x.original == k] for k in range(len(horizons))]
        self._threads, self._wanted = ThreadPoolExecutor(joblib.cpu_count()), 2 * joblib.cpu_count() * fill_cores
        self._courts: dict[tuple[int, int], Court] = {}
        self._abandoned = False

    def warm_up(self) -> None:
        """Compiles the kernels, or loads them."""
        weights, random = self.network.directory.fresh(np.random.default_rng(0)), np.random.default_rng(0)
        self.batch([Learner.new(Recipe(), weights, len(self.problems), self.times)], random, 0.0, 0)
        self._court([], 0).play(self._court([], 0).new_log(0, random), stacked([weights]))

    def batch(
        self, learners: Sequence[Learner], random: np.random.Generator, progress: float, most: int | None
    ) -> Episodes:
        """One update of each learner, from at most `most` episodes in all."""
        families = self._families * -(-max(_FEWEST_COURTS, self._wanted // len(learners)) // len(self._families))
        quota, count = max(_FEWEST_DECISIONS, _DECISIONS // len(families)), len(learners) * len(families)
        if most is not None:  # A small budget is better spent on many small batches.
            most = min(most, max(count, round(most / (1 - progress) / _FEWEST_UPDATES)))
        jobs: list[_Job] = []
        for learner in learners:
            turned = transposed(learner.weights)
            for original, *variations in families:
                is_varied = variations and random.random() < learner.recipe.varied
                problem = variations[random.integers(len(variations))] if is_varied else original
                court, verdicts = self._court(jobs, problem), self.network.verdicts
                log = court.new_log(quota if most is None else min(quota, (most + len(jobs)) // count), random)
                lesson = learner.lesson(problem, original, verdicts[problem % len(verdicts)], self.times > 1, progress)
                jobs.append(_Job(problem, court, partial(court.practise, log, learner.weights, turned, lesson, quota)))
        returns, steps, endings = map(np.concatenate, zip(*self._run(jobs), strict=True))
        for number, learner in enumerate(learners):
            gradient = np.zeros_like(learner.weights)
            for problem, court, _ in jobs[number * len(families) :][: len(families)]:
                gradient += court.gradient / max(quota, float(court.tallies["decisions"].sum()))
                learner.track(problem, court.tallies)
            learner.update(gradient, self.network.concept_rows, progress)
        return returns, steps, endings

    def trial(self, teams: Sequence[np.ndarray], steps: int) -> np.ndarray:
        """Each team's score in about this many steps of greedy play, with the same random numbers for all.

        A task and its variations count for half each, in units of the spread of their returns.
        """
        scores = np.zeros(len(teams))
        for family, horizon in zip(self._families, self._horizons, strict=True):
            each = steps / horizon / len(self._families) / 2
            shares = {x: max(1, round(each if x == family[0] else each / (len(family) - 1))) for x in family}
            jobs: list[_Job] = []
            for members in teams:
                for problem, episodes in shares.items():
                    log = (court := self._court(jobs, problem)).new_log(episodes, np.random.default_rng(problem))
                    jobs.append(_Job(problem, court, partial(court.play, log, members)))
            played = [returns for returns, _, _ in self._run(jobs)]
            means = np.reshape([x.mean() if len(x) else 0.0 for x in played], (len(teams), -1))
            scores += means @ list(shares.values()) / sum(shares.values()) / (np.concatenate(played).std() + 1e-9)
        return scores / len(self._families)

    def abandon(self) -> None:
        """Stops all play for good. The batch or trial under way raises KeyboardInterrupt, and teaches nothing."""
        self._abandoned = True
        for court in self._courts.values():
            court.halt()

    def _court(self, busy: Sequence[_Job], problem: int) -> Court:
        key = problem, sum(job.problem == problem for job in busy)
        if key not in self._courts:
            network, original = self.problems[problem]
            self._courts[key] = Court(network, self._horizons[original], self.times)
        return self._courts[key]

    def _run(self, jobs: Sequence[_Job]) -> list[Episodes]:
        results, logs = [], [] if self._abandoned else list(self._threads.map(lambda job: job.play(), jobs))
        if self._abandoned:
            raise KeyboardInterrupt
        for job, log in zip(jobs, logs, strict=True):
            try:
                results.append(job.court.results(log))
            except Error:
                if job.problem < len(self._families):
                    raise
                # A variation may break a rule that the domain takes for granted. That is no fault of the user's.
                results.append((log.returns[:0], log.steps[:0], log.endings[:0]))
        return results
