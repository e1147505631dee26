"""Builds the diagram of joint actions, by assigning one fluent after another.

Partial assignments that leave the same constraints to meet are merged. What a constraint asks of the state alone
becomes a guard on an edge.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_

from relrl.grounding.action_fluents import ActionFluent
from relrl.grounding.joint_actions import Edge, JointActions
from relrl.grounding.terms import Term, Terms

_WIDEST_LEVEL = 128
_LONGEST_BUILD = 2_000_000
"""Assigning a constraint's fluents one by one takes time that is quadratic in their number. This bounds the sum."""
_MOST_PATHS = 10**300

_Part = tuple[int, Term]
"""A conjunct of a constraint that is partly assigned, with the constraint's number."""
_Residue = int
"""The parts that are left to meet, as a bit for each."""
_Node = tuple[int, int, _Residue]
"""The next fluent to assign, how many counted ones are off their defaults, and the residue."""


class _TooWideError(Exception):
    def __init__(self, constraint: int) -> None:
        self.constraint = constraint


class _TooManyPathsError(Exception):
    pass


def joint_actions(
    terms: Terms, fluents: Sequence[ActionFluent], constraints: Sequence[Term], most: int
) -> JointActions:
    """`most` bounds how many counted fluents may leave their defaults."""
    ranged = {fluent.leaf for fluent in fluents if fluent.values is None}
    unenforced = [constraint for constraint in constraints if not constraint.actions.isdisjoint(ranged)]
    others = [fluent for fluent in fluents if not fluent.leaf.boolean]
    scattered = JointActions([[], [Edge(0, terms.true)]], list(constraints), others, True)
    if sum(len(constraint.actions) ** 2 for constraint in constraints) > _LONGEST_BUILD:
        return scattered
    unlimited = most >= sum(fluent.counted for fluent in fluents)
    drawn = [fluent for fluent in fluents if fluent.values is None and unlimited]
    listed = [fluent for fluent in fluents if fluent.values is not None or not drawn]
    while True:
        skipped = set(unenforced)
        enforced = [constraint for constraint in constraints if constraint not in skipped]
        try:
            nodes = _Builder(terms, _related_order(listed, enforced), enforced, most).nodes()
            return JointActions(nodes, unenforced, drawn)
        except _TooManyPathsError:
            return scattered
        except _TooWideError as error:
            unenforced.append(enforced[error.constraint])


def _related_order(fluents: Sequence[ActionFluent], constraints: Sequence[Term]) -> list[ActionFluent]:
    """Fluents that share a short constraint come together, which keeps the diagram narrow."""
    group = {fluent.leaf: [fluent] for fluent in fluents}
    place = {fluent.leaf: n for n, fluent in enumerate(fluents)}
    for constraint in sorted(constraints, key=lambda x: len(x.actions)):
        parts = {id(group[leaf]): group[leaf] for leaf in sorted(constraint.actions, key=place.__getitem__)}
        merged, *others = parts.values() or [[]]
        for fluent in itertools.chain(*others):
            merged.append(fluent)
            group[fluent.leaf] = merged
    return [fluent for part in {id(part): part for part in group.values()}.values() for fluent in part]


class _Builder:
    def __init__(self, terms: Terms, fluents: Sequence[ActionFluent], constraints: Sequence[Term], most: int) -> None:
        self._terms, self._fluents, self._constraints = terms, fluents, constraints
        self._limited = most < sum(fluent.counted for fluent in fluents)
        self._most = most
        self._defaults = {fluent.leaf: terms.constant(fluent.default) for fluent in fluents if fluent.counted}
        self._at_rest: dict[Term, Term] = {}
        level = {fluent.leaf: n for n, fluent in enumerate(fluents)}
        self._starting: dict[int, list[_Part]] = defaultdict(list)
        for number, constraint in enumerate(constraints):
            self._starting[min((level[leaf] for leaf in constraint.actions), default=0)].append((number, constraint))
        self._restless = [
            n for n in sorted(self._starting) if any(self._rest(x) is not terms.true for _, x in self._starting[n])
        ]
        self._uncounted = [n for n, fluent in enumerate(fluents) if not fluent.counted] + [len(fluents)]
        self._levels: list[dict[tuple[int, _Residue], int]] = [{} for _ in range(len(fluents) + 1)]
        """The nodes of each level, with the number of paths that lead there."""
        self._rested_before: dict[tuple[_Residue, int, int], tuple[Term, _Residue]] = {}
        self._parts: list[_Part] = []
        self._places: dict[_Part, int] = {}
        self._readers: dict[Term, _Residue] = defaultdict(int)
        self._restless_parts: _Residue = 0
        """The parts that read each fluent's leaf, and those that read any counted one."""

    def nodes(self) -> list[list[Edge]]:
        drafts: dict[_Node, list[tuple[_Node, Term, ActionFluent | None, float | None]]]
        drafts = {(-1, 0, 0): [(*self._descend(-1, 0, 0, [], 1), None, None)]}
        for level, fluent in enumerate(self._fluents):
            self._check_width(level)
            memos: dict[float | None, dict[Term, Term]] = defaultdict(dict)
            for (used, residue), paths in self._levels[level].items():
                drafts[level, used, residue] = [
                    (*self._assign((level, used, residue), paths, value, memos[value]), fluent, value)
                    for value in (None, *([math.nan] if fluent.values is None else fluent.values))
                ]
        numbers = {key: number for number, key in enumerate(drafts, 1)}
        nodes: list[list[Edge]] = [[]]
        for edges in drafts.values():
            possible = [edge for edge in edges if edge[1] is not self._terms.false]
            nodes.append([Edge(numbers.get(key, 0), guard, fluent, value) for key, guard, fluent, value in possible])
        return nodes

    def _assign(self, node: _Node, paths: int, value: float | None, memo: dict[Term, Term]) -> tuple[_Node, Term]:
        level, used, residue = node
        fluent, leaf = self._fluents[level], self._fluents[level].leaf
        constant = self._terms.constant(fluent.default if value is None or fluent.values is None else value)

        def known(term: Term) -> Term | None:
            return constant if term is leaf else None if leaf in term.actions else term

        touched = residue & self._readers[leaf]
        assigned = [(number, self._terms.substitute(term, known, memo)) for number, term in self._listed(touched)]
        used += self._limited and fluent.counted and value is not None
        return self._descend(level, used, residue ^ touched, assigned, paths)

    def _descend(
        self, level: int, used: int, residue: _Residue, assigned: list[_Part], paths: int
    ) -> tuple[_Node, Term]:
        """The node that follows a level, and the guard on the way there."""
        if self._limited and used == self._most:
            below = self._uncounted[bisect.bisect_right(self._uncounted, level)]
            first, stop = (bisect.bisect_right(self._restless, x) for x in (level, below))
            restless = residue & self._restless_parts
            residue, assigned = residue ^ restless, [(number, self._rest(term)) for number, term in assigned]
            other_guard, others = self._rested(restless, first, stop)
        else:
            below = level + 1
            other_guard, others = self._split(self._starting.get(below, []))
        own_guard, own = self._split(assigned)
        guard, residue = self._terms.all([own_guard, other_guard]), residue | own | others
        if guard is not self._terms.false:
            self._levels[below][used, residue] = paths = self._levels[below].get((used, residue), 0) + paths
            if paths >= _MOST_PATHS:
                raise _TooManyPathsError
        return (below, used, residue), guard

    def _rested(self, residue: _Residue, first: int, stop: int) -> tuple[Term, _Residue]:
        """What becomes of a residue, and of the constraints of some restless levels, if no counted fluent is set."""
        if (key := (residue, first, stop)) not in self._rested_before:
            started = [part for level in self._restless[first:stop] for part in self._starting[level]]
            self._rested_before[key] = self._split([(n, self._rest(x)) for n, x in self._listed(residue) + started])
        return self._rested_before[key]

    def _split(self, constraints: Sequence[_Part]) -> tuple[Term, _Residue]:
        """What they ask of the state alone, and what they ask of the action."""
        parts = [(number, part) for number, term in constraints for part in term.conjuncts()]
        guard = self._terms.all(term for _, term in parts if not term.actions)
        return guard, reduce(or_, (self._bit(part) for part in parts if part[1].actions), 0)

    def _bit(self, part: _Part) -> _Residue:
        bit = 1 << self._places.setdefault(part, len(self._parts))
        if len(self._places) > len(self._parts):
            self._parts.append(part)
            for leaf in part[1].actions:
                self._readers[leaf] |= bit
            if any(leaf in self._defaults for leaf in part[1].actions):
                self._restless_parts |= bit
        return bit

    def _listed(self, residue: _Residue) -> list[_Part]:
        parts = []
        while residue:
            lowest = residue & -residue
            parts.append(self._parts[lowest.bit_length() - 1])
            residue ^= lowest
        return parts

    def _rest(self, term: Term) -> Term:
        """The term with every counted fluent at its default."""
        return self._terms.with_actions(term, self._defaults, self._at_rest)

    def _check_width(self, level: int) -> None:
        """Gives up the constraint with the most forms at a level that is too wide; the shortest, among equals."""
        residues = {residue for _, residue in self._levels[level]}
        if len(residues) > _WIDEST_LEVEL:
            forms = Counter(number for number, _ in self._listed(reduce(or_, residues)))
            raise _TooWideError(max(forms, key=lambda number: (forms[number], -len(self._constraints[number].actions))))
