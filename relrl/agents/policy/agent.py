"""A general policy, learnt on small instances by policy gradient."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from relrl import arguments
from relrl.agents.policy import loop
from relrl.agents.policy.court import Episodes
from relrl.agents.policy.explanation import Reasons, reasons
from relrl.agents.policy.network import Network
from relrl.agents.policy.practice import Practice
from relrl.agents.policy.scores import Actor
from relrl.agents.policy.syllabus import Problem, syllabus
from relrl.agents.policy.team import Team
from relrl.agents.protocol import BatchAgent
from relrl.concepts.language import sort_name
from relrl.concepts.selection import LONGEST_EPISODE, Lexicon, lexicon_of
from relrl.concepts.symbols import require_spoken
from relrl.errors import InputError, PreconditionError
from relrl.features.signatures import declarations, require_same
from relrl.grounding.instructions import CANDIDATES, CLOCK, RANDOM
from relrl.model.atoms import Action
from relrl.simulation.episodes import Log
from relrl.simulation.policy import Player
from relrl.simulation.state import State
from relrl.simulation.stepping import World
from relrl.simulation.task import Task, require_discrete_mdp, require_task

_UNTRAINED = "the agent has no policy yet. Train it first, with relrl.train."
_building = threading.RLock()
"""Deriving concepts adds to a task's terms, and threads may share the task."""


class _View(threading.local):
    """A task's network, with an actor for each thread."""

    def __init__(self, network: Network) -> None:
        self.network, self.actor = network, network.new_actor()


class PolicyAgent(BatchAgent):
    """A small network over relational concepts that scores each action. It acts on any instance of its domain.

    It trains several such networks side by side, each with settings of its own. Those that do best on the training
    tasks then decide together. It learns from whole batches of episodes, and so has no use for `observe` or ε.
    """

    default_episodes, default_seconds = None, 60.0
    practises = True

    def __init__(self) -> None:
        self._domain: set[str] = set()
        self._lexicon: Lexicon | None = None
        self._team: Team | None = None
        self._is_loaded = False
        self._forget_tasks()

    def _forget_tasks(self) -> None:
        self._views: weakref.WeakKeyDictionary[Task, _View] = weakref.WeakKeyDictionary()
        self._problems: list[Problem] = []
        self._practice: Practice | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_views": None, "_problems": None, "_practice": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._forget_tasks()

    @property
    def concepts(self) -> dict[str, list[str]]:
        """By sort of node, the names of the concepts that it derived from its first training tasks."""
        return {sort_name(x): list(names) for x, names in self._lexicon.concepts.items()} if self._lexicon else {}

    def prepare(self, tasks: Sequence[Task]) -> None:
        if self._team is None:
            self._forget_tasks()
            for task in tasks:
                require_discrete_mdp(task)
                require_same(declarations(tasks[0]), (), task)
            with _building:
                self._lexicon, self._domain = lexicon_of(tasks), declarations(tasks[0])
        self._problems, self._practice = syllabus(tasks, [self._view(task)[0] for task in tasks]), None
        Practice(self._problems, [1] * len(tasks), fill_cores=False).warm_up()

    def learn_batch(
        self, tasks: Sequence[Task], horizon: int | None, seed: int, number: int, progress: float, most: int | None
    ) -> Episodes:
        random = np.random.default_rng([seed, number])
        self._practice = self._practice or self._new_practice(tasks, horizon, fill_cores=most is None)
        team = self._team if number and self._team else Team.for_run(self._team, self._practice, random)
        episodes, self._team = team.practise(self._practice, random, progress, most), team
        return episodes

    def abandon_batch(self) -> None:
        if self._practice:
            self._practice.club.close()

    def finish(self, tasks: Sequence[Task]) -> None:
        if self._team and self._problems:
            horizon = self.last_run.horizon if self.last_run else None
            self._team.choose(self._practice or self._new_practice(tasks, horizon, fill_cores=False))
        self._problems, self._practice = [], None

    def _new_practice(self, tasks: Sequence[Task], horizon: int | None, fill_cores: bool) -> Practice:
        horizons = [min(task.episode_length(horizon), LONGEST_EPISODE) for task in tasks]
        return Practice(self._problems, horizons, fill_cores)

    def greedy_player(self, task: Task) -> Player:
        network, members = self._view(task)[0], self._members()
        actor, probe = network.new_actor(), network.graph.probe.engine

        def play(world: World, log: Log) -> None:
            loop.play(world, log, actor, members)
            probe.expect(4 * actor.probe.words[CLOCK] / (1 + actor.choice.offered[0]))

        return Player(network.repertoire.engine, play)

    def act(self, task: Task, state: State, steps_left: int | None = None) -> Action:
        """`steps_left` counts this step too. By default it is the task's whole horizon."""
        network, _, number = self._decide(task, state, steps_left)
        if number is None:
            return super().act(task, state)  # It refuses a state that offers nothing.
        return network.repertoire.engine.action_at(network.repertoire.engine.world, number)

    def q_values(self, task: Task, state: State, steps_left: int | None = None) -> dict[Action, float]:
        """Preferences, which order the actions but are not returns."""
        network, actor, _ = self._decide(task, state, steps_left)
        actions, rows = network.repertoire.on_offer(task, state)
        return dict(zip(actions, actor.choice.menu.values[rows].sum(axis=1).tolist(), strict=True))

    def explain(self, task: Task, state: State | None = None, top: int = 8, steps_left: int | None = None) -> Reasons:
        """The concepts that did most to put the chosen action ahead of the others, or to hold it back."""
        require_task(task)
        action = self.act(task, task.initial_state if state is None else state, steps_left)
        return reasons(*self._view(task), self._members(), action, arguments.whole("top", top, 1))

    def _decide(self, task: Task, state: State, steps_left: int | None) -> tuple[Network, Actor, int | None]:
        network, actor = self._view(task)
        time_left = task.episode_length(None if steps_left is None else arguments.whole("steps_left", steps_left, 1))
        engine = network.repertoire.engine
        engine.visit(task.words(state))
        world = engine.world
        if not world.machine.words[CANDIDATES]:
            return network, actor, None
        world.machine.words[RANDOM] = 0  # Ties then fall the same way at every call.
        return network, actor, loop.decide(world, actor, self._members(), time_left)

    def _members(self) -> np.ndarray:
        if self._team is None:
            raise PreconditionError(_UNTRAINED)
        return self._team.members

    def _view(self, task: Task) -> tuple[Network, Actor]:
        require_task(task)
        if task not in self._views:
            with _building:
                self._views[task] = self._views.get(task) or _View(self._network(task))
        view = self._views[task]
        return view.network, view.actor

    def _network(self, task: Task) -> Network:
        if self._lexicon is None:
            raise PreconditionError(_UNTRAINED)
        require_same(self._domain, (), task)
        require_spoken(self._lexicon.language, task)
        try:
            network = Network(task, self._lexicon)
            if self._team:
                self._team.arrange(network.directory)
        except (LookupError, ValueError) as error:
            if not self._is_loaded:
                raise
            # Only a task can show whether a file's names mean anything.
            raise InputError(f"the agent is damaged: its concepts and weights do not fit '{task.name}'.") from error
        return network

    def snapshot(self) -> dict[str, Any]:
        if self._lexicon is None or self._team is None:
            return {"domain": [], "concepts": None, "team": None}
        return {"domain": sorted(self._domain), "concepts": self._lexicon.snapshot(), "team": self._team.snapshot()}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        agent = cls()
        if snapshot["team"] is not None:
            agent._domain, agent._lexicon = set(map(str, snapshot["domain"])), Lexicon.restored(snapshot["concepts"])
            agent._team, agent._is_loaded = Team.restored(snapshot["team"]), True
        return agent
