"""What the ground, first-order and mixed agents share: one or more estimators, played and trained by one loop."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from relrl import arguments
from relrl.agents.protocol import Agent
from relrl.agents.repertoire import Repertoire
from relrl.agents.td import calls, loop
from relrl.agents.td.session import FOREVER, Role, Session
from relrl.errors import PreconditionError
from relrl.simulation.episodes import EPISODE
from relrl.simulation.policy import Player
from relrl.simulation.task import Task, require_task

if TYPE_CHECKING:
    from relrl.model.atoms import Action
    from relrl.simulation.episodes import Log
    from relrl.simulation.state import State
    from relrl.simulation.stepping import World
    from relrl.simulation.vocabulary import ActionLike

_FIRST_EPSILON, _TRANSFER_EPSILON = 1.0, 0.2
_LARGEST_REWARD = 1e290


def episode_count(snapshot: dict[str, Any]) -> int:
    return min(arguments.whole("episodes", snapshot["episodes"]), FOREVER // 2)


class TdAgent(Agent):
    def __init__(self, *roles: Role) -> None:
        self._roles = roles
        self.episodes = 0
        """How many episodes it has learnt from."""
        self._sessions: weakref.WeakKeyDictionary[Task, Session] = weakref.WeakKeyDictionary()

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
            loop.play(world, log, session.menu, session.learners(True, self.episodes, earlier), epsilon)
            self.episodes = earlier + int(log.cursor[EPISODE])
            self._require_sane()

        return Player(session.repertoire.engine, play)

    def greedy_player(self, task: Task) -> Player:
        session = self._new_session(task)

        def play(world: World, log: Log) -> None:
            loop.play(world, log, session.menu, session.learners(False, self.episodes), 0.0)

        return Player(session.repertoire.engine, play)

    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        session, desk = self._at(task, state)
        engine = session.repertoire.engine
        session.call(calls.rate)
        if engine.actions is None:
            actions, rows = session.repertoire.on_offer(task, state)
            values = desk.menu.values[rows].mean(axis=1)
        else:
            offered = engine.offered(desk.world)
            actions, values = [engine.actions[number] for number in offered], desk.values[offered]
        baseline = sum(role.estimator.baseline for role in self._roles if self.episodes in role.acts)
        return dict(zip(actions, (values + baseline).tolist(), strict=True))

    def act(self, task: Task, state: State) -> Action:
        session, desk = self._at(task, state)
        if (best := session.call(calls.rate)) == calls.NO_ACTION:
            raise PreconditionError("no action is applicable: the episode has ended in this state.")
        return session.repertoire.engine.action_at(desk.world, best)

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """Updates towards a greedy action of `next_state`. Traces last while each call continues the one before."""
        session = self._session(task)
        action, reward = task.action(action), arguments.number("reward", reward, -_LARGEST_REWARD, _LARGEST_REWARD)
        task.engine().route(task.words(state), action)
        next_words = task.words(next_state)
        if state is not session.expected and state != session.expected:
            self._end_episode(session)
        _, desk = self._at(task, state)
        desk.parts[:], desk.reward[0], desk.next_state[:] = session.repertoire.row(action), reward, next_words
        has_ended = session.call(calls.observe)
        session.expected = next_state
        if has_ended:
            self._end_episode(session)
        self._require_sane()

    def _at(self, task: Task, state: State) -> tuple[Session, calls.Desk]:
        session = self._session(task)
        desk = session.desk(self.episodes)
        desk.state[:] = task.words(state)
        return session, desk

    def _end_episode(self, session: Session) -> None:
        self.episodes += session.expected is not None
        session.expected = None
        session.drop_traces()

    def _session(self, task: Task) -> Session:
        require_task(task)
        if (session := self._sessions.get(task)) is None:
            repertoire = Repertoire(task, skip_idle=all(role.estimator.skips_idle for role in self._roles))
            session = self._sessions[task] = Session(task, repertoire, self._roles)
        return session

    def _new_session(self, task: Task) -> Session:
        return Session(task, self._session(task).repertoire, self._roles)

    def _require_sane(self) -> None:
        for role in self._roles:
            role.estimator.require_sane()
