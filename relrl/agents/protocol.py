"""What `train` needs of an agent."""

from abc import abstractmethod

from relrl.simulation.policy import Player, Policy
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike


class Agent(Policy):
    @abstractmethod
    def learning_player(self, task: Task, epsilon: float | None) -> Player:
        """A compiled loop that learns. `epsilon` is the chance of a random action at first; None is the agent's own."""

    @abstractmethod
    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """One learning step, for users' own loops."""
