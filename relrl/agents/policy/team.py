"""The networks that train side by side, each by its own recipe, and the choice among them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from relrl.agents.policy.court import Episodes
from relrl.agents.policy.learner import Learner, Recipe
from relrl.agents.policy.practice import Practice
from relrl.agents.policy.weights import Directory, stacked
from relrl.errors import InputError
from relrl.simulation.lanes import LANES

RECIPES = (
    Recipe(),
    Recipe(lam=0.7, entropy=0.6, floor=0.05),
    Recipe(gamma=0.97, lam=0.85, entropy=0.3),
    Recipe(gamma=0.98, lam=0.7, floor=0.05, rate=0.008, decay=0.15, sparsity=0.1),
)
_HEAT, _FINALISTS = 0.3, 3
"""After this share of the budget, only so many learners go on."""
_TRIAL_STEPS_PER_UPDATE = 300
_COMPANY = 0.015
"""What one more member is worth, in standard deviations of a return."""


@dataclass
class Team:
    """`playing` numbers the learners that decide, and `layout` has each entry's rows in their tables."""

    learners: list[Learner]
    playing: list[int]
    layout: Mapping[str, slice]

    @classmethod
    def for_run(cls, earlier: Team | None, practice: Practice, random: np.random.Generator) -> Team:
        """A new run starts from the weights that an earlier one chose."""
        directory, learners = practice.network.directory, []
        for number, recipe in enumerate(RECIPES):
            start = earlier.members[number % len(earlier.playing)] if earlier else directory.fresh(random)
            weights = stacked([start])[0]
            learners.append(Learner.new(recipe, weights, len(practice.problems), practice.times))
        return cls(learners, list(range(len(learners))), directory.entries)

    @cached_property
    def members(self) -> np.ndarray:
        """The weights that decide."""
        return self._members(self.playing)

    def _line_up(self, playing: Iterable[int]) -> None:
        """Called whenever the weights or the players change."""
        self.playing = list(playing)
        self.__dict__.pop("members", None)

    def _members(self, numbers: Sequence[int]) -> np.ndarray:
        return stacked([self.learners[number].weights for number in numbers])

    def practise(self, practice: Practice, random: np.random.Generator, progress: float, most: int | None) -> Episodes:
        shape = len(practice.problems), practice.times
        self.learners = [x if x.fits(*shape) else Learner.new(x.recipe, x.weights, *shape) for x in self.learners]
        if progress >= _HEAT and len(self.learners) > _FINALISTS:
            scores = self._scores(practice, [[number] for number in range(len(self.learners))])
            self.learners = [self.learners[number] for number in np.argsort(-scores, kind="stable")[:_FINALISTS]]
        self._line_up(range(len(self.learners)))
        return practice.batch(self.learners, random, progress, most)

    def choose(self, practice: Practice) -> None:
        """All the learners together, unless fewer do clearly better: a majority is safer on unseen instances."""
        if len(self.learners) > _FINALISTS:  # The budget ran out before the heat. Trials would take far longer than it.
            return
        everyone = range(len(self.learners))
        teams = [list(team) for size in everyone for team in itertools.combinations(everyone, size + 1)]
        self._line_up(teams[np.argmax(self._scores(practice, teams) + [_COMPANY * len(team) for team in teams])])

    def _scores(self, practice: Practice, teams: Sequence[list[int]]) -> np.ndarray:
        steps = _TRIAL_STEPS_PER_UPDATE * self.learners[0].updates // len(teams)
        return practice.trial([self._members(team) for team in teams], steps)

    def arrange(self, directory: Directory) -> None:
        """Puts the weights where a network expects them. Only a team from a file can have them elsewhere."""
        if self.layout != directory.entries:
            if missing := directory.entries.keys() - self.layout.keys():
                raise InputError(f"the agent is damaged: it has no weights for '{min(missing)}'.")
            for learner in self.learners:
                learner.weights, learner.momentum = (
                    directory.table({name: table[rows] for name, rows in self.layout.items()})
                    for table in (learner.weights, learner.momentum)
                )
            self.layout = directory.entries
            self._line_up(self.playing)

    def snapshot(self) -> dict[str, Any]:
        return {
            "layout": {name: [rows.start, rows.stop] for name, rows in self.layout.items()},
            "playing": self.playing,
            "learners": [dataclasses.asdict(x) | {"recipe": x.recipe._asdict()} for x in self.learners],
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Team:
        layout = {name: slice(int(start), int(stop)) for name, (start, stop) in saved["layout"].items()}
        shape = -(-max(rows.stop for rows in layout.values()) // LANES) * LANES, LANES
        learners = []
        for fields in saved["learners"]:
            tables = stacked([np.reshape(fields[name], shape) for name in ("weights", "momentum")])
            statistics = [np.array(fields[name], float, ndmin=2) for name in ("baselines", "visits", "squares")]
            recipe = Recipe(**{name: float(value) for name, value in fields["recipe"].items()})
            learners.append(Learner(recipe, *tables, *statistics, int(fields["updates"])))  # type: ignore[call-arg]
        playing = [range(len(learners)).index(number) for number in saved["playing"]]
        if not playing or not all(np.isfinite(learner.weights).all() for learner in learners):
            raise ValueError("it has no usable weights")
        return cls(learners, playing, layout)
