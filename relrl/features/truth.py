"""Which ground atoms hold in the state in view, those that contexts' rules derive included."""

from typing import NamedTuple

import numpy as np

from relrl.grounding.instructions import STATE
from relrl.simulation.jit import inline, kernel, lowest_bit
from relrl.simulation.machine import Machine

FAR = 1 << 40
"""From here on, places belong to relations too large to lay out, and only those that can hold have a slot."""

VALUE_TEST = np.dtype([("word", "i8"), ("low", "f8"), ("high", "f8"), ("slot", "i8")])
RULE = np.dtype([("head", "i4"), ("first", "i4"), ("stop", "i4"), ("again", "i4"), ("bound", "i8")])
"""Its conditions are `first` to `stop`. The last rule of a stratum has the stratum's first in `again`, others -1."""
CONDITION = np.dtype([("slot", "i4"), ("truth", "i4"), ("weight", "i8")])


class Truth(NamedTuple):
    """A byte for each atom. A near place is its own slot, and slot 0 is always false. Far atoms' slots come last."""

    atoms: np.ndarray
    far_places: np.ndarray
    bit_slots: np.ndarray
    value_tests: np.ndarray
    rules: np.ndarray
    conditions: np.ndarray
    seen: np.ndarray


@inline
def is_true(atoms: np.ndarray, far_places: np.ndarray, place: int) -> int:
    return atoms[max(place, 0) if place < FAR else _far_slot(far_places, len(atoms), place)]


@kernel
def _far_slot(far_places: np.ndarray, slots: int, place: int) -> int:
    low, high = 0, len(far_places)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if far_places[middle] < place else (low, middle)
    return slots - len(far_places) + low if low < len(far_places) and far_places[low] == place else 0


@kernel
def update(truth: Truth, machine: Machine) -> None:
    """Catches up with the state of a frame."""
    for word in range(len(truth.seen)):
        changed, truth.seen[word] = truth.seen[word] ^ machine.words[STATE + word], machine.words[STATE + word]
        while changed:
            truth.atoms[truth.bit_slots[word * 64 + lowest_bit(changed)]] ^= 1
            changed &= changed - 1
    for number in range(len(truth.value_tests)):
        test = truth.value_tests[number]
        truth.atoms[test.slot] = test.low <= machine.values[test.word] <= test.high
    _derive(truth.rules, truth.conditions, truth.atoms)


@inline
def _derive(rules: np.ndarray, conditions: np.ndarray, atoms: np.ndarray) -> None:
    """The one model of a stratified program: each stratum is repeated until it derives nothing new."""
    for number in range(len(rules)):
        atoms[rules[number].head] = 0
    number, changed = 0, False
    while number < len(rules):
        rule, total = rules[number], 0
        for place in range(rule.first, rule.stop):
            total += conditions[place].weight * (atoms[conditions[place].slot] == conditions[place].truth)
        if total >= rule.bound and not atoms[rule.head]:
            atoms[rule.head], changed = 1, True
        number += 1
        if rule.again >= 0:
            number, changed = rule.again if changed else number, False
