"""Rmax over action schemas."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from relrl import arguments
from relrl.agents.pac.agent import LOOKAHEAD, ModelBasedAgent
from relrl.agents.pac.lifted_counts import import_label
from relrl.planning.optimistic.belief import INTERVAL, belief_with_room
from relrl.planning.optimistic.guide import Guide
from relrl.planning.optimistic.knowledge_settings import Bounds, knowledge_settings
from relrl.planning.optimistic.planner import Planner
from relrl.planning.optimistic.saved_belief import Saved, draw_arrays, named_points, saved_draws
from relrl.planning.optimistic.saved_checks import check_draws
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
        keywords: dict[str, Any] = {
            "delta": arguments.number("delta", delta, 1e-300, 1),
            "hidden_delta": arguments.number("hidden_delta", hidden_delta, 1e-300, 0.5),
            "least_probability": arguments.number("least_probability", least_probability, 0, 0.5),
            "m": arguments.whole("m", m, 1),
            "transfer": bool(transfer),
        }
        rules = {
            "optimism": INTERVAL,
            "lifted": True,
            "update": True,
            "m": min(m, 2**31),
            "surprise": math.log(2 / delta),
            "hidden_surprise": -math.log(hidden_delta),
        }
        super().__init__(knowledge_settings("ao", hidden, 1, bounds, gamma, vmax), rules, lookahead, **keywords)
        self._teachers: dict[str, Planner | Saved] = {}
        """For each domain, the planner that learnt last and so holds all the counts, or else its saved draws."""

    def snapshot(self) -> dict[str, Any]:
        domains = [{"domain": json.loads(key)[0], "draws": _lessons(x)} for key, x in self._teachers.items()]
        return {**super().snapshot(), "domains": domains}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        agent = super().restored(snapshot)
        for saved in snapshot["domains"]:
            check_draws(saved["draws"])
            agent._teachers[_domain_key(saved["domain"], saved["draws"]["points"])] = saved["draws"]
        return agent

    def _new_planner(self, task: Task, guide: Guide) -> Planner:
        return Planner(task, guide, self._knowledge, self._rules, None, self._keywords["least_probability"])

    def planner(self, task: Task, learns: bool = False) -> Planner:
        planner = super().planner(task)
        if self._keywords["transfer"]:
            domain = _domain_key(task.domain, named_points(planner.guide))
            if self._teachers.get(domain, planner) is not planner:
                _carry_over(_lessons(self._teachers[domain]), planner)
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
            if not point.hidden:
                found += [BranchEstimate(point.owner, n, *row) for n, row in zip(point.branches, rows, strict=False)]
        return found


def _domain_key(domain: str, points: list[Saved]) -> str:
    return json.dumps([domain, points], sort_keys=True)


def _lessons(teacher: Planner | Saved) -> Saved:
    return saved_draws(teacher, general_only=True) if isinstance(teacher, Planner) else teacher


def _carry_over(draws: Saved, pupil: Planner) -> None:
    for label, branches in zip(*draw_arrays(draws), strict=True):
        pupil.belief = belief_with_room(pupil.belief)
        import_label(pupil.belief, np.array([0, 0, *label]), branches)
