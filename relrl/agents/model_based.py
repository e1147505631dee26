"""The one model-based learner of which Rmax, MBIE-EB, BEB, GO and lifted Rmax are settings."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from relrl import arguments
from relrl.agents import pac_loop
from relrl.agents.protocol import Agent
from relrl.errors import InputError
from relrl.grounding import instructions as ops
from relrl.model.atoms import Action
from relrl.planning.belief import NONE
from relrl.planning.guide import Guide, guide_for
from relrl.planning.knowledge_settings import KnowledgeSettings
from relrl.planning.planner import Planner, Potential
from relrl.simulation.policy import Player
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike

LOOKAHEAD = 1_000_000


class ModelBasedAgent(Agent):
    """It keeps a model of each task that it meets. `rules` are values for the fields of `belief.RULES`."""

    def __init__(
        self,
        settings: KnowledgeSettings,
        rules: Mapping[str, float],
        lookahead: int,
        potential: Potential | None = None,
    ) -> None:
        if potential is not None and not callable(potential):
            raise InputError(f"potential must be a function from a state to a number, not {potential!r}.")
        self.settings, self.potential = settings, potential
        self.rules = {**rules, "lookahead": min(arguments.whole("lookahead", lookahead), 2**40)}
        self.planners: dict[str, Planner] = {}

    def planner(self, task: Task, learns: bool = False) -> Planner:
        guide = guide_for(task, self.settings.model, self.settings.hidden)
        if guide.digest not in self.planners:
            self.planners[guide.digest] = self._new_planner(task, guide)
        return self.planners[guide.digest]

    def _new_planner(self, task: Task, guide: Guide) -> Planner:
        return Planner(task, guide, self.settings, self.rules, self.potential)

    def states(self, task: Task) -> int:
        """How many of the task's states the agent has met or imagined."""
        return int(self.planner(task).belief.table.size[0])

    def vmax(self, task: Task) -> float:
        """The bound on the task's values that the agent uses."""
        return float(self.planner(task).belief.rules["ceiling"][0])

    def learning_player(self, task: Task, epsilon: float | None) -> Player:
        return _player(self.planner(task, learns=True), True, epsilon or 0.0)

    def greedy_player(self, task: Task) -> Player:
        return _player(self.planner(task).scratch_copy(), False, 0.0)

    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        planner = self.planner(task)
        places = _consider(planner, state)
        return {action: _q_value(planner, place) for action, place in places.items()}

    def act(self, task: Task, state: State) -> Action:
        """One of the best actions, and never one that only ties with them because it changes nothing."""
        planner = self.planner(task)
        for action, place in _consider(planner, state).items():
            network = planner.belief.network
            if network.states["best"][network.choices["state"][place]] == place:
                return action
        return super().act(task, state)

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """An action that provably does no better than the no-op teaches nothing."""
        planner, reward = self.planner(task, learns=True), arguments.number("reward", reward, -1e300, 1e300)
        truth, action = planner.guide.truth, task.action(action)
        successor = planner.guide.knowledge.words(next_state).copy()
        truth.route(planner.guide.knowledge.words(state), action)
        if (place := _consider(planner, state).get(action)) is not None:
            truth.visit(successor)
            pac_loop.observe(planner.belief, place, reward, successor, not truth.world.machine.words[ops.CANDIDATES])


def _player(planner: Planner, learns: bool, epsilon: float) -> Player:
    return Player(planner.guide.truth, lambda world, log: planner.run(pac_loop.play, world, log, learns, epsilon))


def _consider(planner: Planner, state: State) -> dict[Action, int]:
    """Plans from the state, and gives the place of each of its choices."""
    guide, number = planner.guide, NONE
    guide.truth.visit(guide.knowledge.words(state))
    world = guide.truth.world
    if not world.machine.words[ops.CANDIDATES]:
        return {}
    world.machine.words[ops.RANDOM] = planner.belief.agenda["epoch"][0]
    while number == NONE:
        number = planner.run(pac_loop.consider, world)
    found, choices = planner.belief.network.states[number], planner.belief.network.choices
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
