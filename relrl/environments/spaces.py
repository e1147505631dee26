"""A task's observations and actions as Gymnasium spaces, and the tables that link them to the frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from relrl import limits
from relrl.environments.kernel import FIELD, WHOLE
from relrl.grounding.layout import Layout, Region, bit_mask
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Kind
from relrl.simulation.sequences import Groundings
from relrl.simulation.task import Task


class LegalSamples(Space[Any]):
    """A space whose plain `sample()` gives an action that is applicable now."""

    sampler: Callable[[np.random.Generator], Any] | None = None
    last_sample: Any = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        legal = self.sampler(self.np_random) if self.sampler and mask is None and probability is None else None
        self.last_sample = super().sample(mask, probability) if legal is None else legal
        return self.last_sample

    def __getstate__(self) -> dict[str, Any]:
        """A copy belongs to no environment."""
        return {**self.__dict__, "sampler": None}


class _Discrete(LegalSamples, spaces.Discrete[Any]):
    pass


class _MultiDiscrete(LegalSamples, spaces.MultiDiscrete):
    pass


class _MultiBinary(LegalSamples, spaces.MultiBinary):
    pass


class _Box(LegalSamples, spaces.Box):
    pass


def observed_atoms(task: Task) -> Sequence[GroundAtom]:
    """The observation fluents of a task that has any, and otherwise its state fluents."""
    observations = task.model.fluents_of(Kind.OBSERVATION)
    atoms: Groundings[GroundAtom] = Groundings(task.model, observations) if observations else task.fluents
    limits.GROUND_ATOMS.check(atoms.size, "An observation")
    return atoms


def observation_space(task: Task, atoms: Sequence[GroundAtom]) -> Space[Any]:
    if atoms and all(task.model.fluents[atom.name].range == "bool" for atom in atoms):
        return spaces.MultiBinary(len(atoms))
    low, high = np.array([_range(task, atom) for atom in atoms]).reshape(-1, 2).T
    return spaces.Box(low, high, dtype=np.float64)


def action_space(task: Task, copies: int | None = None) -> LegalSamples:
    """Discrete where the actions are listed, and otherwise a vector of the action fluents."""
    actions, cpfs, batch = task.engine().actions, task.ground.cpfs, () if copies is None else (copies,)
    if actions is not None or cpfs is None:
        count = max(1, len(actions or ()))
        return _MultiDiscrete(np.full(batch, count)) if batch else _Discrete(count)
    if all(fluent.leaf.boolean for fluent in cpfs.fluents):
        return _MultiBinary((*batch, len(cpfs.fluents)) if batch else len(cpfs.fluents))
    ranges = np.array([_range(task, fluent.atom) for fluent in cpfs.fluents])
    for bounds, fluent in zip(ranges, cpfs.fluents, strict=True):
        bounds[:] = fluent.low.low if fluent.low else bounds[0], fluent.high.high if fluent.high else bounds[1]
    low, high = (np.tile(bounds, (*batch, 1)) for bounds in ranges.T)
    return _Box(low, high, dtype=np.float64)


def _range(task: Task, atom: GroundAtom) -> tuple[float, float]:
    fluent = task.model.fluents[atom.name]
    if fluent.holds_objects:
        return 0.0, len(task.model.types[fluent.range]) - 1.0
    return (0.0, 1.0) if fluent.range == "bool" else (-math.inf, math.inf)


class Fields:
    """Builds tables of `kernel.FIELD`. In a vector, an object is its place in its type."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._starts: dict[tuple[str, bool], int] = {}
        self.codes: list[float] = []

    def table(self, region: Region, atoms: Sequence[GroundAtom]) -> np.ndarray:
        rows, is_action = [], region is self._layout.action
        for place, atom in enumerate(atoms):
            fluent = self._layout.model.fluents[atom.name]
            if (bit := region.bits.get(atom)) is not None:
                rows.append((place, region.start + (bit >> 6), bit_mask(bit), 0, 2 * is_action))
            elif fluent.holds_objects:
                codes, size = self._codes(fluent.range, is_action), len(self._layout.model.types[fluent.range])
                rows.append((place, region.start + region.words[atom], 0, codes, size))
            elif atom in region:
                rows.append((place, region.start + region.words[atom], 0, 0, WHOLE * (fluent.range == "int")))
        return np.array(rows, FIELD)

    def _codes(self, name: str, inwards: bool) -> int:
        if (name, inwards) not in self._starts:
            self._starts[name, inwards] = len(self.codes)
            places = {self._layout.numbers[x]: place for place, x in enumerate(self._layout.model.types[name])}
            self.codes += list(places) if inwards else [places.get(n, 0) for n in range(max(places) + 1)]
        return self._starts[name, inwards]
