"""A model, ground: its layout, its goal and its dynamics as terms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from relrl import limits
from relrl.errors import InputError, PreconditionError
from relrl.grounding.cpf_dynamics import CpfDynamics
from relrl.grounding.cpf_options import cpf_options
from relrl.grounding.faults import Fault, Faults
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import ENDING, REWARD
from relrl.grounding.layout import Layout
from relrl.grounding.loops import needs_loops
from relrl.grounding.options import Option
from relrl.grounding.schema_dynamics import schema_conditions, schema_options
from relrl.grounding.terms import Term, Terms
from relrl.logic.reachability import Reachable, reachable
from relrl.model.atoms import Action
from relrl.model.declarations import Formula, Model

_SHORT_LIST = 1_000
"""Up to this many joint actions, the simulator lists them. Past it, walking their diagram is faster."""


class GroundTask:
    """`reach` may be more than the model can reach, so that two models share a layout."""

    def __init__(self, model: Model, reach: Reachable | None = None) -> None:
        self.model, self.reach = model, reach or reachable(model)
        self.layout, self.terms, self.faults = Layout(model, self.reach.atoms), Terms(), Faults()
        self.instantiator = Instantiator(self.layout, self.terms, self.faults)
        looped = needs_loops(self.instantiator)
        if looped:
            self.layout, self.terms = Layout(model, {}), Terms()
            self.instantiator = Instantiator(self.layout, self.terms, self.faults)
        self.start = self.instantiator.within(
            "the initial state", "", None, self.instantiator.maker(model.initial_effect), {}
        )
        self.arrival = self._arrival()
        self.cpfs = CpfDynamics(self.instantiator, looped) if model.schemas is None else None
        self._schema_options = schema_options(self.instantiator, self.reach.actions)

    def _arrival(self) -> Term:
        """What happens on entering a state: it ends the episode, or else it must meet the invariants."""
        model, terms = self.model, self.terms
        after = Instantiator(self.layout, terms, self.faults, after=True)
        checks = []
        for invariant in model.invariants:
            fault = Fault(
                "the state reached", f"the invariant {invariant.text} fails", invariant.position, PreconditionError
            )
            broken = terms.fail(self.faults.number(fault))
            checks.append(terms.branch(after.formula("an invariant", invariant), terms.nothing, broken))
        end = terms.assign(terms.word(ENDING), terms.true)
        paid = terms.do([end, terms.increase(terms.word(REWARD), terms.constant(model.goal_reward))])
        ending = terms.any(after.formula("a termination condition", x) for x in model.terminations)
        goal = after.formula("the goal", model.goal) if model.goal else terms.false
        return terms.branch(goal, paid, terms.branch(ending, end, terms.do(checks)))

    @cached_property
    def has_short_list(self) -> bool:
        """Whether the simulator lists the actions, rather than keeping them as a diagram."""
        if self.cpfs is None:
            return True
        singles = sum(len(fluent.values or ()) for fluent in self.cpfs.fluents)
        # A list that is hardly longer than that of the single settings counts as short, whatever its length.
        return self.cpfs.joint.is_finite and self.cpfs.joint.path_counts()[1] <= max(_SHORT_LIST, 4 * singles + 1)

    @cached_property
    def samples_from_list(self) -> bool:
        """Whether testing each listed action is less work than counting the diagram's paths."""
        if self.cpfs is None or not self.has_short_list:
            return self.cpfs is None
        edges = [edge for edges in self.cpfs.joint.nodes for edge in edges]
        return self.cpfs.joint.path_counts()[1] < len(edges) / 2 or all(x.guard is self.terms.true for x in edges)

    def options(self, useful_only: bool) -> list[Option]:
        if self.cpfs is None:
            return self._schema_options
        self.require_finite_actions()
        if not self.has_short_list:
            limits.LISTED_ACTIONS.check(self.cpfs.joint.path_counts()[1], "Listing the task's actions")
        return cpf_options(self.cpfs, self.terms, useful_only)

    def require_finite_actions(self) -> None:
        if self.cpfs and self.cpfs.joint.scattered:
            raise limits.LISTED_ACTIONS.error("Listing the task's actions")
        if self.cpfs and not self.cpfs.joint.is_finite:
            declared = next(self.model.fluents[x.atom.name] for x in self.cpfs.fluents if x.values is None)
            cause = "is real-valued" if declared.range == "real" else "is an integer with no short, fixed range"
            raise InputError(f"the actions cannot be listed, because '{declared.name}' {cause}.", declared.position)

    def action_words(self, action: Action) -> np.ndarray:
        assert self.cpfs
        words = self.cpfs.default_words.copy()
        for atom, value in action.settings:
            self.layout.action.write(words, atom, self.layout.encode(value))
        return words

    def check_concurrency(self, action: Action) -> None:
        count, most = sum(atom.name not in self.model.selectors for atom, _ in action.settings), self.model.concurrency
        if self.cpfs is None and count != 1:
            raise PreconditionError(f"{action} is not applicable: each step of this task takes exactly one action.")
        if most is not None and count > most:
            raise PreconditionError(
                f"{action} is not applicable: it sets {count} fluents, and max-nondef-actions is {most}."
            )

    def violation(self, state: np.ndarray, action: Action) -> PreconditionError:
        """The error for an action that the state does not allow, which names the first condition that fails."""
        self.check_concurrency(action)
        layout = self.layout
        frame = np.zeros(layout.size, np.int64)
        frame[layout.state.start : layout.next] = state
        if self.cpfs:
            frame[layout.action.start : layout.action.stop] = self.action_words(action)

        def known(term: Term) -> Term | None:
            if term.op == "bit":
                return self.terms.constant(int(frame[term.data >> 6]) >> (term.data & 63) & 1)
            return self.terms.constant(frame.view(np.float64)[term.data]) if term.op == "word" else None

        for term, formula in self._conditions(action):
            if self.terms.substitute(term, known, {}) is not self.terms.true:
                return PreconditionError(f"{action} is not applicable: it needs {formula.text}", formula.position)
        return PreconditionError(f"{action} is not applicable in this state.")

    def _conditions(self, action: Action) -> Iterator[tuple[Term, Formula]]:
        if self.cpfs:
            yield from self.cpfs.preconditions
        elif self.model.schemas:
            ((atom, _),) = action.settings
            fresh = Instantiator(self.layout, self.terms, self.faults)
            yield from schema_conditions(fresh, self.model.schemas[atom.name], atom)
