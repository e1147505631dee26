"""Practice and trials on a syllabus, on all cores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from relrl import cores
from relrl.agents.policy.club import Club, Match
from relrl.agents.policy.court import Episodes
from relrl.agents.policy.learner import Learner, Recipe
from relrl.agents.policy.syllabus import Problem
from relrl.agents.policy.weights import stacked, transposed

_DECISIONS, _FEWEST_DECISIONS = 768, 32
"""For one update of a learner, and in each of its matches."""
_FEWEST_MATCHES, _MATCHES_PER_CORE = 4, 2
_FEWEST_UPDATES = 400


class Practice:
    """How many matches a batch has, and so what it gives, only depends on the number of cores if `fill_cores`."""

    def __init__(self, problems: Sequence[Problem], horizons: Sequence[int], fill_cores: bool) -> None:
        self.problems, self._horizons, self.network = problems, horizons, problems[0].network
        self.times = 1 + max(horizons) * self.network.lexicon.timed
        self.club = Club(problems, horizons, self.times)
        self._families = [[n for n, x in enumerate(problems) if x.original == k] for k in range(len(horizons))]
        """Each training task, and then its variations."""
        self._wanted_matches = _MATCHES_PER_CORE * cores.available() if fill_cores else 0

    def warm_up(self) -> None:
        """Compiles the kernels, or loads them."""
        random = np.random.default_rng(0)
        weights = self.network.directory.fresh(random)
        self.batch([Learner.new(Recipe(), weights, len(self.problems), self.times)], random, 0.0, 0)
        court = self.club.book(0)
        court.play(court.new_log(0, random), stacked([weights]))

    def batch(
        self, learners: Sequence[Learner], random: np.random.Generator, progress: float, most: int | None
    ) -> Episodes:
        """One update of each learner, from at most `most` episodes in all."""
        wanted = max(_FEWEST_MATCHES, self._wanted_matches // len(learners))
        families = self._families * math.ceil(wanted / len(self._families))
        quota = max(_FEWEST_DECISIONS, _DECISIONS // len(families))
        episodes = iter(_shares(most, progress, len(learners) * len(families), quota))
        matches = [
            [self._match(learner, turned, family, next(episodes), quota, progress, random) for family in families]
            for learner, turned in ((x, transposed(x.weights)) for x in learners)
        ]
        played = self.club.play([match for own in matches for match in own])
        for learner, own in zip(learners, matches, strict=True):
            gradient = np.zeros_like(learner.weights)
            for problem, court, _ in own:
                gradient += court.gradient / max(quota, float(court.tallies["decisions"].sum()))
                learner.track(problem, court.tallies)
            learner.update(gradient, self.network.concept_rows, progress)
        returns, steps, endings = map(np.concatenate, zip(*played, strict=True))
        return returns, steps, endings

    def _match(
        self,
        learner: Learner,
        turned: np.ndarray,
        family: Sequence[int],
        episodes: int,
        quota: int,
        progress: float,
        random: np.random.Generator,
    ) -> Match:
        original, *variations = family
        is_varied = variations and random.random() < learner.recipe.varied
        problem = variations[random.integers(len(variations))] if is_varied else original
        court, verdicts = self.club.book(problem), self.network.verdicts
        lesson = learner.lesson(problem, original, verdicts[problem % len(verdicts)], self.times > 1, progress)
        log = court.new_log(episodes, random)
        return Match(problem, court, partial(court.practise, log, learner.weights, turned, lesson, quota))

    def trial(self, teams: Sequence[np.ndarray], steps: int) -> np.ndarray:
        """Each team's score in about this many steps of greedy play, with the same random numbers for all."""
        episodes = (steps / horizon / len(self._families) for horizon in self._horizons)
        return np.mean(list(map(partial(self._trial_on, teams), self._families, episodes)), axis=0)

    def _trial_on(self, teams: Sequence[np.ndarray], family: Sequence[int], episodes: float) -> np.ndarray:
        """A task and its variations count for half each, in units of the spread of their returns."""
        original, *variations = family
        shares = {original: episodes / 2} | {problem: episodes / 2 / len(variations) for problem in variations}
        counts = {problem: max(1, round(share)) for problem, share in shares.items()}
        matches = []
        for members in teams:
            for problem, count in counts.items():
                court = self.club.book(problem)
                log = court.new_log(count, np.random.default_rng(problem))
                matches.append(Match(problem, court, partial(court.play, log, members)))
        played = [returns for returns, _, _ in self.club.play(matches)]
        means = np.reshape([returns.mean() if len(returns) else 0.0 for returns in played], (len(teams), -1))
        return np.average(means, axis=1, weights=list(counts.values())) / (np.concatenate(played).std() + 1e-9)


def _shares(most: int | None, progress: float, matches: int, quota: int) -> list[int]:
    """The most episodes for each match. A small budget is better spent on many small batches."""
    if most is None:
        return [quota] * matches
    budget = most / (1 - progress)
    most = min(most, max(matches, round(budget / _FEWEST_UPDATES)))
    return [min(quota, (most + number) // matches) for number in range(matches)]
