"""The index that finds the listed actions whose conditions hold, without testing them all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from relrl.grounding.instructions import STATE, TEST, Gate
from relrl.grounding.layout import Layout, signed
from relrl.grounding.literals import WordTest, word_tests
from relrl.grounding.terms import Term, Terms, below

_MANY_USERS = 4
_SKIP, _ACTION, _ROUTE = 1, 2, 3
"""Places in a row of `TEST`."""
_Entry = tuple[list[WordTest], int, int]
"""An action's word tests, its number, and the route of the rest of its condition."""


def common_parts(conditions: Sequence[Term]) -> list[Term]:
    """The conjuncts that so many conditions have that it pays to work them out first. None of them can fail."""
    users = Counter(part for condition in conditions for part in condition.conjuncts() if not part.is_literal)
    common = [part for part, count in users.items() if count >= _MANY_USERS]
    return [part for part in common if all(term.op != "fail" for term in below([part]))]


def build_gate(
    layout: Layout,
    terms: Terms,
    conditions: Sequence[Term],
    guards: Mapping[Term, int],
    route_of: Callable[[Term], int],
) -> Gate:
    """Each action watches the atom that it needs and that is the least likely to be true.

    `guards` gives the bit that holds each of some conjuncts.
    """
    rarity = _rarity(layout)
    unconditional: list[int] = []
    watchers: dict[int, list[_Entry]] = defaultdict(list)

    @cache
    def split(condition: Term) -> tuple[int, list[WordTest], int]:
        """The state bit to watch or else -1, the tests of the other literals, and the route of the rest or else 0."""
        literals = [part.literal for part in condition.conjuncts() if part.is_literal]
        rest = terms.all([part for part in condition.conjuncts() if not (part.is_literal or part in guards)])
        needed = [address - STATE * 64 for address, sign in literals if sign]
        literals += [(guards[part], True) for part in condition.conjuncts() if part in guards]
        watched = min(needed, key=rarity.__getitem__, default=-1)
        tests = word_tests([pair for pair in literals if pair != (watched + STATE * 64, True)]) or [(STATE, 0, 0)]
        return watched, tests, 0 if rest is terms.true else route_of(rest)

    for action, condition in enumerate(conditions):
        if condition is terms.true:
            unconditional.append(action)
        else:
            watched, tests, route = split(condition)
            watchers[watched].append((tests, action, route))
    rows: list[list[int]] = []
    starts, masks = [], [0] * layout.state.bit_words
    for bit in range(-1, len(rarity)):
        starts.append(len(rows))
        if bit in watchers:
            _write_trie(watchers[bit], rows)
            if bit >= 0:
                masks[bit >> 6] |= 1 << (bit & 63)
    return Gate(
        np.array(unconditional, np.int32),
        np.array([signed(mask) for mask in masks], np.int64),
        np.array([*starts, len(rows)], np.int32),
        np.array(list(map(tuple, rows)), TEST),
        np.array(list(guards.values()), np.int64),
    )


def _rarity(layout: Layout) -> list[float]:
    """For each state bit, the share of its fluent's atoms that are true at the start."""
    atoms = Counter(atom.name for atom in layout.state.bits)
    true = Counter(atom.name for atom in layout.state.bits if layout.model.value(*atom))
    return [max(1, true[atom.name]) / atoms[atom.name] for atom in layout.state.bits]


def _write_trie(entries: Sequence[_Entry], rows: list[list[int]]) -> None:
    """Writes tests so that actions share those that they begin with, the most widely shared first."""
    shared = Counter(test for tests, _, _ in entries for test in tests)
    ordered = sorted((sorted(tests, key=lambda x: (-shared[x], x)), action, route) for tests, action, route in entries)
    path: list[tuple[WordTest, list[int]]] = []
    for tests, action, route in [*ordered, ([], 0, 0)]:  # An entry without tests closes those that are still open.
        common = 0
        while common < min(len(path), len(tests) - 1) and path[common][0] == tests[common]:
            common += 1
        for _, row in path[common:]:
            row[_SKIP] = len(rows)
        del path[common:]
        for word, mask, want in tests[common:]:
            rows.append([word, 0, -1, 0, mask, want])
            path.append(((word, mask, want), rows[-1]))
        if tests:
            rows[-1][_ACTION], rows[-1][_ROUTE] = action, route
