"""`solve`, and the optimal policy that it gives."""

from __future__ import annotations

import bisect
import itertools
import math
from functools import cached_property

import numpy as np

from relrl import arguments
from relrl.errors import ArgumentError, InputError, PreconditionError, suggestion
from relrl.model.atoms import Action
from relrl.planning.exact import induction, playback
from relrl.planning.exact.graph import Graph, explore
from relrl.planning.exact.mdp import state_count, transitions
from relrl.planning.exact.playback import Decisions
from relrl.planning.exact.policy_iteration import UnboundedError, optimal_values, quickest_policy
from relrl.planning.tables import find
from relrl.simulation.episodes import Log
from relrl.simulation.policy import Player, Policy
from relrl.simulation.state import State
from relrl.simulation.stepping import World
from relrl.simulation.task import Task, require_discrete_mdp, require_task

OBJECTIVES = ("reward", "goal")
_REMEDY = (
    "Solve it with horizon=, with discount= below 1, or with objective='goal'.",
    "Solve it with --horizon, with --discount below 1, or with --objective goal.",
)


def solve(
    task: Task, objective: str = "reward", *, horizon: float | None = None, discount: float | None = None
) -> Solution:
    """The optimal expected reward, or with `objective="goal"` the greatest probability of ending in a goal.

    `horizon` and `discount` default to the task's, and `horizon=math.inf` lifts it. A probability is not discounted.
    """
    require_task(task)
    require_discrete_mdp(task)
    if objective not in OBJECTIVES:
        hint = suggestion(str(objective), OBJECTIVES) or " Choose 'reward' or 'goal'."
        raise InputError(f"unknown objective {objective!r}.{hint}")
    if objective == "goal" and not task.model.endings:
        raise InputError(f"'{task.name}' has neither a goal nor a termination condition. Use objective='reward'.")
    if discount is None:
        discount = task.discount if objective == "reward" else 1
    steps = task.horizon if horizon is None else None if horizon == math.inf else arguments.whole("horizon", horizon, 1)
    graph = explore(task, steps, arguments.number("discount", discount, 0, 1))
    if objective == "goal":
        graph = graph._replace(mdp=graph.mdp._replace(rewards=transitions(graph.mdp) @ graph.goals.astype(float)))
    if not np.isfinite(graph.mdp.rewards).all():
        raise InputError(f"'{task.name}' cannot be solved: some step has an infinite reward.")
    try:
        return Solution(task, objective, graph, steps)
    except UnboundedError as error:
        raise ArgumentError(f"the value of '{task.name}' is unbounded: {error.message}.", *_REMEDY) from None


class Solution(Policy):
    """`value` is the optimum from the start, and `states` counts the reachable states.

    Within a horizon, the best action depends on the `step`, which defaults to the first at which the state can occur.
    """

    def __init__(self, task: Task, objective: str, graph: Graph, horizon: int | None) -> None:
        self.task, self.objective, self.horizon, self.states = task, objective, horizon, state_count(graph.mdp)
        self._graph, self._actions = graph, task.engine(useful_only=True).actions or ()
        if horizon is None:
            self._values, self._policy = optimal_values(graph.mdp)
        else:
            self._values, choices, rows = induction.decisions(graph.mdp, graph.layers, horizon)
            self._decisions = Decisions(choices, rows)
        self.value = 0.0
        for probability, reward, state in task.initial_states:
            number = self._number(task, state)
            paid = reward if objective == "reward" else graph.goals[number]
            self.value += probability * float(paid + self._values[number])
        if self.value == -math.inf:
            raise UnboundedError("every policy risks paying for ever")

    @cached_property
    def _decisions(self) -> Decisions:
        return Decisions(quickest_policy(self._graph.mdp, self._values, self._policy), np.zeros(1, np.int64))

    def q_values(self, task: Task, state: State, step: int | None = None) -> dict[Action, float]:
        number, mdp = self._number(task, state), self._graph.mdp
        choices = slice(*mdp.first_choice[number : number + 2])
        if choices.start == choices.stop and task.is_terminal(state):
            return {}
        later = self._values_after(self._step(number, step))
        values = mdp.rewards[choices] + mdp.discount * (transitions(mdp)[choices] @ later)
        return dict(zip((self._actions[x] for x in self._graph.actions[choices]), values.tolist(), strict=True))

    def act(self, task: Task, state: State, step: int | None = None) -> Action:
        """An optimal action. Unlike an arbitrary one of the best, it never leads round a cycle instead of on."""
        number = self._number(task, state)
        if task.is_terminal(state):
            return super().act(task, state)
        choices, rows = self._decisions
        return self._actions[self._graph.actions[choices[rows[self._step(number, step)] + number]]]

    def greedy_player(self, task: Task) -> Player:
        self._require_own(task)

        def play(world: World, log: Log) -> None:
            if not playback.play(world, log, self._graph.table, self._decisions, self._graph.actions):
                raise PreconditionError(f"the episode outran the solution's horizon, {self.horizon}. Solve for more.")

        return Player(self.task.engine(useful_only=True), play)

    def _require_own(self, task: Task) -> None:
        require_task(task)
        if task is not self.task and not _same_program(task, self.task):
            raise InputError(f"this solution is of another task, '{self.task.name}'. Solve '{task.name}' itself.")

    def _number(self, task: Task, state: State) -> int:
        self._require_own(task)
        number = find(self._graph.table, self.task.words(state).copy(), 0)
        if number < 0:
            raise InputError(f"the solution does not cover {state}, which cannot be reached from the start.")
        return number

    def _step(self, number: int, step: int | None) -> int:
        if self.horizon is None:
            return 0
        first = bisect.bisect_right(self._graph.layers, number)
        step = first if step is None else arguments.whole("step", step, first)
        if step >= self.horizon:
            raise PreconditionError(f"no action is left at step {step}: the horizon is {self.horizon}.")
        return step

    def _values_after(self, step: int) -> np.ndarray:
        if self.horizon is None:
            return self._values
        later, stages = np.zeros(self.states), induction.stages(self._graph.mdp, self._graph.layers, self.horizon)
        for values, _ in itertools.islice(stages, self.horizon - step - 1):
            later[: len(values)] = values
        return later

    def __repr__(self) -> str:
        return f"<Solution of {self.task.name}: {self.objective} {self.value:.6g}, {self.states:,} states>"


def _same_program(one: Task, other: Task) -> bool:
    """Whether two tasks were loaded from the same files, in effect."""
    first, second = (x.engine(useful_only=True) for x in (one, other))
    arrays = [(*x.program.code, *x.program.gate, x.program.frame) for x in (first, second)]
    return first.actions == second.actions and all(map(np.array_equal, *arrays))
