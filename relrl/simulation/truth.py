"""Which ground atoms hold in the state in view, those that rules derive included."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relrl.grounding.instructions import STATE
from relrl.grounding.layout import Layout
from relrl.logic.rule_program import Program, Rule
from relrl.simulation.bits import lowest_bit
from relrl.simulation.jit import entry, inline, kernel

FALSE, TRUE, FIRST_FREE = range(3)
"""Two slots never change."""
FAR = 1 << 40
"""From here on, places belong to relations too large to lay out, and only those that can hold have a slot."""

VALUE_TEST = np.dtype([("word", "i8"), ("low", "f8"), ("high", "f8"), ("slot", "i8")])
RULE = np.dtype([("head", "i4"), ("first", "i4"), ("stop", "i4"), ("again", "i4"), ("bound", "i8")])
"""Its conditions are `first` to `stop`. The last rule of a recursive stratum has the first in `again`, others -1."""
CONDITION = np.dtype([("slot", "i4"), ("truth", "i4"), ("weight", "i8")])


class Truth(NamedTuple):
    """A byte for each atom. A near place is its own slot, and far atoms' slots come last.

    `bit_slots` has the slot of each state bit, and `seen` holds the bits of the state that was in view last.
    """

    atoms: np.ndarray
    far_places: np.ndarray
    bit_slots: np.ndarray
    value_tests: np.ndarray
    rules: np.ndarray
    conditions: np.ndarray
    seen: np.ndarray


def heads(program: Program) -> list[int]:
    return list(dict.fromkeys(rule.head for stratum in program.strata for rule in stratum))


class RuleTable:
    def __init__(self) -> None:
        self.rules: list[tuple[int, ...]] = []
        self.conditions: list[tuple[int, int, int]] = []

    def add(self, strata: Iterable[Sequence[Rule]], slots: Mapping[int, int]) -> RuleTable:
        """`slots` has one for the number of each atom."""
        for stratum in strata:
            is_recursive = len({rule.head for rule in stratum}) > 1
            start = len(self.rules) if is_recursive else -1
            for rule in stratum:
                first, again = len(self.conditions), start if rule is stratum[-1] else -1
                self.conditions += [(slots[abs(literal)], literal > 0, weight) for literal, weight in rule.body]
                self.rules.append((slots[rule.head], first, len(self.conditions), again, rule.bound))
        return self


def new_truth(
    layout: Layout,
    slots: int,
    bit_slots: np.ndarray | Sequence[int],
    value_tests: np.ndarray | Sequence[tuple[int, float, float, int]],
    table: RuleTable,
) -> Truth:
    atoms = np.zeros(slots, np.uint8)
    atoms[TRUE] = 1
    return Truth(
        atoms,
        np.zeros(0, np.int64),
        np.array(bit_slots, np.int64),
        np.array(value_tests, VALUE_TEST),
        np.array(table.rules, RULE),
        np.array(table.conditions, CONDITION),
        np.zeros(layout.state.bit_words, np.int64),
    )


@inline
def is_true(atoms: np.ndarray, far_places: np.ndarray, place: int) -> int:
    return atoms[max(place, FALSE) if place < FAR else _far_slot(far_places, len(atoms), place)]


@kernel
def _far_slot(far_places: np.ndarray, slots: int, place: int) -> int:
    low, high = 0, len(far_places)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if far_places[middle] < place else (low, middle)
    is_there = low < len(far_places) and far_places[low] == place
    return slots - len(far_places) + low if is_there else FALSE


@entry
def update(truth: Truth, words: np.ndarray, values: np.ndarray) -> None:
    """Catches up with the state of a frame."""
    for word in range(len(truth.seen)):
        changed, truth.seen[word] = truth.seen[word] ^ words[STATE + word], words[STATE + word]
        while changed:
            truth.atoms[truth.bit_slots[word * 64 + lowest_bit(changed)]] ^= 1
            changed &= changed - 1
    for number in range(len(truth.value_tests)):
        test = truth.value_tests[number]
        truth.atoms[test.slot] = test.low <= values[test.word] <= test.high
    _derive(truth.rules, truth.conditions, truth.atoms)


@inline
def _derive(rules: np.ndarray, conditions: np.ndarray, atoms: np.ndarray) -> None:
    """The one model of a stratified program: each stratum is repeated until it derives nothing new."""
    for number in range(len(rules)):
        atoms[rules[number].head] = 0
    number, last_fired = 0, -1
    while number < len(rules):
        rule, total = rules[number], 0
        if not atoms[rule.head]:
            for place in range(rule.first, rule.stop):
                total += conditions[place].weight * (atoms[conditions[place].slot] == conditions[place].truth)
            if total >= rule.bound:
                atoms[rule.head], last_fired = 1, number
        number += 1
        if 0 <= rule.again <= last_fired:
            number, last_fired = rule.again, -1
