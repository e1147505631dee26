"""A user's potential, and the table of its values that stands in for it in a saved agent."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self, TypeAlias

import numpy as np

from relrl import arguments
from relrl.model.atoms import describe
from relrl.simulation.state import State

Potential: TypeAlias = Callable[[State], float | None]


def potential_of(potential: Potential, state: State) -> float | None:
    """None if a table does not hold the state."""
    value = potential(state)
    if value is None and isinstance(potential, PotentialTable):
        return None
    return _checked(value)


def _checked(value: object) -> float:
    return arguments.number("a state's potential", value, -1e300, 1e300)


class PotentialTable:
    """A state is known by the texts of its facts."""

    def __init__(self, values: dict[frozenset[str], float]) -> None:
        self._values = values

    @classmethod
    def of(cls, potential: Potential, states: Iterable[State]) -> PotentialTable:
        if isinstance(potential, PotentialTable):
            return potential
        values = {}
        for state in states:
            # Training may never ask about a state that the function fails on, so that must not lose the agent.
            with suppress(Exception):
                values[_facts(state)] = _checked(potential(state))
        return cls(values)

    def __call__(self, state: State) -> float | None:
        if (value := self._values.get(_facts(state))) is None:
            warnings.warn("The saved potential does not cover some states, so they start at Vmax.", stacklevel=1)
        return value

    def snapshot(self) -> dict[str, Any]:
        places = {fact: place for place, fact in enumerate(sorted(set().union(*self._values)))}
        return {
            "facts": list(places),
            "sizes": np.array(list(map(len, self._values)), np.int32),
            "members": np.array([places[fact] for facts in self._values for fact in sorted(facts)], np.int32),
            "values": np.array(list(self._values.values()), float),
        }

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> Self:
        sizes, members, values = (np.asarray(saved[name]).tolist() for name in ("sizes", "members", "values"))
        if sum(sizes) != len(members) or not np.isfinite(values).all():
            raise ValueError("the potential is malformed")
        facts = map(dict(enumerate(map(str, saved["facts"]))).__getitem__, members)
        return cls({frozenset(itertools.islice(facts, n)): float(x) for n, x in zip(sizes, values, strict=True)})

    def __repr__(self) -> str:
        return f"<potential of {len(self._values):,} states>"


def _facts(state: State) -> frozenset[str]:
    return frozenset(itertools.starmap(describe, state.items()))
