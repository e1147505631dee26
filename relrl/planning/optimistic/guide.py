"""What a model-based agent is told about a task, and the bridge from that to the task itself."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from relrl.errors import Error
from relrl.grounding import instructions as ops
from relrl.grounding.headroom import building_graphs
from relrl.logic.reachability import Reachable, reachable
from relrl.model.declarations import Model
from relrl.planning.optimistic.value_range import reward_range
from relrl.reasoning.digests import value_digest
from relrl.reasoning.goal_atoms import goal_atoms
from relrl.reasoning.knowledge import hidden_predicates, knowledge_reach
from relrl.reasoning.labelling import labelled_model
from relrl.reasoning.state_search import Visit, visits
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_discrete_mdp, require_task

_MOST_OUTCOMES = 300_000
_GUIDES: WeakKeyDictionary[Task, dict[tuple[str | None, tuple[str, ...], bool], Guide]] = WeakKeyDictionary()


class Bridge(NamedTuple):
    """For each of the guide's actions, its number in the true task, and the words that it sets from `start` on."""

    numbers: np.ndarray
    words: np.ndarray
    start: int


class Guide:
    """`knowledge` has neither probabilities nor hidden facts. `truth` simulates the task, with the same states."""

    def __init__(self, task: Task, method: str | None, hidden: tuple[str, ...], lifted: bool) -> None:
        self._model, self._method, self._hidden = task.model, method, hidden
        model, self.points = labelled_model(task.model, method, hidden, lifted)
        self.knowledge = Task(model, _reach(task, model, method, hidden))
        self.engine = self.knowledge.engine(useful_only=True)
        self.actions = self.engine.actions or ()
        self.rewards = reward_range(task, self.knowledge)
        if self.knowledge.ground.layout.state.atoms != task.ground.layout.state.atoms:
            task = Task(task.model, self.knowledge.ground.reach)
        self.truth = task.engine()
        self.bridge, self.goal = self._bridge(), _goal_masks(self.knowledge)
        program = self.engine.program
        self.problem = {"domain": task.domain, "name": task.name, "digest": value_digest(task.model)}
        names = json.dumps([self.problem, self.knowledge.ground.layout.state.atoms, [x.name for x in self.actions]])
        arrays = (*program.code, *program.gate, program.frame)
        self.digest = hashlib.sha256(b"".join([names.encode(), *(x.tobytes() for x in arrays)])).hexdigest()
        """The same for tasks of which the agent is told the same."""

    def possible_states(self) -> Iterator[State]:
        """Those in which the episode goes on, nearest first, as far as they can be listed."""
        with suppress(Error):  # What was never met may be faulty, or have too many outcomes.
            yield from (visit.state for visit in self._possible_visits() if visit.outcomes)

    @cached_property
    def listed_rewards(self) -> tuple[float, float]:
        """For a reward that reads a number, whose range the files do not give. They may include the goal's."""
        with suppress(Error):
            steps = (step for visit in self._possible_visits(self._model.horizon) for step in visit.outcomes.values())
            rewards = {outcome.reward for outcomes in steps for outcome in outcomes}
            return min(rewards, default=0), max(rewards, default=0)
        return self.rewards

    def _possible_visits(self, depth: int | None = None) -> Iterator[Visit]:
        """All that might happen, even under FSA."""
        is_partial = self._method == "fsa"
        task = Task(labelled_model(self._model, "ao", self._hidden)[0]) if is_partial else self.knowledge
        return visits(task, _MOST_OUTCOMES, depth)

    def ends(self, state: np.ndarray) -> bool:
        """Takes up a state in the truth's own world, and tells whether the episode ends there."""
        self.truth.visit(state)
        return not self.truth.world.machine.words[ops.CANDIDATES]

    def _bridge(self) -> Bridge:
        truth, count = self.truth, len(self.actions)
        if truth.actions is not None:
            numbers = np.array([truth.numbers.get(action, -1) for action in self.actions], np.int64)
            return Bridge(numbers, np.zeros((count, 0), np.int64), 0)
        words = np.array([truth.ground.action_words(action) for action in self.actions], np.int64)
        return Bridge(np.zeros(count, np.int64), words, truth.ground.layout.action.start)


def _reach(task: Task, knowledge: Model, method: str | None, hidden: tuple[str, ...]) -> Reachable:
    """FSA foresees less than can happen, but must be able to hold any state that the agent finds itself in."""
    if not hidden:
        return task.ground.reach
    return knowledge_reach(task, knowledge, hidden) if method == "fsa" else reachable(knowledge)


def _goal_masks(task: Task) -> np.ndarray:
    layout = task.ground.layout
    masks = np.zeros((2, layout.width), np.int64)
    for atom, wanted in goal_atoms(task).items():
        if atom in layout.state.bits:
            layout.state.write(masks[int(wanted)], atom, 1)
    return masks


def guide_for(task: Task, method: str | None, hidden: Iterable[str], lifted: bool = False) -> Guide:
    """Grounding is slow beside learning, so a task keeps its guides for as long as it lives."""
    require_task(task)
    names = tuple(sorted(set(hidden_predicates(task.model, hidden))))
    guides, key = _GUIDES.setdefault(task, {}), (method, names, lifted)
    if key not in guides:
        require_discrete_mdp(task)
        with building_graphs():
            guides[key] = Guide(task, *key)
    return guides[key]
