"""The first-order learner of Ng and Petrick (2021)."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from relrl import arguments
from relrl.agents import sarsa
from relrl.agents.protocol import Agent
from relrl.errors import Error, InputError
from relrl.features import evaluation
from relrl.features.first_order import FirstOrderFeatures
from relrl.reasoning.contexts import Context, contexts
from relrl.simulation.policy import Player, require_discrete_mdp

if TYPE_CHECKING:
    import networkx

    from relrl.model.atoms import Action
    from relrl.simulation.episodes import Log
    from relrl.simulation.state import State
    from relrl.simulation.stepping import World
    from relrl.simulation.task import Task
    from relrl.simulation.vocabulary import ActionLike

_SELECTIONS = {"specific": evaluation.SPECIFIC, "optimistic": evaluation.OPTIMISTIC, "any": evaluation.ANY}


class FirstOrderAgent(Agent):
    """SARSA(λ) over lifted features that iFDD+ conjoins. Once trained, it acts on any instance of its domain.

    `context` lists `"goal"` and `"location"`; by default it is those that suit the first task. `substitution` selects
    among the groundings of the free variables: `"specific"` (Equation 11), `"optimistic"` (Equation 10) or `"any"`.
    `xi` is the relevance at which a conjunction is added, and `max_features` how many may be.
    """

    def __init__(
        self,
        context: str | Iterable[str] | None = None,
        *,
        alpha: float = 0.1,
        gamma: float = 0.9,
        lam: float = 0.95,
        xi: float = 3.0,
        max_features: int = 200_000,
        free_variables: bool = True,
        substitution: str = "specific",
    ) -> None:
        if substitution not in _SELECTIONS:
            raise InputError(f"substitution must be one of {', '.join(map(repr, _SELECTIONS))}, not {substitution!r}.")
        rates = (arguments.number(name, x, 0, 1) for name, x in (("alpha", alpha), ("gamma", gamma), ("lam", lam)))
        self._settings = sarsa.Settings._make([*rates, arguments.number("xi", xi, 0)])
        self._context = context if context is None or isinstance(context, str) else list(context)
        self._max_features = arguments.whole("max_features", max_features)
        self._free_variables, self._selection = free_variables, _SELECTIONS[substitution]
        self._features: FirstOrderFeatures | None = None
        self._views: weakref.WeakKeyDictionary[Task, tuple[evaluation.View, sarsa.Memory]] = weakref.WeakKeyDictionary()
        self._expected: State | None = None

    @property
    def contexts(self) -> list[Context]:
        """Those in use, once the agent has seen a task."""
        return self._features.contexts if self._features else []

    @property
    def lattice(self) -> networkx.DiGraph:
        """Edges lead from parents to their conjunctions. A node has `.action`, `.literals` and a `weight` attribute."""
        import networkx

        return self._features.lattice.graph() if self._features else networkx.DiGraph()

    def _learner(self, task: Task) -> sarsa.Learner:
        if task not in self._views:
            require_discrete_mdp(task)
            features = self._features or FirstOrderFeatures(
                task, contexts(task, self._context), self._free_variables, self._max_features
            )
            view = features.view(task, task.engine(useful_only=True).actions or [], self._selection)
            self._features, self._views[task] = features, (view, sarsa.new_memory(features.lattice.packed, view))
        assert self._features
        self._features.lattice.make_room()
        return sarsa.Learner(self._features.lattice.packed, *self._views[task], self._settings)

    def _player(self, task: Task, epsilon: float, learning: bool) -> Player:
        memory = sarsa.new_memory(*self._learner(task)[:2])

        def play(world: World, log: Log) -> None:
            learner = self._learner(task)._replace(memory=memory)
            sarsa.play(world, log, (learner,), epsilon, learning)
            self._check_weights()

        return Player(task.engine(useful_only=True), play)

    def learning_player(self, task: Task, epsilon: float | None) -> Player:
        return self._player(task, 1.0 if epsilon is None else epsilon, True)

    def greedy_player(self, task: Task) -> Player:
        return self._player(task, 0.0, False)

    def q_values(self, task: Task, state: State) -> dict[Action, float]:
        learner, engine = self._learner(task), task.engine(useful_only=True)
        engine.visit(task.words(state))
        offered = engine.offered(engine.world)
        values = np.zeros(len(offered))
        sarsa.rate(engine.world.machine.words, (learner,), np.array(offered, np.int64), values)
        return {engine.action_at(engine.world, n): value for n, value in zip(offered, values.tolist(), strict=True)}

    def observe(self, task: Task, state: State, action: ActionLike, reward: float, next_state: State) -> None:
        """Updates towards the greedy action of `next_state`. Traces last while each call continues the last."""
        action, reward = task.action(action), arguments.number("reward", reward)
        task.engine().route(task.words(state), action)
        learner, engine = self._learner(task), task.engine(useful_only=True)
        memory, words = learner.memory, engine.world.machine.words
        if state != self._expected:
            memory.traces[memory.traced[: memory.progress[sarsa.TRACED]]] = memory.progress[sarsa.TRACED] = 0
        values = self.q_values(task, next_state)
        following = engine.numbers[max(values, key=values.__getitem__)] if values else -1
        # An action that the learner never considers is one that does no better than the no-op.
        engine.load(task.words(state))
        memory.progress[sarsa.PENDING] = False
        sarsa.learn_towards(words, learner, engine.numbers.get(action, 0), False)
        engine.load(task.words(next_state))
        memory.reward[0], self._expected = reward, next_state
        sarsa.learn_towards(words, learner, following, not values)
        self._check_weights()

    def _check_weights(self) -> None:
        if self._features and not np.isfinite(self._features.lattice.weights).all():
            raise Error("the agent's weights diverged. Lower alpha or lam.")
