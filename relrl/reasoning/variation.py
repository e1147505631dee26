"""Other problems like a given one, so that a few small instances teach more than their own layouts."""

from __future__ import annotations

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from relrl.model.declarations import Kind, Model
from relrl.model.expressions import Value

_AS_A_WHOLE, _SHUFFLED, _THINNED = 0.25, 0.6, 0.4
_FEWEST_TO_THIN, _GAPS, _MOST_ENDS = 3, 0.15, 10

_Facts = Mapping[tuple[str, ...], Value]


def variations(model: Model, others: Sequence[Model], random: np.random.Generator) -> Iterator[Model]:
    """Without end. Every second one is doubled, if it can be, and the first of those is not varied further."""
    for number in itertools.count():
        base = doubled(model, random) if number % 2 else model
        yield base if number == 1 and base is not model else varied(base, others, random)


def varied(model: Model, others: Sequence[Model], random: np.random.Generator) -> Model:
    """Deals the initial state out to other objects, as a whole or fluent by fluent, and static facts likewise.

    It also drops some facts, and takes each lone real number from any of the problems. A static relation among objects
    of one type tends to be the map, and only gets a few gaps.
    """
    facts, as_whole = dict(model.facts), random.random() < _AS_A_WHOLE
    shared = _renaming(model, random)
    for name, fluent in model.fluents.items():
        if not fluent.types and fluent.range == "real":
            facts[name] = others[int(random.integers(len(others)))].facts.get(name, {})
        elif name in facts and as_whole:
            facts[name] = _renamed(facts[name], shared) if fluent.kind is Kind.STATE else facts[name]
        elif name in facts and len(set(fluent.types)) == len(fluent.types):
            if random.random() < _SHUFFLED:
                facts[name] = _renamed(facts[name], _renaming(model, random))
            if random.random() < _THINNED and fluent.range == "bool" and len(facts[name]) >= _FEWEST_TO_THIN:
                facts[name] = _thinned(facts[name], random)
        elif name in facts and fluent.kind is Kind.STATIC and random.random() < _SHUFFLED:
            facts[name] = {objects: value for objects, value in facts[name].items() if random.random() > _GAPS}
    return dataclasses.replace(model, facts=facts)


def doubled(model: Model, random: np.random.Generator) -> Model:
    """Two copies of the problem end to end, along one static relation among objects of a type, if it has ends.

    An object that leads nowhere becomes the copy of one that nothing leads to. Where a fluent has a single fact, the
    initial state's stays in the first copy, and a static one, such as a goal, moves to the second unless it marks
    the start.
    """
    joints = list(_joints(model))
    if not joints:
        return model
    kind, last, first = joints[int(random.integers(len(joints)))]
    twin = {name: last if name == first else f"{name}-twin" for name in model.types[kind]}
    types = {
        name: tuple(dict.fromkeys([*objects, *(twin[x] for x in objects if x in twin)]))
        for name, objects in model.types.items()
    }
    facts = {}
    for name, given in model.facts.items():
        moves = model.fluents[name].kind is Kind.STATIC and not any(first in objects for objects in given)
        facts[name] = (
            {**_renamed(given, twin), **given} if len(given) > 1 else _renamed(given, twin) if moves else given
        )
    return dataclasses.replace(model, types=types, facts=facts)


def _joints(model: Model) -> Iterator[tuple[str, str, str]]:
    for fluent in model.fluents_of(Kind.STATIC):
        if len(fluent.types) == 2 and fluent.types[0] == fluent.types[1] not in model.enums:
            pairs = [pair for pair, value in model.facts.get(fluent.name, {}).items() if value and pair[0] != pair[1]]
            starts, ends = (dict.fromkeys(pair[side] for pair in pairs) for side in (0, 1))
            lasts, firsts = [x for x in ends if x not in starts], [x for x in starts if x not in ends]
            yield from itertools.product(fluent.types[:1], lasts[:_MOST_ENDS], firsts[:_MOST_ENDS])


def _renaming(model: Model, random: np.random.Generator) -> dict[str, str]:
    """It swaps objects that have just the same types, and so keeps such rules as "each box is in one place"."""
    types: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name, objects in model.types.items():
        for member in objects if name not in model.enums else ():
            types[member] += (name,)
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for member, names in types.items():
        alike[names].append(member)
    return {old: new for x in alike.values() for old, new in zip(x, random.permutation(x).tolist(), strict=True)}


def _renamed(facts: _Facts, renaming: Mapping[str, str]) -> _Facts:
    return {
        tuple(map(renaming.get, objects, objects)): renaming.get(value, value) if isinstance(value, str) else value
        for objects, value in facts.items()
    }


def _thinned(facts: _Facts, random: np.random.Generator) -> _Facts:
    kept = set(random.permutation(len(facts))[: random.integers(1, len(facts))].tolist())
    return {objects: value for number, (objects, value) in enumerate(facts.items()) if number in kept}
