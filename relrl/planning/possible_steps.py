"""The states and rewards that an agent thinks possible, where they are few enough to list from Python."""

from __future__ import annotations

from typing import NamedTuple

from relrl.simulation.state import State
from relrl.simulation.task import Task

_MOST_OUTCOMES = 300_000


class PossibleSteps(NamedTuple):
    """`states` are those in which the episode goes on, nearest first. A reward may include the goal's."""

    states: list[State]
    rewards: set[float]
    is_complete: bool


def possible_steps(task: Task, depth: int | None = None) -> PossibleSteps:
    """Breadth first, over the steps that start fewer than `depth` steps from an initial state."""
    depths = {start.state: 0 for start in task.initial_states}
    queue, states, rewards, outcomes = list(depths), [], set(), 0
    for state in (state for state in queue if depths[state] != depth and not task.is_goal(state)):
        states.append(state)
        for action in task.applicable(state):
            for _, reward, later in task.successors(state, action):
                rewards.add(reward)
                outcomes += 1
                if later not in depths:
                    depths[later] = depths[state] + 1
                    queue.append(later)
            if outcomes > _MOST_OUTCOMES:
                return PossibleSteps(states, rewards, False)
    return PossibleSteps(states, rewards, True)
