"""Rmax over action schemas."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.lifted_counts import import_label
from relrl.agents.model_based import LOOKAHEAD, ModelBasedAgent
from relrl.planning.belief import INTERVAL, belief_with_room
from relrl.planning.guide import Guide
from relrl.planning.knowledge_settings import Bounds, knowledge_settings
from relrl.planning.planner import Planner
from relrl.simulation.task import Task


class BranchEstimate(NamedTuple):
    """A branch, by its place in a choice point of an action schema or fluent, taken `hits` times in `trials`."""

    owner: str
    branch: int
    hits: int
    trials: int
    low: float
    high: float


class LiftedRmaxAgent(ModelBasedAgent):
    """Learns an interval for each probabilistic branch of the domain, and plans with the most hopeful values in them.

    An interval misses with probability `delta`, and a verdict on a hidden atom is wrong with `hidden_delta`. Every
    branch is assumed to have at least `least_probability`. Where outcomes cannot be told apart, a state and action
    fall back on their own counts after `m` tries. Intervals carry over to other problems of the domain if `transfer`.
    """

    def __init__(
        self,
        hidden: Iterable[str] = (),
        *,
        delta: float = 0.05,
        hidden_delta: float = 0.001,
        least_probability: float = 0.0,
        m: int = 20,
        transfer: bool = True,
        bounds: Bounds | None = None,
        gamma: float | None = None,
        vmax: float | None = None,
        lookahead: int = LOOKAHEAD,
    ) -> None:
        rules = {
            "optimism": INTERVAL,
            "lifted": True,
            "update": True,
            "m": min(arguments.whole("m", m, 1), 2**31),
            "surprise": math.log(2 / arguments.number("delta", delta, 1e-300, 1)),
            "hidden_surprise": -math.log(arguments.number("hidden_delta", hidden_delta, 1e-300, 0.5)),
        }
        super().__init__(knowledge_settings("ao", hidden, 1, bounds, gamma, vmax), rules, lookahead)
        self.least_probability = arguments.number("least_probability", least_probability, 0, 0.5)
        self.transfer = bool(transfer)
        self._teachers: dict[tuple[object, ...], Planner] = {}
        """For each domain, the planner that learnt last, and so holds all the counts."""

    def _new_planner(self, task: Task, guide: Guide) -> Planner:
        return Planner(task, guide, self.settings, self.rules, least_probability=self.least_probability)

    def planner(self, task: Task, learns: bool = False) -> Planner:
        planner = super().planner(task)
        domain = (task.domain, *planner.guide.points)
        if self.transfer and self._teachers.get(domain, planner) is not planner:
            _carry_over(self._teachers[domain], planner)
        if learns:
            self._teachers[domain] = planner
        return planner

    def estimates(self, task: Task) -> list[BranchEstimate]:
        """What the agent believes of each branch that it has met, under each condition."""
        planner, found = self.planner(task), []
        belief = planner.belief
        for label in np.argsort(belief.labels["point"][: belief.label_table.size[0]], kind="stable"):
            point = planner.guide.points[belief.labels["point"][label]]
            rows = belief.network.branches[label][["hits", "trials", "low", "high"]].tolist()
            found += [
                BranchEstimate(point.owner, *x)
                for x in ((n, *row) for n, row in zip(point.branches, rows, strict=False))
                if not point.hidden
            ]
        return found


def _carry_over(teacher: Planner, pupil: Planner) -> None:
    source = teacher.belief
    for label, (point, condition) in enumerate(source.label_table.rows[: source.label_table.size[0]].tolist()):
        if teacher.guide.points[point].general:
            pupil.belief = belief_with_room(pupil.belief)
            import_label(pupil.belief, np.array([0, 0, point, condition]), source.network.branches[label])
