"""Whether a knowledge model is admissible (Definition 1 of Grześ and Kudenko, 2010), whatever the agent has learnt.

An adversary picks the known set: for each state and action, the model's row or the true one. The least values that it
can force solve V = max over a of min(Q_model, Q_true). Strategy iteration finds them, with an exact solve each round.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from relrl.errors import InputError
from relrl.model.atoms import Action
from relrl.planning import unfolding
from relrl.planning.exact.mdp import Mdp
from relrl.planning.exact.policy_iteration import UnboundedError, optimal_values
from relrl.planning.optimistic.belief import BEST_OUTCOME, INTERVAL, belief_with_room
from relrl.planning.optimistic.guide import guide_for
from relrl.planning.optimistic.knowledge_settings import Bounds, knowledge_settings
from relrl.planning.optimistic.planner import Planner
from relrl.simulation.state import State
from relrl.simulation.task import Task

_ROUNDING = 1e-10
_SHORTFALL = 1e-8
_PROBE = 1e-6
"""These three are shares of the greatest optimal value."""


class Counterexample(NamedTuple):
    """A reachable state whose `value` in the model is below its `optimal` one, with its known actions."""

    state: State
    value: float
    optimal: float
    known: tuple[Action, ...]


@dataclass(frozen=True)
class Audit:
    admissible: bool
    counterexample: Counterexample | None
    states: int


def audit(
    task: Task,
    model: str = "ao",
    hidden: Iterable[str] = (),
    *,
    rho: float = 1.0,
    bounds: Bounds | None = None,
    gamma: float | None = None,
) -> Audit:
    """Decides whether V ≥ V* in every reachable state, for every known set. The settings are those of `RmaxAgent`."""
    if model is None:
        raise InputError("audit needs a knowledge model: 'ao' or 'fsa'.")
    settings = knowledge_settings(model, hidden, rho, bounds, gamma, 0)
    rules = {"optimism": BEST_OUTCOME if bounds is None else INTERVAL, "ceiling": np.inf}
    game = _Game(task, Planner(task, guide_for(task, model, settings.hidden), settings, rules))
    try:
        found = game.counterexample()
    except UnboundedError as error:
        raise InputError(f"'{task.name}' cannot be audited: {error.message}. Give gamma= below 1.") from None
    return Audit(found is None, found, game.size)


class _Rows(NamedTuple):
    """A reward and a distribution over states, for each choice."""

    rewards: np.ndarray
    matrix: sparse.csr_array


def _either(first: np.ndarray, one: _Rows, other: _Rows) -> _Rows:
    picked = np.arange(len(first)) + len(first) * ~first
    return _Rows(np.where(first, one.rewards, other.rewards), sparse.vstack([one.matrix, other.matrix]).tocsr()[picked])


class _Game:
    def __init__(self, task: Task, planner: Planner) -> None:
        self._planner, self._starts = planner, _unfolded(task, planner)
        belief = planner.belief
        self.size, self._rules = int(belief.table.size[0]), belief.rules[0]
        self._choices = belief.network.choices[: belief.agenda["choices"][0]]
        self._edges = belief.network.edges[1 : belief.agenda["edges"][0]]
        barred, owners = self._choices["barred"], self._choices["state"]
        # Until it gets there, the agent expects to go on from a dead end that hidden preconditions make.
        self._open = np.flatnonzero(~barred | ~np.isin(owners, owners[~barred]))
        self._owners = self._choices["state"][self._open]
        self._first_choice = np.searchsorted(self._owners, np.arange(self.size + 1)).astype(np.int32)
        self._truth = self._rows("reward_sum", "count")
        self._scale = 1.0

    def counterexample(self) -> Counterexample | None:
        optimal = self._solve(self._truth)
        self._scale = np.abs(optimal[np.isfinite(optimal)]).max(initial=0) or 1.0
        known, values = np.ones(len(self._open), bool), optimal
        while not np.array_equal(worse := self._worse_known_set(known, values), known):
            lower = self._model_values(worse, values)
            if not (lower < values - _ROUNDING * self._scale).any():
                break
            known, values = worse, lower
        short = np.flatnonzero((values < optimal - _SHORTFALL * self._scale) & self._reachable())
        if not len(short):
            return None
        state, guide = short[np.argmax(optimal[short] - values[short])], self._planner.guide
        actions = self._choices["action"][self._open[known & (self._owners == state)]]
        return Counterexample(
            guide.knowledge.state(self._planner.belief.table.rows[state]),
            float(values[state]),
            float(optimal[state]),
            tuple(guide.actions[action] for action in actions),
        )

    def _worse_known_set(self, known: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A cycle without reward ties with the value that it loses. Lowering its states shows where one is forced."""
        trapped = (values > 2 * _PROBE * self._scale) & (self._rules["discount"] == 1)
        while True:
            probe = values - _PROBE * self._scale * trapped
            true, hoped = self._q(self._truth, probe), self._q(self._hopes(probe), probe)
            best = np.full(self.size, -np.inf)
            np.maximum.at(best, self._owners, np.minimum(true, hoped))
            escapes = trapped & (best > probe + _ROUNDING * self._scale)
            if not escapes.any():
                return np.where(np.abs(true - hoped) > _ROUNDING * self._scale, true < hoped, known)
            trapped &= ~escapes

    def _model_values(self, known: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """The exact values for one known set, by policy iteration over the hopeful probabilities."""
        rows = _either(known, self._truth, self._hopes(guess))
        while True:
            values = self._solve(rows)
            hopes = self._hopes(values)
            current = self._q(rows, values)
            better = ~known & (self._q(hopes, values) > current + _ROUNDING * np.maximum(self._scale, np.abs(current)))
            if not better.any():
                return values
            rows = _either(better, hopes, rows)

    def _hopes(self, values: np.ndarray) -> _Rows:
        belief = self._planner.belief
        belief.network.states["value"][: self.size] = self._finite(values)
        unfolding.weigh_all(belief.network, belief.rules, len(self._choices))
        return self._rows("reward", "weight")

    def _rows(self, reward: str, probability: str) -> _Rows:
        edges = self._edges[self._edges[probability] > 0]
        matrix = sparse.csr_array(
            (edges[probability], (edges["choice"], edges["target"])), (len(self._choices), self.size)
        )
        return _Rows(self._choices[reward][self._open], matrix[self._open])

    def _finite(self, values: np.ndarray) -> np.ndarray:
        return np.where(values == -np.inf, self._rules["floor"], values)

    def _q(self, rows: _Rows, values: np.ndarray) -> np.ndarray:
        return rows.rewards + self._rules["discount"] * (rows.matrix @ self._finite(values))

    def _solve(self, rows: _Rows) -> np.ndarray:
        first_edge, targets = (x.astype(np.int32) for x in (rows.matrix.indptr, rows.matrix.indices))
        discount = float(self._rules["discount"])
        return optimal_values(Mdp(self._first_choice, first_edge, targets, rows.matrix.data, rows.rewards, discount))[0]

    def _reachable(self) -> np.ndarray:
        edges = self._truth.matrix.tocoo()
        graph = sparse.csr_matrix((edges.data, (self._owners[edges.row], edges.col)), (self.size, self.size))
        return np.isfinite(csgraph.dijkstra(graph, indices=self._starts, unweighted=True, min_only=True))


def _unfolded(task: Task, planner: Planner) -> list[int]:
    """Fills the planner's belief, and gives the numbers of the initial states."""
    guide, starts = planner.guide, []
    for start in task.initial_states:
        planner.belief = belief_with_room(planner.belief)
        words = guide.knowledge.words(start.state).copy()
        starts.append(unfolding.add_start(planner.belief, words, task.is_goal(start.state)))
    world, done = guide.truth.new_world(), np.zeros(2, np.int64)
    while not planner.run(unfolding.unfold, world, done):
        pass
    return starts
