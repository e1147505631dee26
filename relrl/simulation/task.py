"""A ground task, as users see it."""

from __future__ import annotations

import threading
from collections.abc import Container, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from relrl import arguments, limits
from relrl.errors import InputError, PreconditionError
from relrl.grounding import instructions as ops
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.headroom import building_graphs
from relrl.logic.facts import facts_text, static_values
from relrl.logic.reachability import Reachable
from relrl.model.atoms import NOOP, Action, GroundAtom
from relrl.model.declarations import Kind, Model
from relrl.model.pddl_export import PddlFiles, classical_pddl
from relrl.simulation.derivation import Derivation
from relrl.simulation.sequences import Groundings, OpenPaths
from relrl.simulation.state import State
from relrl.simulation.vocabulary import ActionLike, Vocabulary
from relrl.tables import html_table

if TYPE_CHECKING:
    from relrl.simulation.engine import Engine

_DEFAULT_HORIZON = 1_000
_LONGEST_HORIZON = 2**62
"""The kernels count steps in a word."""


class Outcome(NamedTuple):
    probability: float
    reward: float
    state: State


class Task:
    """A domain with one problem, ground and ready to simulate. `relrl.load` makes one. Threads may share it."""

    def __init__(self, model: Model, reach: Reachable | None = None) -> None:
        self.model, self.ground, self.vocabulary = model, GroundTask(model, reach), Vocabulary(model)
        self.derivation = Derivation(self.ground.layout, model)
        self.name, self.domain, self.horizon, self.discount = model.problem, model.domain, model.horizon, model.discount
        self.fluents: Groundings[GroundAtom] = Groundings(model, model.fluents_of(Kind.STATE))
        self.actions: Groundings[Any] = Groundings(model, self.vocabulary.actions.values(), self._as_action)
        """Ground actions. An action fluent that is not boolean appears as its atom, since it needs a value."""
        self._engines: dict[tuple[bool, bool], Engine] = {}
        self._compiling = threading.Lock()

    def _as_action(self, atom: GroundAtom) -> Action | GroundAtom:
        fluent = self.vocabulary.actions[atom.name]
        return Action(((atom, not fluent.default),)) if fluent.range == "bool" else atom

    def engine(self, useful_only: bool = False, for_sampling: bool = False) -> Engine:
        """The compiled program.

        Learners ask for one that lists the actions, and skips those that do no better than the no-op. Random play
        asks for whichever samples faster, a list or a diagram.
        """
        from relrl.simulation.engine import Engine  # Importing numba is slow, and loading a task does not need it.

        ground, useful_only = self.ground, useful_only and self.ground.cpfs is not None
        listed = useful_only or (ground.samples_from_list if for_sampling else ground.has_short_list)
        with self._compiling:
            if (listed, useful_only) not in self._engines:
                with building_graphs():
                    self._engines[listed, useful_only] = Engine.of_dynamics(ground, listed, useful_only)
            return self._engines[listed, useful_only]

    def episode_length(self, horizon: int | None = None) -> int:
        """The most steps that an episode takes: `horizon`, or else the task's own, or else 1,000."""
        steps = (self.horizon or _DEFAULT_HORIZON) if horizon is None else arguments.whole("horizon", horizon, 1)
        return min(steps, _LONGEST_HORIZON)

    def state(self, words: np.ndarray | bytes) -> State:
        return State(self.derivation, self.vocabulary, bytes(words))

    def words(self, state: State) -> np.ndarray:
        if not isinstance(state, State):
            raise InputError(f"expected a state, such as task.initial_state, but got {type(state).__name__}.")
        return state.words(self.ground.layout)

    @cached_property
    def initial_states(self) -> list[Outcome]:
        """The states that an episode may start in. The reward is the goal's, for one that is a goal already."""
        engine = self.engine()
        engine.load(self._declared_start)
        return self._outcomes(engine, ops.START)

    @cached_property
    def initial_state(self) -> State:
        """The initial state; the likeliest one, if the start is random."""
        if self.ground.start is self.ground.terms.nothing:
            return self.state(self._declared_start)
        return max(self.initial_states, key=lambda outcome: outcome.probability).state

    @property
    def _declared_start(self) -> np.ndarray:
        return self.ground.layout.initial_words(self.ground.layout.state)

    def action(self, action: ActionLike) -> Action:
        """An action from its text, such as `move(a, b)`, `noop`, `a(x) + b(y)` or `force = 0.5`, or from a mapping."""
        return self.vocabulary.action(action)

    def is_goal(self, state: State) -> bool:
        """Whether the state meets the goal or a termination condition."""
        (engine := self.engine()).visit(self.words(state))
        return bool(engine.world.machine.words[ops.ENDING])

    def is_terminal(self, state: State) -> bool:
        """Whether an episode ends here: at a goal, or for want of an applicable action."""
        (engine := self.engine()).visit(self.words(state))
        return not engine.world.machine.words[ops.CANDIDATES]

    def is_applicable(self, state: State, action: ActionLike) -> bool:
        try:
            self.ground.check_concurrency(action := self.action(action))
        except PreconditionError:
            return False
        return self.engine().visit(self.words(state), action)

    def applicable(self, state: State) -> Sequence[Action]:
        """All that the file allows, joint actions included. A state that ends the episode allows none."""
        self.ground.require_finite_actions()
        engine, cpfs = self.engine(), self.ground.cpfs
        if self.is_terminal(state):
            return []
        if engine.actions is not None:
            return [engine.actions[number] for number in engine.offered(engine.world)]
        assert cpfs
        paths = OpenPaths(cpfs, engine.open_edges(), lambda action: self.is_applicable(state, action))
        if not cpfs.joint.unenforced:
            return paths
        limits.LISTED_ACTIONS.check(paths.size, "Filtering this state's actions")
        return [action for action in paths if engine.visit(self.words(state), action)]

    def successors(self, state: State, action: ActionLike) -> list[Outcome]:
        """The exact outcomes of an action. Those with the same state and reward are merged."""
        engine = self.engine()
        return self._outcomes(engine, engine.route(self.words(state), self.action(action)))

    def sample(self, state: State, action: ActionLike, seed: int | np.random.Generator) -> tuple[State, float]:
        """One random successor, and its reward."""
        engine = self.engine()
        reward = engine.sample(engine.route(self.words(state), self.action(action)), _generator(seed))
        return self.state(engine.state_words(engine.world, 1)), reward

    def random_action(self, state: State, seed: int | np.random.Generator) -> Action:
        """An applicable action, as the policy `"random"` draws it."""
        engine = self.engine()
        if self.is_terminal(state):
            raise PreconditionError("no action is applicable: the episode has ended in this state.")
        return engine.random_action(_generator(seed))

    def _outcomes(self, engine: Engine, route: int) -> list[Outcome]:
        return [Outcome(p, reward, self.state(data)) for (reward, data), p in engine.outcomes(route).items()]

    def to_facts(self, state: State | None = None, actions: bool = True) -> str:
        """For plain clingo: types, static, state and derived facts, and unless `actions` is false, applicable ones."""
        return self.facts_of(None, state, actions)

    def facts_of(self, only: Container[str] | None, state: State | None, actions: bool = True) -> str:
        """Those of `to_facts` whose predicates are among `only`, as ASP spells them."""
        state = self.initial_state if state is None else self.state(self.words(state))
        applicable = self._applicable_settings(state) if actions and (only is None or "applicable" in only) else []
        return facts_text(self.model, state.items(), applicable, self.derivation.facts(self.words(state)), only)

    def _applicable_settings(self, state: State) -> list[Action]:
        """The no-op if it is applicable, and each part of any applicable action."""
        engine, cpfs = self.engine(), self.ground.cpfs
        if engine.actions is None and cpfs and not self.is_terminal(state) and not cpfs.joint.unenforced:
            parts = [cpfs.action({fluent: value}) for fluent, value in cpfs.joint.settings(engine.open_edges())]
            return [NOOP, *parts] if self.is_applicable(state, NOOP) else parts
        actions = self.applicable(state) if not cpfs or cpfs.joint.is_finite else []
        return list(dict.fromkeys(Action(x.settings[n : n + 1]) for x in actions for n in range(len(x.settings) or 1)))

    def to_pddl(self) -> PddlFiles:
        """A deterministic PPDDL task as classical PDDL: one text, with `.domain` and `.problem` as its halves."""
        return classical_pddl(self.model, [*static_values(self.model), *self.initial_state.items()])

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self.model, self.ground.reach)

    def __deepcopy__(self, _: object) -> Task:
        return self

    def __repr__(self) -> str:
        return f"<Task {self.name} of {self.domain}: {self.fluents.size:,} fluents, {self.actions.size:,} actions>"

    def _repr_html_(self) -> str:
        declared = [*self.vocabulary.fluents.values(), *self.vocabulary.actions.values()]
        rows = [[GroundAtom(x.name, x.types), x.kind.name.lower(), x.range] for x in declared]
        return html_table([["name", "kind", "range"], *rows], repr(self)[1:-1])


def _generator(seed: int | np.random.Generator) -> np.random.Generator:
    return seed if isinstance(seed, np.random.Generator) else np.random.default_rng(arguments.whole("seed", seed))


def require_task(task: object) -> None:
    if not isinstance(task, Task):
        raise InputError(f"expected a task, such as relrl.load('recon-3'), but got {task!r}.")


def require_discrete_mdp(task: Task) -> None:
    """Refuses what no learner or solver here can handle."""
    for fluent in task.model.fluents_of(Kind.OBSERVATION):
        raise InputError(
            f"'{task.name}' is partially observable: '{fluent.name}' is an observ-fluent.", fluent.position
        )
    task.ground.require_finite_actions()
