"""The dynamics of a task whose cpfs read action fluents."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relrl.grounding.action_fluents import ActionFluent, action_fluents
from relrl.grounding.chances import single_draw
from relrl.grounding.diagram_building import joint_actions
from relrl.grounding.faults import Fault
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import CAUTION, REWARD
from relrl.grounding.loops import LoopInstantiator
from relrl.grounding.terms import Term, Terms, below
from relrl.model.atoms import Action, GroundAtom
from relrl.model.declarations import Kind

Settings = Mapping[ActionFluent, float]


class Update(NamedTuple):
    """A ground cpf, or a summand of the reward. `resting` is the value that would make it needless."""

    target: Term
    value: Term
    resting: Term | None
    fault: int = 0
    observed: bool = False


class CpfDynamics:
    """With `looped`, the cpfs and the reward are not written out, so nothing is folded for any action."""

    def __init__(self, instantiator: Instantiator, looped: bool) -> None:
        self._instantiator, self._layout = instantiator, instantiator.layout
        model, terms = instantiator.model, instantiator.terms
        self._terms, self.looped = terms, looped
        self.preconditions = [(instantiator.formula("a precondition", x), x) for x in model.preconditions]
        self.constraints = list(dict.fromkeys(part for term, _ in self.preconditions for part in term.conjuncts()))
        self.fluents = action_fluents(instantiator, self.constraints)
        self._by_atom = {fluent.atom: fluent for fluent in self.fluents}
        self.default_words = self._layout.initial_words(self._layout.action)
        most = len(self.fluents) if model.concurrency is None else model.concurrency
        self._defaults = {fluent.leaf: terms.constant(fluent.default) for fluent in self.fluents}
        self._barred = _barred(self.constraints, self._defaults)
        self._without_barred: dict[Term, Term] = {}
        free = [fluent for fluent in self.fluents if fluent.leaf not in self._barred]
        left = dict.fromkeys(part for x in self.constraints for part in self._legal(x).conjuncts())
        self.joint = joint_actions(terms, free, list(left), most)
        self.reward = terms.false
        if model.reward and not looped:
            self.reward = self._legal(instantiator.formula("the reward", model.reward))
        self.updates = [] if looped else self._ground_cpfs()
        self._loops = LoopInstantiator(self._layout, terms, instantiator.faults).step() if looped else None
        self._scatter = self._random_bits() if self.joint.scattered else terms.nothing
        self._under_noop: dict[Term, Term] = {}
        self._under: dict[tuple[tuple[ActionFluent, float], ...], dict[Term, Term]] = defaultdict(dict)
        self._statements: dict[tuple[Term, Term], Term] = {}

    def _legal(self, term: Term) -> Term:
        """The term, given that no barred action fluent is set."""
        if not self._barred:
            return term
        return self._terms.with_actions(term, self._barred, self._without_barred)

    def _ground_cpfs(self) -> list[Update]:
        instantiator, layout = self._instantiator, self._layout
        atoms: dict[str, list[GroundAtom]] = defaultdict(list)
        for atom in layout.state.atoms + layout.observation.atoms:
            atoms[atom.name].append(atom)
        updates = []
        for name, cpf in instantiator.model.cpfs.items():
            observed = instantiator.model.fluents[name].kind is Kind.OBSERVATION
            for atom in instantiator.budget.paced(atoms[name], name, cpf.position):
                value = self._legal(instantiator.cpf(atom))
                fault = Fault(f"the cpf of {atom}", "the value is not a number", cpf.position)
                is_safe = value.boolean or instantiator.model.fluents[name].holds_objects
                number = 0 if is_safe else instantiator.faults.number(fault)
                if observed:
                    target = instantiator.leaf(layout.observation, atom)
                    updates.append(Update(target, value, None, number, observed=True))
                else:
                    target, resting = (instantiator.leaf(layout.state, atom, shift) for shift in (layout.width, 0))
                    updates.append(Update(target, value, resting, number))
        return updates

    def concurrency_limit(self) -> Term:
        terms, most = self._terms, self._layout.model.concurrency
        if most is None or most >= len(self.fluents):
            return terms.true
        moved = [(1.0, terms.negate(terms.equal(x.leaf, self._defaults[x.leaf]))) for x in self.fluents if x.counted]
        return terms.less(terms.sum(moved), terms.constant(most + 1))

    def fresh_action(self) -> Term:
        """Puts each action fluent at its default, or at a random value if the diagram leaves it out."""
        terms, start, defaults = self._terms, self._layout.action.start, self._layout.defaults
        copies = [terms.make("copy", (), (start + n, defaults + n)) for n in range(self._layout.action.width)]
        return terms.do([*copies, self._scatter, *(fluent.setting(terms, math.nan) for fluent in self.joint.drawn)])

    def _random_bits(self) -> Term:
        """Flips each boolean action fluent, with a chance that falls as `CAUTION` rises."""
        terms, region = self._terms, self._layout.action
        counter, bits = terms.word(self._layout.reserve(np.zeros(1))), (64 * region.start, True)
        flipped = terms.make("save", (terms.negate(terms.make("load", (counter,), bits, True)), counter), bits)
        coin = terms.flip(terms.sum([(-0.5, terms.word(CAUTION))], 0.5), counter)
        flips = terms.loop("do", counter, len(region.bits), terms.branch(coin, flipped, terms.nothing))
        return flips if region.bits else terms.nothing

    @cached_property
    def general_step(self) -> Term:
        """One step, for whatever action stands in the frame."""
        updates = [*self.updates, self._reward_update(self.reward)]
        return self._loops or self._terms.do([self.statement(update, update.value) for update in updates])

    @cached_property
    def parts(self) -> list[Update]:
        """The updates, and the reward in summands."""
        return [*self.updates, *map(self._reward_update, _summands(self._terms, self.reward))]

    def sparse_step(self) -> Term:
        """Like `general_step`, but cpfs that read the same action fluents skip to their no-op form if none is set."""
        terms, step = self._terms, [self._loops] if self._loops else []
        groups: dict[frozenset[Term], list[Update]] = defaultdict(list)
        for update in self.parts:
            # What reads the next state has to wait for all that comes before it.
            if _reads_next_state(update.value):
                step += [*map(self._skippable, groups.values()), self.statement(update, update.value)]
                groups.clear()
            else:
                groups[update.value.actions].append(update)
        return terms.do([*step, *map(self._skippable, groups.values())])

    def _skippable(self, updates: Sequence[Update]) -> Term:
        terms, leaves = self._terms, sorted(updates[0].value.actions, key=lambda leaf: leaf.data)
        idle = terms.all([terms.equal(leaf, self._defaults[leaf]) for leaf in leaves])
        resting = terms.do([self.statement(update, self.under_noop(update.value)) for update in updates])
        return terms.branch(terms.negate(idle), terms.do([self.statement(x, x.value) for x in updates]), resting)

    def action(self, settings: Settings) -> Action:
        decode = self._layout.decode
        return Action(tuple(sorted((x.atom, decode(x.atom.name, value)) for x, value in settings.items())))

    def action_in(self, words: np.ndarray) -> Action:
        """The action whose words these are."""
        region = self._layout.action
        moved = (self._by_atom[atom] for atom in region.differences(words, self.default_words))
        return self.action({fluent: region.read(words, fluent.atom) for fluent in moved})

    def under_noop(self, term: Term) -> Term:
        return self._terms.with_actions(term, self._defaults, self._under_noop)

    def under_action(self, term: Term, settings: Settings) -> Term:
        read = tuple((fluent, value) for fluent, value in settings.items() if fluent.leaf in term.actions)
        values = {fluent.leaf: self._terms.constant(value) for fluent, value in read}
        return self._terms.substitute(
            term, lambda x: self.under_noop(x) if x.actions.isdisjoint(values) else values.get(x), self._under[read]
        )

    def _reward_update(self, amount: Term) -> Update:
        return Update(self._terms.word(REWARD), amount, self._terms.false)

    def statement(self, update: Update, value: Term) -> Term:
        terms, target = self._terms, update.target
        if value is update.resting:
            return terms.nothing
        if target is terms.word(REWARD):
            return terms.increase(target, value)
        if (target, value) not in self._statements:
            single = single_draw(terms, value, target.op == "bit", -target.data)
            statement = terms.assign(target, single, update.fault)
            self._statements[target, value] = self._instantiator.observing(statement) if update.observed else statement
        return self._statements[target, value]


def _barred(constraints: Iterable[Term], defaults: Mapping[Term, Term]) -> dict[Term, Term]:
    """The boolean action fluents that no state lets off their defaults."""
    literals = (constraint for constraint in constraints if constraint.is_literal and constraint.actions)
    return {leaf: defaults[leaf] for x in literals for leaf in x.actions if defaults[leaf].data == x.literal[1]}


def _reads_next_state(term: Term) -> bool:
    return any(part.op in ("bit", "word") for part in below([term], unsettled_only=True))


def _summands(terms: Terms, reward: Term) -> list[Term]:
    """The reward in parts: all that no action touches, and then each summand that one does."""
    fixed, moving, stack = [], [], [(1.0, reward)]
    while stack:
        weight, term = stack.pop()
        if term.op == "once" and term.settled:
            stack.append((weight, term.args[0]))
        elif term.op == "sum":
            fixed.append((weight, terms.constant(term.data[0])))
            stack += [(weight * inner, arg) for inner, arg in zip(term.data[1], term.args, strict=True)][::-1]
        elif term.actions:
            moving.append(terms.sum([(weight, term)]))
        else:
            fixed.append((weight, term))
    return [terms.sum(fixed), *moving]
