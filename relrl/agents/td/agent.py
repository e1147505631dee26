"""What the ground, first-order and mixed agents share: one or more estimators, played and trained by one loop."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from relrl import arguments
from relrl.agents.joint_choice import Menu
from relrl.agents.protocol import Agent
from relrl.agents.repertoire import Repertoire
from relrl.agents.td import loop, sarsa
from relrl.agents.td.estimator import Estimator
from relrl.grounding.instructions import RANDOM
from relrl.simulation.episodes import EPISODE
from relrl.simulation.policy import Player
from relrl.simulation.task import Task, require_task

if TYPE_CHECKING:
    from relrl.model.atoms import Action
    from relrl.simulation.episodes import Log
    from relrl.simulation.state import State
    from relrl.simulation.stepping import World
    from relrl.simulation.vocabulary import ActionLike

FOREVER = 1 << 62
_FIRST_EPSILON, _TRANSFER_EPSILON = 1.0, 0.2


class Role(NamedTuple):
    """Whether an estimator learns, and in which of the agent's episodes it counts towards the policy."""

    estimator: Estimator
    learns: bool = True
    acts: range = range(FOREVER)


@dataclass
class _Session:
    """One stream of steps in a task. `expected` is the state that would continue it."""

    repertoire: Repertoire
    menu: Menu
    memories: list[sarsa.Memory]
    expected: State | None = None


def episode_count(snapshot: dict[str, Any]) -> int:
    return min(arguments.whole("episodes", snapshot["episodes"]), FOREVER // 2)


class TdAgent(Agent):
    def __init__(self, *roles: Role) -> None:
        self._roles = roles
        self.episodes = 0
        """How many episodes it has learnt from."""
        self._sessions: weakref.WeakKeyDictionary[Task, _Session] = weakref.WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_sessions": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _sessions=weakref.WeakKeyDictionary())

    def default_epsilon(self) -> float:
        """1, or 0.2 if the agent has something to go on, as in the paper."""
        return _TRANSFER_EPSILON if any(role.estimator.has_learnt for role in self._roles) else _FIRST_EPSILON

    def learning_player(self, task: Task, epsilon: float) -> Player:
        session = self._new_session(task)

        def play(world: World, log: Log) -> None:
            earlier = self.episodes - int(log.cursor[EPISODE])
            loop.play(world, log, session.menu, self._learners(task, session, True, earlier), epsilon)
            self.episodes = earlier + int(log.cursor[EPISODE])
            self._require_sane()

        return Player(session.repertoire.engine, play)

    def greedy_player(self, task: Task) -> Player:
        session = self._new_session(task)

        def play(world: World, log: Log) -> None:
            loop.play(world, log, session.menu, self._learners(task, session, False), 0.0)

        return Player(session.repertoire.engine, play)

    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        session = self._session(task)
        engine, (actions, rows) = session.repertoire.engine, session.repertoire.on_offer(task, state)
        values = np.zeros(rows.shape)
        loop.rate(engine.world.machine, self._learners(task, session, False), rows.ravel(), values.ravel())
        return dict(zip(actions, values.mean(axis=1).tolist(), strict=True))

    def act(self, task: Task, state: State) -> Action:
        session = self._session(task)
        engine = session.repertoire.engine
        if engine.actions is not None or task.is_terminal(state):
            return super().act(task, state)
        return engine.action_at(engine.world, self._decide(task, session, state, learning=False))

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """Updates towards a greedy action of `next_state`. Traces last while each call continues the one before."""
        session = self._session(task)
        action, reward = task.action(action), arguments.number("reward", reward, -1e290, 1e290)
        task.engine().route(task.words(state), action)
        engine, parts = session.repertoire.engine, np.array(session.repertoire.row(action), np.int32)
        if state != session.expected:
            self._end_episode(session)
        engine.load(task.words(state))
        for learner in self._learners(task, session, True):
            if learner.learns:
                loop.begin(engine.world.machine, learner, parts, reward)
        self._decide(task, session, next_state, learning=True)
        session.expected = next_state
        if not engine.offered(engine.world):
            self._end_episode(session)
        self._require_sane()

    def _decide(self, task: Task, session: _Session, state: State, learning: bool) -> int:
        engine = session.repertoire.engine
        engine.visit(task.words(state))
        engine.world.machine.words[RANDOM] = 0  # Ties then fall the same way at every call.
        return loop.decide(engine.world, session.menu, self._learners(task, session, learning))

    def _end_episode(self, session: _Session) -> None:
        self.episodes += session.expected is not None
        session.expected = None
        for memory in session.memories:
            memory.traces[memory.traced[: memory.progress["traced"][0]]] = memory.progress["traced"] = 0

    def _session(self, task: Task) -> _Session:
        require_task(task)
        if task not in self._sessions:
            repertoire = Repertoire(task)
            self._sessions[task] = self._session_of(task, repertoire)
        return self._sessions[task]

    def _new_session(self, task: Task) -> _Session:
        return self._session_of(task, self._session(task).repertoire)

    def _session_of(self, task: Task, repertoire: Repertoire) -> _Session:
        memories = [role.estimator.new_memory(task, repertoire) for role in self._roles]
        return _Session(repertoire, repertoire.new_menu(), memories)

    def _learners(self, task: Task, session: _Session, learning: bool, start: int | None = None) -> loop.Learners:
        """For a run that began after `start` episodes, or else with the roles of this moment throughout."""
        self._require_sane()
        learners = []
        for role, memory in zip(self._roles, session.memories, strict=True):
            now = range(FOREVER if self.episodes in role.acts else 0)
            acts = now if start is None else range(role.acts.start - start, role.acts.stop - start)
            learners.append(role.estimator.learner(task, memory, acts, learning and role.learns))
        return tuple(learners)

    def _require_sane(self) -> None:
        for role in self._roles:
            role.estimator.require_sane()
