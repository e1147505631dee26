"""The joint actions of a task with cpfs, as a list.

A listed action runs the no-op's statements, but for those that mention it, which are folded anew with it known.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from relrl.grounding.chances import chance
from relrl.grounding.cpf_dynamics import CpfDynamics, Settings, Update
from relrl.grounding.instructions import REWARD
from relrl.grounding.options import Option
from relrl.grounding.terms import Term, Terms, below
from relrl.grounding.usefulness import differs, factored

_SPECIALISATION_BUDGET = 3_000_000
"""Operands that may be folded anew, over all actions. Past it, actions share one program that reads them."""
BUSY_SHARE = 1 / 4
"""A task is busy if its no-op runs this share of the cpfs. Routes of their own then gain actions little."""
_LONGEST_BUSY_ROUTES = 100_000
"""Past this many statements in all, the actions of a busy task get no routes."""
_MOST_COMPARED = 64
"""An action without a route that touches more cpfs is taken to be useful, since comparing all would be quadratic."""


def cpf_options(cpfs: CpfDynamics, terms: Terms, useful_only: bool) -> list[Option]:
    """Every joint action, the no-op first. With `useful_only`, each is barred where the no-op is as good."""
    listed, updates = _listed(cpfs, terms), cpfs.parts
    idle = [cpfs.under_noop(update.value) for update in updates]
    resting = {n: cpfs.statement(update, idle[n]) for n, update in enumerate(updates) if idle[n] is not update.resting}
    has_routes = len(resting) < BUSY_SHARE * len(updates) or len(listed) * len(resting) <= _LONGEST_BUSY_ROUTES
    if cpfs.looped or not (has_routes or useful_only) or not _is_affordable(cpfs, len(listed)):
        return [Option(cpfs.action(chosen), guard, None) for chosen, guard in listed]
    readers: dict[Term, list[int]] = defaultdict(list)
    for number, update in enumerate(updates):
        for leaf in update.value.actions:
            readers[leaf].append(number)
    noop_barred = terms.negate(listed[0][1]) if listed and not listed[0][0] else terms.true
    options = []
    for chosen, guard in listed:
        touched = sorted({number for fluent in chosen for number in readers[fluent.leaf]})
        if not has_routes and len(touched) > _MOST_COMPARED:
            options.append(Option(cpfs.action(chosen), guard, None))
            continue
        values = {number: cpfs.under_action(updates[number].value, chosen) for number in touched}
        if useful_only and chosen:
            gain = _improves(terms, [(updates[n], x, idle[n]) for n, x in values.items() if x is not idle[n]])
            guard = factored(terms, terms.all([guard, terms.any([noop_barred, gain])]))
        if guard is terms.false:
            continue
        route = None
        if has_routes:
            own = resting | {n: cpfs.statement(updates[n], x) for n, x in values.items()}
            route = [own[n] for n in sorted(own)]
        options.append(Option(cpfs.action(chosen), guard, route))
    return options


def _listed(cpfs: CpfDynamics, terms: Terms) -> list[tuple[Settings, Term]]:
    """Each path of the diagram with its condition, the shortest first."""
    listed, place = list[tuple[Settings, Term]](), {fluent: n for n, fluent in enumerate(cpfs.fluents)}
    for path in cpfs.joint.paths():
        chosen = {edge.fluent: edge.value for edge in path if edge.fluent and edge.value is not None}
        others = [cpfs.under_action(constraint, chosen) for constraint in cpfs.joint.unenforced]
        listed.append((chosen, terms.all([*(edge.guard for edge in path), *others])))
    return sorted(listed, key=lambda entry: (len(entry[0]), sorted((place[x], value) for x, value in entry[0].items())))


def _is_affordable(cpfs: CpfDynamics, actions: int) -> bool:
    operands = sum(len(term.args) * len(term.actions) for term in below(update.value for update in cpfs.parts))
    folding = operands * max(1, actions / max(1, len(cpfs.fluents)))
    listing = actions * len(cpfs.parts) / 8  # Putting a statement in a route costs a fraction of folding an operand.
    return folding + listing < _SPECIALISATION_BUDGET


def _improves(terms: Terms, changes: Iterable[tuple[Update, Term, Term]]) -> Term:
    """False only where these values of the updates are no better than their values under the no-op."""
    moves, gains = [], []
    for update, value, idle in changes:
        if update.target is terms.word(REWARD) and value.settled and idle.settled:
            gains += [(1.0, value), (-1.0, idle)]
        elif update.target.op == "bit":
            moves.append(differs(terms, chance(terms, value), chance(terms, idle)))
        else:
            moves.append(differs(terms, value, idle))
    return terms.any([*moves, terms.less(terms.false, terms.sum(gains))])
