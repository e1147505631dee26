"""Many copies of a task as one Gymnasium vector environment, stepped by one compiled call."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import vector

from relrl.environments.copies import Copies, TaskLike, checked_render_mode, checked_seed
from relrl.environments.kernel import RESET, STEP, WAIT
from relrl.environments.spaces import action_space
from relrl.errors import InputError


class VectorEnv(vector.VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """Like `Env`, with a row for each copy. A copy whose episode has ended ignores its next action, and resets."""

    metadata = {"autoreset_mode": vector.AutoresetMode.NEXT_STEP, "render_modes": ["ansi"]}  # noqa: RUF012

    def __init__(
        self,
        task: TaskLike,
        num_envs: int,
        horizon: int | None = None,
        illegal: str = "raise",
        render_mode: str | None = None,
    ) -> None:
        self._copies = copies = Copies(task, num_envs, horizon, illegal)
        self.task, self.fluents, self.actions = copies.task, copies.observed, copies.engine.actions
        self.num_envs, self.render_mode = num_envs, checked_render_mode(render_mode)
        self.single_observation_space, self.single_action_space = copies.observation_space, action_space(copies.task)
        self.observation_space = vector.utils.batch_space(copies.observation_space, num_envs)
        self.action_space = action_space(copies.task, num_envs)
        self.action_space.sampler = self._sample
        self._ended: np.ndarray | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.action_space.sampler = self._sample  # type: ignore[attr-defined]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may hold a `"state"` to begin in, and a `"reset_mask"` of the copies to reset."""
        if self._ended is None and options and "reset_mask" in options:
            raise InputError("the first reset() must reset every copy.")
        super().reset(seed=checked_seed(seed))
        rows = self._copies.reset(self.np_random, options)
        self._ended = ~rows if self._ended is None else self._ended & ~rows
        return self._copies.observations.copy(), self._info()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self._ended is None:
            raise InputError("call reset() before step().")
        copies, batch, going = self._copies, self._copies.batch, ~self._ended
        copies.put(slice(None), actions)
        # An episode that ended as it began waits, so that this step can report its end.
        batch.orders[:] = np.where(going, np.where(batch.terminated, WAIT, STEP), RESET)
        copies.count_steps(self.num_envs)
        copies.settle(copies.advance())
        terminated, truncated = batch.terminated & going, batch.truncated & going
        self._ended = terminated | truncated
        return copies.observations.copy(), np.where(going, batch.rewards, 0.0), terminated, truncated, self._info()

    def render(self) -> Any:
        return tuple(str(self.task.state(row)) for row in self._copies.batch.states) if self.render_mode else None

    def _sample(self, generator: np.random.Generator) -> np.ndarray | None:
        if self._ended is None:
            return None
        samples = [self._copies.legal_sample(row, generator) for row in range(self.num_envs)]
        blank = np.zeros(self.single_action_space.shape or ())
        return np.array([blank if sample is None else sample for sample in samples], self.action_space.dtype)

    def _info(self) -> dict[str, Any]:
        if self.actions is None:
            return {}
        return {"action_mask": self._copies.batch.masks.copy(), "_action_mask": np.ones(self.num_envs, bool)}
