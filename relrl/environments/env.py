"""A task as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from relrl.environments.copies import Copies, TaskLike, checked_render_mode, checked_seed
from relrl.environments.kernel import DONE
from relrl.environments.spaces import action_space
from relrl.errors import InputError, PreconditionError
from relrl.model.atoms import Action
from relrl.simulation.state import State

_Step = tuple[np.ndarray, float, bool, bool, dict[str, Any]]
_LINKS = ("_choice", "_reward", "_terminated", "_truncated", "_advance", "_observation", "_mask")


class Env(gymnasium.Env[np.ndarray, Any]):
    """An observation is a vector over `fluents`. An action is an index into `actions`, where the task's actions are
    listed, and otherwise a vector over `task.actions`. `step` also takes whatever `task.action` does.

    An action that is not applicable raises `PreconditionError`. With `illegal="noop"`, for learners that cannot use
    `info["action_mask"]`, it acts as the no-op, or if that is not applicable either, wastes the step.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, task: TaskLike, horizon: int | None = None, illegal: str = "raise", render_mode: str | None = None
    ) -> None:
        self._copies = copies = Copies(task, 1, horizon, illegal)
        self.task, self.fluents, self.actions = copies.task, copies.observed, copies.engine.actions
        self.observation_space = copies.observation_space
        self.action_space = self._space = action_space(copies.task)
        self.render_mode = checked_render_mode(render_mode)
        self._is_plain = False
        """Whether an episode is under way, so that `step` can take its short path."""
        self._started, self._is_listed = False, self.actions is not None
        self._link()

    def _link(self) -> None:
        copies, batch = self._copies, self._copies.batch
        self._space.sampler = self._sample
        # A memoryview reads and writes Python numbers several times faster than an array does.
        self._choice: Any = batch.choices.data if self._is_listed else batch.settings
        results: list[Any] = [batch.rewards.data, batch.terminated.data, batch.truncated.data]
        self._reward, self._terminated, self._truncated = results
        self._advance, self._observation, self._mask = copies.advance, copies.observations[0], batch.masks[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _LINKS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link()

    @property
    def state(self) -> State:
        if not self._started:
            raise InputError("call reset() before reading the state.")
        return self.task.state(self._copies.batch.states[0])

    def decode(self, action: Any) -> Action:
        """The task's action for an element of the action space."""
        self._copies.put(0, action)
        return self._copies.action(0)

    def action_masks(self) -> np.ndarray:
        """Which listed actions are applicable, under the name that maskable learners look for."""
        return self._mask.astype(bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options={"state": state}` begins the episode there."""
        super().reset(seed=checked_seed(seed))
        self._copies.reset(self.np_random, options)
        self._started, self._is_plain = True, not self._terminated[0]
        return self._observation.copy(), self._info()

    def step(self, action: Any) -> _Step:
        if self._is_plain and (self._is_listed or np.shape(action) == self._space.shape):
            try:
                self._choice[0] = action
            except (TypeError, ValueError):
                return self._step_slowly(action)
            if self._advance() == DONE:
                info = {"action_mask": self._mask.copy()} if self._is_listed else {}
                return self._observation.copy(), self._reward[0], self._terminated[0], self._truncated[0], info
        return self._step_slowly(action)

    def _step_slowly(self, action: Any) -> _Step:
        copies, batch = self._copies, self._copies.batch
        copies.engine.check(copies.world)
        if not self._started:
            raise InputError("call reset() before step().")
        if not self._terminated[0]:
            self._take(action)
        elif batch.steps[0]:
            raise PreconditionError("the episode has ended. Call reset().")
        else:  # It ended as it began, which reset() had no way to say.
            batch.steps[0] = 1
        terminated, truncated = bool(self._terminated[0]), bool(self._truncated[0])
        return self._observation.copy(), self._reward[0], terminated, truncated, self._info()

    def _take(self, action: Any) -> None:
        copies, named = self._copies, None
        if isinstance(action, Action | str | Mapping):
            action = copies.encode(named := self.task.action(action))
        copies.put(0, action)
        status = self._advance()
        is_refused = status == 0  # The kernel gives the row of an illegal action.
        if is_refused and action is self._space.last_sample:
            # A sample stands for any applicable action. Gymnasium's own checker samples, resets, and then steps.
            copies.put(0, copies.legal_sample(0, self.np_random))
            status = self._advance()
        try:
            copies.settle(status)
        except InputError:
            if named is not None:
                copies.engine.route(copies.batch.states[0], named)
            raise

    def _sample(self, generator: np.random.Generator) -> Any:
        sample = self._copies.legal_sample(0, generator) if self._started else None
        return None if sample is None else np.asarray(sample, self.action_space.dtype)[()]

    def _info(self) -> dict[str, Any]:
        return {} if self.actions is None else {"action_mask": self._mask.copy()}

    def render(self) -> Any:
        return str(self.state) if self.render_mode == "ansi" else None
