"""The ground action fluents of a task, and the values that each can take."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import CAUTION
from relrl.grounding.terms import Term, Terms
from relrl.model.atoms import GroundAtom

_LONGEST_RANGE = 1_000


@dataclass(frozen=True, eq=False)
class ActionFluent:
    """`values` lists all but the default. It is None for a real, or an integer without a short, fixed range."""

    atom: GroundAtom
    leaf: Term
    default: float
    values: Sequence[float] | None
    counted: bool
    whole: bool = True
    low: Term | None = None
    high: Term | None = None

    def setting(self, terms: Terms, value: float) -> Term:
        """The statement that gives the fluent a value, or a random one for NaN."""
        if not math.isnan(value):
            return terms.assign(self.leaf, terms.constant(value))
        caution = terms.word(CAUTION)
        cautious = terms.all([terms.less(terms.false, caution), terms.flip(caution, self.atom)])
        undo = terms.branch(cautious, self.setting(terms, self.default), terms.nothing)
        return terms.do([terms.assign(self.leaf, self._random(terms)), undo])

    def _random(self, terms: Terms) -> Term:
        """Uniform between two bounds; a unit normal step inwards from one, or away from the default."""
        if self.values is not None:
            even = terms.pick(terms.constant(len(self.values) + 1), [terms.true] * (len(self.values) + 1), self.atom)
            return terms.select(even, 0, [terms.constant(value) for value in (self.default, *self.values)])
        low, high, gauss = self.low, self.high, terms.sample("gauss", (), self.atom)
        if low and high:
            span = terms.sum([(1, high), (-1, low)], self.whole)
            value = terms.sum([(1, low), (1, terms.product([span, terms.sample("unit", (), self.atom)]))])
            return terms.function("floor", value) if self.whole else value
        if bound := low or high:
            value = terms.sum([(1, bound), (1 if low else -1, terms.function("abs", gauss))])
        else:
            value = terms.sum([(1, gauss)], self.default)
        return terms.function("round", value) if self.whole else value


def action_fluents(instantiator: Instantiator, constraints: Sequence[Term]) -> list[ActionFluent]:
    layout, terms, model = instantiator.layout, instantiator.terms, instantiator.model
    own: dict[Term, list[Term]] = defaultdict(list)
    for constraint in constraints:
        if len(constraint.actions) == 1:
            own[next(iter(constraint.actions))].append(constraint)
    fluents = []
    for atom in layout.action.atoms:
        declared, leaf = model.fluents[atom.name], instantiator.leaf(layout.action, atom)
        default, low, high = layout.encode(declared.default), None, None
        values: Sequence[float] | None = None
        if declared.range == "bool":
            values = (0, 1)
        elif declared.holds_objects:
            values = [layout.numbers[name] for name in model.types[declared.range]]
        else:
            low, high = _bounds(terms, leaf, own[leaf], declared.range == "int")
            if declared.range == "int" and low and high and high.high - low.low < _LONGEST_RANGE:
                values = range(math.ceil(low.low), math.floor(high.high) + 1)
        others = None if values is None else [float(value) for value in values if value != default]
        counted = atom.name not in model.selectors
        fluents.append(ActionFluent(atom, leaf, default, others, counted, declared.range != "real", low, high))
    return fluents


def _bounds(terms: Terms, leaf: Term, constraints: Sequence[Term], whole: bool) -> tuple[Term | None, Term | None]:
    """The tightest bounds that the constraints put on the fluent by comparing it with something else."""
    found: dict[str, Term] = {}
    for constraint in constraints:
        strict = constraint.op == "<"
        comparison = constraint.args[0] if constraint.op == "not" else constraint
        if comparison.op != "<":
            continue
        smaller, larger = comparison.args if strict else comparison.args[::-1]
        for side, bound, tighter, step in ((smaller, larger, "min", -1), (larger, smaller, "max", 1)):
            if side is leaf and not bound.actions:
                if whole:
                    rounded = terms.function("ceil" if (step < 0) == strict else "floor", bound)
                    bound = terms.sum([(1, rounded)], step * strict)
                found[tighter] = terms.function(tighter, found[tighter], bound) if tighter in found else bound
    return found.get("max"), found.get("min")
