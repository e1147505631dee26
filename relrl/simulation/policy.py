"""What `evaluate` needs of a policy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from relrl.errors import PreconditionError
from relrl.model.atoms import Action
from relrl.simulation.state import State
from relrl.simulation.task import Task

if TYPE_CHECKING:
    from relrl.simulation.engine import Engine
    from relrl.simulation.episodes import Log
    from relrl.simulation.stepping import World


class Player(NamedTuple):
    """`play` goes on with the log's episodes in a world of the engine, until the slice's budget or the log ends.

    It may return sooner, and is then called again.
    """

    engine: Engine
    play: Callable[[World, Log], None]


class Policy(ABC):
    """Something that rates actions, and so can be evaluated."""

    @abstractmethod
    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        """The value of each applicable action, but for those that provably do no better than the no-op."""

    @abstractmethod
    def greedy_player(self, task: Task) -> Player:
        """A compiled loop that acts greedily, breaks ties at random and learns nothing."""

    def act(self, task: Task, state: State) -> Action:
        """The first of the best actions."""
        values = self.q_values(task, state)
        if not values:
            raise PreconditionError("no action is applicable: the episode has ended in this state.")
        return max(values, key=values.__getitem__)
