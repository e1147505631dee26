"""Some episodes of one task that step together: what `Env` and `VectorEnv` share."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from relrl import arguments, limits
from relrl.environments import kernel
from relrl.environments.spaces import Fields, observation_space, observed_atoms
from relrl.errors import Error, InputError, suggestion
from relrl.grounding import instructions as ops
from relrl.model.atoms import NOOP, Action
from relrl.outputs import PathLike
from relrl.reasoning.loading import load
from relrl.simulation.pinning import bound
from relrl.simulation.task import Task, require_task

TaskLike: TypeAlias = Task | PathLike | Sequence[PathLike]

_OPTIONS = ("state", "reset_mask")
_BOOKKEEPING_WORDS = 8
"""At most what a copy takes for its order, its choice, its steps and its results."""


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "ansi"):
        raise InputError(f"render_mode must be 'ansi' or None, not {mode!r}.")
    return mode


def checked_seed(seed: int | None) -> int | None:
    return None if seed is None else arguments.whole("seed", seed)


class Copies:
    def __init__(self, task: TaskLike, count: int, horizon: int | None, illegal: str) -> None:
        if isinstance(task, str | os.PathLike | Sequence):
            task = load(*([task] if isinstance(task, str | os.PathLike) else task))
        require_task(task)
        if illegal not in ("raise", "noop"):
            raise InputError(f"illegal must be 'raise' or 'noop', not {illegal!r}.")
        self.task, self.engine, self._lenient = task, task.engine(), illegal == "noop"
        self.observed = observed_atoms(task)
        self.observation_space = observation_space(task, self.observed)
        self.world = self.engine.new_world()
        self.batch = self._new_batch(arguments.whole("num_envs", count, 1), task.episode_length(horizon))
        self.observations = self.batch.flags if self.batch.flags.size else self.batch.readings
        self.advance = bound(kernel.advance, (self.world, self.batch))

    def _new_batch(self, count: int, horizon: int) -> kernel.Batch:
        layout, program = self.task.ground.layout, self.engine.program
        fields, binary = Fields(layout), isinstance(self.observation_space, spaces.MultiBinary)
        observed = fields.table(layout.observation if layout.observation.atoms else layout.state, self.observed)
        controlled = fields.table(layout.action, layout.action.atoms if self.engine.actions is None else [])
        words = _BOOKKEEPING_WORDS + layout.width + len(controlled)
        row_bytes = 8 * words + len(self.observed) * (1 if binary else 8) + program.action_count
        limits.VECTOR_MEGABYTES.check(count * row_bytes / 1e6, "The environment")
        return kernel.Batch(
            orders=np.full(count, kernel.RESET),
            choices=np.zeros(count, np.int64),
            settings=np.zeros((count, len(controlled))),
            states=np.zeros((count, layout.width), np.int64),
            steps=np.zeros(count, np.int64),
            rewards=np.zeros(count),
            terminated=np.zeros(count, bool),
            truncated=np.zeros(count, bool),
            masks=np.zeros((count, 0 if self.engine.actions is None else max(1, program.action_count)), np.int8),
            flags=np.zeros((count, len(self.observed) * binary), np.int8),
            readings=np.zeros((count, len(self.observed) * (not binary))),
            observed=observed,
            controlled=controlled,
            codes=np.array(fields.codes, float),
            start=self.engine.state_words(self.world).copy(),
            horizon=horizon,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has arrays of its own, and draws what the original would."""
        settings = self.task, len(self.batch.orders), self.batch.horizon, "noop" if self._lenient else "raise"
        return Copies, settings, (self.batch, int(self.world.machine.words[ops.RANDOM]))

    def __setstate__(self, state: tuple[kernel.Batch, int]) -> None:
        batch, self.world.machine.words[ops.RANDOM] = state
        for ours, theirs in zip(self.batch, batch, strict=True):
            if isinstance(ours, np.ndarray):
                ours[...] = theirs

    def reset(self, generator: np.random.Generator, options: Mapping[str, Any] | None) -> np.ndarray:
        """Begins new episodes, and gives the rows that have one."""
        batch, options = self.batch, options or {}
        for name in options.keys() - _OPTIONS:
            raise InputError(f"reset has no option {name!r}.{suggestion(str(name), _OPTIONS)}")
        rows = np.asarray(options.get("reset_mask", np.ones(len(batch.orders), bool)))
        if rows.dtype != bool or rows.shape != batch.orders.shape:
            raise InputError(f"reset_mask must hold a truth value for each of the {len(batch.orders)} copies.")
        if "state" in options:
            batch.states[rows] = self.task.words(options["state"])
        self.count_steps(int(batch.steps[rows].sum()))
        self.world.machine.words[ops.RANDOM] = generator.integers(2**63)
        batch.orders[:] = np.where(rows, kernel.ENTER if "state" in options else kernel.RESET, kernel.WAIT)
        status = self.advance()
        batch.orders[:] = kernel.STEP
        self.settle(status)
        return rows

    def count_steps(self, steps: int) -> None:
        self.engine.steps_taken += steps
        self.engine.expect(self.engine.steps_taken)

    def settle(self, status: int) -> None:
        """Deals with what `advance` gave: raises its error, or replaces illegal actions and advances again."""
        batch, idle = self.batch, []
        while status != kernel.DONE:
            self.engine.check(self.world)
            refusal = self._refusal(status)
            if not self._lenient:
                raise refusal
            if self.task.is_applicable(self.task.state(batch.states[status]), NOOP):
                self.put(status, self.encode(NOOP))
            else:
                batch.orders[status], batch.rewards[status] = kernel.WAIT, 0
                idle.append(status)
            status = self.advance()
        batch.orders[idle] = kernel.STEP
        batch.steps[idle] += 1
        batch.truncated[idle] = batch.steps[idle] >= batch.horizon

    def put(self, rows: int | slice, actions: Any) -> None:
        """Sets the next actions of some episodes, from elements of the action space."""
        target = self.batch.settings if self.engine.actions is None else self.batch.choices
        try:
            given = np.asarray(actions)
        except ValueError:  # Its rows differ in length.
            given = np.asarray(None)
        if given.shape != target[rows].shape or not np.can_cast(given.dtype, target.dtype, "same_kind"):
            raise InputError(f"{actions!r} is not in the action space.")
        target[rows] = given

    def encode(self, action: Action) -> Any:
        """An action as an element of the action space; -1 for one that is never applicable."""
        if self.engine.actions is not None:
            return np.int64(self.engine.numbers.get(action, -1))
        model, given = self.task.model, dict(action.settings)
        fluents = [(model.fluents[atom.name], atom) for atom in self.task.ground.layout.action.atoms]
        values = [(fluent, given.get(atom, fluent.default)) for fluent, atom in fluents]
        return np.array([model.types[x.range].index(value) if x.holds_objects else value for x, value in values], float)

    def legal_sample(self, row: int, generator: np.random.Generator) -> Any:
        """A random applicable action as an element of the action space, or None if there is none."""
        if self.batch.terminated[row]:
            return None
        if self.engine.actions is not None:
            legal = np.flatnonzero(self.batch.masks[row])
            return legal[generator.integers(len(legal))]
        return self.encode(self.task.random_action(self.task.state(self.batch.states[row]), generator))

    def action(self, row: int) -> Action:
        """The reverse of `encode`, for the action that was put in a row."""
        model, listed, choice = self.task.model, self.engine.actions, self.batch.choices[row]
        if listed is not None:
            if not 0 <= choice < len(listed):
                raise InputError(f"{choice} is not in the action space, which has {len(listed)} actions.")
            return listed[choice]
        settings: dict[Any, Any] = {}
        for atom, number in zip(self.task.ground.layout.action.atoms, self.batch.settings[row], strict=True):
            fluent = model.fluents[atom.name]
            settings[atom] = value = float(number if fluent.range == "real" else np.rint(number))
            if fluent.holds_objects and 0 <= value < len(model.types[fluent.range]):
                settings[atom] = model.types[fluent.range][int(value)]
        return self.task.action(settings)

    def _refusal(self, row: int) -> Error:
        action = self.action(row)
        self.engine.visit(self.batch.states[row])
        return self.engine.refusal(self.engine.world, action)
