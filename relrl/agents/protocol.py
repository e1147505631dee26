"""What `train`, `evaluate` and `load_agent` need of an agent."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from relrl.agents import stepwise
from relrl.agents.record import Run
from relrl.errors import InputError
from relrl.model.atoms import Action
from relrl.outputs import PathLike
from relrl.simulation.policy import Player, Policy
from relrl.simulation.state import State
from relrl.simulation.task import Task
from relrl.simulation.vocabulary import ActionLike


@runtime_checkable
class Learner(Protocol):
    """The least that `train` needs. Such an object need not be an `Agent`."""

    def act(self, task: Task, state: State) -> ActionLike: ...

    def observe(self, task: Task, state: State, action: Action, reward: float, next_state: State) -> None: ...


class Agent(Policy):
    """A learner. In plain Python, define `observe`, and `act` or `q_values`. For speed, define the two players too."""

    last_run: Run | None = None
    """The record of its latest training, from which `resume=True` goes on."""
    default_episodes: int | None = 1_500
    default_seconds: float | None = None
    """The budget, if `train` is given none."""
    practises = False
    """Whether it trains in episodes of its own design, whose returns say nothing of how well it plays the task."""

    @abstractmethod
    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """One learning step, for users' own loops."""

    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        raise InputError(f"{type(self).__name__} does not rate actions: it defines no q_values(task, state).")

    def begin_episode(self, task: Task, generator: np.random.Generator, learning: bool) -> None:
        """Called by the plain-Python players. Chance that comes from the generator follows the run's seed."""

    def default_epsilon(self) -> float:
        """The chance of a random action at the start of a run, if `train` is given none."""
        return 0.0

    def learning_player(self, task: Task, epsilon: float) -> Player:
        """A loop that learns. The chance of a random action is `epsilon * (1 - episode / len(log.returns))`.

        Between episodes it may keep nothing of its own: a run that resumes gets a new player, whose log is part
        full, and the players of several tasks take turns with one log.
        """
        return stepwise.agent_player(self, task, True, epsilon)

    def greedy_player(self, task: Task) -> Player:
        return stepwise.agent_player(self, task, False, 0.0)

    def settings(self) -> dict[str, Any]:
        """The constructor's keywords. By default, those that the agent keeps under the same names."""
        return kept_keywords(self)

    def snapshot(self) -> dict[str, Any]:
        """All that it was given and has learnt, as JSON values and plain arrays, nested in dicts and lists."""
        raise InputError(f"{type(self).__name__} cannot be saved: it defines no snapshot() and restored(snapshot).")

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        """The reverse of `snapshot`. A snapshot that makes no sense raises ValueError, KeyError or TypeError."""
        raise InputError(f"{cls.__name__} cannot be loaded: it defines no restored(snapshot).")

    def save(self, path: PathLike) -> None:
        """Writes one file for `relrl.load_agent`. It replaces an earlier one only once it is complete."""
        from relrl.agents.saving import save_agent

        save_agent(self, path)

    def __repr__(self) -> str:
        """With the settings that are off their defaults. An empty list is as good as an empty tuple."""
        parameters = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.settings().items()
            if name not in parameters or repr(value).replace("[]", "()") != repr(parameters[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


class BatchAgent(Agent):
    """An agent that plays its own episodes, many at a time, on all the tasks of a run."""

    def prepare(self, tasks: Sequence[Task]) -> None:
        """Work that no budget pays for, such as compiling. It is called again when a run resumes."""

    @abstractmethod
    def learn_batch(
        self, tasks: Sequence[Task], horizon: int | None, seed: int, number: int, progress: float, most: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Plays at most `most` episodes, learns from them, and gives their returns, steps and endings.

        `number` counts the run's batches from 0, and `progress` is the share of its budget that is spent. Ctrl-C
        waits for a batch, so it should take well under a second.
        """

    def abandon_batch(self) -> None:
        """Called at Ctrl-C, from a signal handler. `learn_batch` may then learn nothing and raise KeyboardInterrupt."""

    def finish(self, tasks: Sequence[Task]) -> None:
        """Called when a run has spent its budget. Ctrl-C does not wait for it: a resumed run calls it again."""

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        raise InputError(f"{type(self).__name__} learns from whole batches of episodes. Use relrl.train.")


def kept_keywords(agent: object) -> dict[str, Any]:
    names = inspect.signature(type(agent).__init__).parameters
    return {name: getattr(agent, name) for name in list(names)[1:] if hasattr(agent, name)}
