"""A belief with all that its kernels leave to Python: room, limits, faults and the user's potential."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from relrl import limits
from relrl.errors import LimitError
from relrl.planning.optimistic import belief as records
from relrl.planning.optimistic.belief import INTERVAL, NONE, Belief, Network, belief_copy, belief_with_room
from relrl.planning.optimistic.countdown import most_entries
from relrl.planning.optimistic.guide import Guide
from relrl.planning.optimistic.knowledge_settings import KnowledgeSettings, branch_bounds, require_counted
from relrl.planning.optimistic.potentials import Potential, potential_of
from relrl.planning.optimistic.revision import PATIENCE
from relrl.planning.optimistic.value_range import value_range
from relrl.planning.tables import FIRST_CAPACITY, check_states, new_table
from relrl.planning.walk import new_walk
from relrl.simulation.stepping import World
from relrl.simulation.task import Task

_SLICE = 1_000_000
_TRANSITION_BYTES = 20


class Planner:
    """`rules` are values for the fields of `belief.RULES`, beyond those that the task and the settings decide.

    The `guide` may be swapped for another with the same digest, whose true probabilities may differ.
    """

    def __init__(
        self,
        task: Task,
        guide: Guide,
        settings: KnowledgeSettings,
        rules: Mapping[str, float],
        potential: Potential | None = None,
        least_probability: float = 0,
    ) -> None:
        self.guide, self._potential = guide, potential
        self._engine, self.knowledge = guide.engine, guide.engine.new_world()
        rewards = guide.listed_rewards if guide.rewards[1] == math.inf and settings.vmax is None else guide.rewards
        values = value_range(task, rewards, settings.gamma, settings.vmax)
        derived = {
            "rho": settings.rho,
            "all_outcomes": settings.model == "ao",
            "may_idle": values.toll > 0 > values.floor,
            "has_potential": potential is not None,
            "own_discount": task.discount,
            "most_per_step": max(rewards[1], 0),
            "most_at_goal": max(task.model.goal_reward, 0),
        }
        if task.horizon and settings.gamma is None and potential is None and most_entries(task.horizon):
            derived |= {"horizon": task.horizon, "most_entries": most_entries(task.horizon)}
        if rules["optimism"] == INTERVAL:
            require_counted(guide.points)
        bounds = branch_bounds(guide.points, settings.bounds, least_probability)
        self.belief = self._new_belief({**values._asdict(), **derived, **rules}, bounds)

    def _new_belief(self, rules: Mapping[str, float], bounds: np.ndarray) -> Belief:
        points = np.zeros(len(bounds), records.LABEL)
        points["point"], points["hidden"] = range(len(points)), [point.hidden for point in self.guide.points]
        points["branches"] = [len(point.branches) for point in self.guide.points]
        kinds = records.STATE, records.CHOICE, records.EDGE, records.NODE, (records.BRANCH, bounds.shape[1:])
        network = Network._make(np.zeros(FIRST_CAPACITY, kind) for kind in kinds)
        lists = dict.fromkeys(["first_queued", "postponed", "focus", "fallen", "tips", "expanding"], NONE)
        start = {"edges": 1, "nodes": 1, "epoch": 1, "era": 1, "patience": PATIENCE, "level": -math.inf}
        agenda = _filled(records.AGENDA, start | lists)
        tables = new_table(self.knowledge.width), new_table(2)
        labels, path = np.zeros(FIRST_CAPACITY, records.LABEL), np.zeros(len(self.knowledge.machine.trail), np.int64)
        stages = np.zeros([int(rules.get(name, 0)) for name in ("horizon", "most_entries")])
        kept = _filled(records.RULES, rules), agenda, new_walk(self._engine), path, self.guide.goal, stages
        return Belief(network, *tables, labels, points, bounds, *kept)

    def run(self, kernel: Callable[..., Any], world: World, *more: Any) -> Any:
        """One slice of a kernel that plans. Its first arguments are the world, knowledge, bridge and belief."""
        belief = self.belief = belief_with_room(self.belief)
        self.rate_new_states()
        with self._advising():
            self._check_size()
            belief.agenda["work"] = _SLICE
            result = kernel(world, self.knowledge, self.guide.bridge, belief, *more)
            self._engine.check(self.knowledge)
        self.guide.truth.check(world)
        return result

    def _check_size(self) -> None:
        belief, subject = self.belief, f"The agent's model of '{self.guide.knowledge.name}'"
        check_states(belief.table.size[0], self.knowledge.width, subject)
        used = sum(belief.agenda[x][0] * getattr(belief.network, x).itemsize for x in ("choices", "edges", "nodes"))
        limits.TRANSITIONS.check(used / _TRANSITION_BYTES, subject)
        walk = belief.walk[0]
        limits.LISTED_OUTCOMES.check(walk["listed"], subject)
        if belief.rules["all_outcomes"][0]:  # Any step may reach a new state, and list all of its actions.
            limits.OUTCOMES.check(walk["listed"] - walk["before_state"], f"{subject}, in one state,")

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            if not self.belief.rules["all_outcomes"][0]:
                raise
            raise LimitError(f"{error.message} The models 'fsa' and None do not list all outcomes.") from None

    def rate_new_states(self) -> None:
        belief, agenda = self.belief, self.belief.agenda[0]
        if self._potential is None:
            return
        for number in range(agenda["rated"], belief.table.size[0]):
            state = belief.network.states[number]
            if state["choices"] or not state["expanded"]:
                potential = potential_of(self._potential, self.guide.knowledge.state(belief.table.rows[number]))
                if potential is not None:
                    state["value"] = state["potential"] = potential
            agenda["rated"] = number + 1

    def scratch_copy(self) -> Planner:
        """One to look ahead in, so that this one's later learning does not depend on it."""
        other = copy.copy(self)
        other.belief, other.knowledge = belief_copy(self.belief), self._engine.new_world()
        other.knowledge.offered[:] = self.knowledge.offered
        other.knowledge.machine.words[:] = self.knowledge.machine.words
        other.knowledge.machine.trail[:] = self.knowledge.machine.trail
        return other


def _filled(kind: np.dtype, values: Mapping[str, float]) -> np.ndarray:
    record = np.zeros(1, kind)
    for name, value in values.items():
        record[name] = value
    return record
