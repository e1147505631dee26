"""The one model-based learner of which Rmax, MBIE-EB, BEB, GO and lifted Rmax are settings."""

from __future__ import annotations

import dataclasses
import inspect
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np

from relrl import arguments
from relrl.agents.pac import loop
from relrl.agents.protocol import Agent
from relrl.errors import InputError
from relrl.grounding import instructions as ops
from relrl.model.atoms import Action
from relrl.planning.optimistic.belief import NONE
from relrl.planning.optimistic.countdown import counts_down, value_in_time
from relrl.planning.optimistic.guide import Guide, guide_for
from relrl.planning.optimistic.knowledge_settings import KnowledgeSettings
from relrl.planning.optimistic.planner import Planner
from relrl.planning.optimistic.potentials import Potential, PotentialTable
from relrl.planning.optimistic.regrowth import MisfitError, regrow
from relrl.planning.optimistic.saved_belief import Saved, saved_belief
from relrl.planning.optimistic.saved_checks import check_belief
from relrl.simulation.episodes import Log
from relrl.simulation.policy import Player
from relrl.simulation.state import State
from relrl.simulation.stepping import World
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike

LOOKAHEAD = 1_000_000


class ModelBasedAgent(Agent):
    """It keeps a model of each task that it meets.

    `rules` are values for the fields of `belief.RULES`, and `keywords` are the settings that only the subclass has.
    """

    def __init__(
        self,
        settings: KnowledgeSettings,
        rules: Mapping[str, float],
        lookahead: int,
        potential: Potential | None = None,
        **keywords: Any,
    ) -> None:
        if potential is not None and not callable(potential):
            raise InputError(f"potential must be a function from a state to a number, not {potential!r}.")
        lookahead = min(arguments.whole("lookahead", lookahead), 2**40)
        self._knowledge, self._potential, self._rules = settings, potential, {**rules, "lookahead": lookahead}
        self._keywords = {**keywords, "lookahead": lookahead, "potential": potential}
        self._planners: dict[str, Planner] = {}
        self._dormant: list[Saved] = []
        """Models from a snapshot whose tasks have not been met again."""

    def settings(self) -> dict[str, Any]:
        given = {**dataclasses.asdict(self._knowledge), **self._keywords}
        return {name: _plain(given[name]) for name in inspect.signature(type(self)).parameters}

    def snapshot(self) -> dict[str, Any]:
        settings = self.settings()
        if self._potential is not None:
            states = (state for planner in self._planners.values() for state in planner.guide.possible_states())
            settings["potential"] = PotentialTable.of(self._potential, states).snapshot()
        return {"settings": settings, "models": [*map(saved_belief, self._planners.values()), *self._dormant]}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        settings = dict(snapshot["settings"])
        if settings.get("potential") is not None:
            settings["potential"] = PotentialTable.restored(settings["potential"])
        try:
            agent = cls(**settings)
        except InputError as error:
            raise ValueError(error.message) from None
        agent._dormant = list(snapshot["models"])
        for saved in agent._dormant:
            check_belief(saved)
        return agent

    def planner(self, task: Task, learns: bool = False) -> Planner:
        guide = guide_for(task, self._knowledge.model, self._knowledge.hidden, "lifted" in self._rules)
        if guide.digest not in self._planners:
            self._planners[guide.digest] = self._woken(task, guide) or self._new_planner(task, guide)
        self._planners[guide.digest].guide = guide
        return self._planners[guide.digest]

    def _woken(self, task: Task, guide: Guide) -> Planner | None:
        namesakes = [place for place, saved in enumerate(self._dormant) if saved["problem"] == guide.problem]
        for place in namesakes:
            with suppress(MisfitError):
                regrow(planner := self._new_planner(task, guide), self._dormant[place])
                del self._dormant[place]
                return planner
        if namesakes:
            warnings.warn(f"'{task.name}' has changed since the agent was saved, so it starts afresh.", stacklevel=1)
        return None

    def _new_planner(self, task: Task, guide: Guide) -> Planner:
        return Planner(task, guide, self._knowledge, self._rules, self._potential)

    def states(self, task: Task) -> int:
        """How many of the task's states the agent has met or imagined."""
        return int(self.planner(task).belief.table.size[0])

    def beliefs(self, task: Task) -> dict[State, tuple[float, int]]:
        """For each of those states, the value that the agent holds and how many of its steps there it has counted."""
        belief, knowledge = (planner := self.planner(task)).belief, planner.guide.knowledge
        rows, choices = belief.table.rows[: belief.table.size[0]], belief.network.choices[: belief.agenda["choices"][0]]
        visits = np.bincount(choices["state"], choices["visits"], len(rows)).astype(int).tolist()
        values = belief.network.states["value"].tolist()
        return {knowledge.state(row): (values[n], visits[n]) for n, row in enumerate(rows)}

    def vmax(self, task: Task) -> float:
        """The bound on the task's values that the agent uses."""
        return float(self.planner(task).belief.rules["ceiling"][0])

    def learning_player(self, task: Task, epsilon: float) -> Player:
        def play(world: World, log: Log) -> None:
            # Another task's player may have learnt since the last slice, and a lifted agent then carries that over.
            self.planner(task, learns=True).run(loop.play, world, log, True, float(epsilon))

        return Player(self.planner(task).guide.truth, play)

    def greedy_player(self, task: Task) -> Player:
        domains = [mark.domain for mark in self.last_run.tasks] if self.last_run else [task.domain]
        if task.domain not in domains and not self.planner(task).belief.network.choices["visits"].any():
            raise InputError(f"the agent learnt in the domain '{domains[0]}', and knows nothing of '{task.domain}'.")
        planner = self.planner(task).scratch_copy()
        return Player(planner.guide.truth, lambda world, log: planner.run(loop.play, world, log, False, 0.0))

    def q_values(self, task: Task, state: State, step: int = 0) -> dict[Action, float]:
        """`step` counts from 0, and matters only within a horizon."""
        planner, left = self.planner(task), _steps_left(task, step)
        places = _choices(planner, _consider(planner, state, left))
        if counts_down(planner.belief):
            return {action: value_in_time(planner.belief, place, left) for action, place in places.items()}
        return {action: _q_value(planner, place) for action, place in places.items()}

    def act(self, task: Task, state: State, step: int = 0) -> Action:
        """One of the best actions, and never one that only ties with them because it changes nothing."""
        planner = self.planner(task)
        if (best := _consider(planner, state, _steps_left(task, step))) == NONE:
            return super().act(task, state)
        return planner.guide.actions[planner.belief.network.choices["action"][best]]

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """An action that provably does no better than the no-op teaches nothing."""
        planner, reward = self.planner(task, learns=True), arguments.number("reward", reward, -1e300, 1e300)
        truth, action = planner.guide.truth, task.action(action)
        successor = planner.guide.knowledge.words(next_state).copy()
        truth.route(planner.guide.knowledge.words(state), action)
        if (place := _choices(planner, _consider(planner, state, 1)).get(action)) is not None:
            loop.observe(planner.belief, place, reward, successor, planner.guide.ends(successor))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(part) for name, part in value.items()}
    return list(map(_plain, value)) if isinstance(value, tuple | list) else value


def _steps_left(task: Task, step: int) -> int:
    step = arguments.whole("step", step)
    return min(max((task.horizon or 1) - step, 1), 2**62)


def _consider(planner: Planner, state: State, left: int) -> int:
    """Plans from the state, and gives the place of its best choice, or NONE if the episode has ended."""
    guide, agenda, world = planner.guide, planner.belief.agenda[0], planner.guide.truth.world
    if guide.ends(guide.knowledge.words(state)):
        return NONE
    # The count of changes breaks ties. Planning until it rests gives the same answer to the same question.
    while True:
        seed = world.machine.words[ops.RANDOM] = agenda["epoch"]
        while (best := planner.run(loop.consider, world, left)) == NONE:
            pass
        if agenda["epoch"] == seed:
            return best


def _choices(planner: Planner, best: int) -> dict[Action, int]:
    """The place of each choice in the state whose best is given."""
    if best == NONE:
        return {}
    guide, choices = planner.guide, planner.belief.network.choices
    found = planner.belief.network.states[choices["state"][best]]
    places = range(found["first_choice"], found["first_choice"] + found["choices"])
    return {guide.actions[choices["action"][place]]: place for place in places if not choices["barred"][place]}


def _q_value(planner: Planner, place: int) -> float:
    """A backup rates a choice as if it were repeated until the state changes. Q follows it with the best choice."""
    (states, choices, edges, *_), rules = planner.belief.network, planner.belief.rules[0]
    choice, value, stays = choices[place], choices["reward"][place] - rules["toll"], False
    number, best = choice["first_edge"], choices["value"][states["best"][choice["state"]]]
    while number:
        edge = edges[number]
        is_loop, number = edge["target"] == choice["state"], edge["next"]
        value += rules["discount"] * edge["weight"] * (best if is_loop else states["value"][edge["target"]])
        stays |= bool(is_loop and edge["weight"])
    return float(np.clip(value, choice["value"], best) if stays and choice["value"] < best else choice["value"])
