"""The atoms that a task wants true, or false, read off its goal, its termination or its reward."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import STATE
from relrl.grounding.layout import Layout
from relrl.grounding.terms import Term
from relrl.model.atoms import GroundAtom
from relrl.simulation.task import Task


def goal_atoms(task: Task) -> dict[GroundAtom, bool]:
    """The atoms with arguments that only ever help (True) or hinder ending the episode, or else the reward."""
    model, ground = task.model, task.ground
    instantiator = Instantiator(ground.layout, ground.terms, ground.faults)
    endings = [instantiator.formula("the goal", x) for x in model.endings]
    rewards = [ground.cpfs.under_noop(ground.cpfs.reward)] if ground.cpfs else []
    by_word = {word: atom for atom, word in ground.layout.state.words.items()}
    for roots in (endings, rewards):
        signs: dict[GroundAtom, set[bool]] = defaultdict(set)
        for term, helps in _influences(roots):
            if (atom := _tested_atom(ground.layout, by_word, term)) and atom.arguments:
                signs[atom].add(helps)
        if wanted := {atom: helps.pop() for atom, helps in sorted(signs.items()) if len(helps) == 1}:
            return wanted
    return {}


def _tested_atom(layout: Layout, atoms: Mapping[int, GroundAtom], term: Term) -> GroundAtom | None:
    """The atom whose truth the term is, in this state or the next. `atoms` has those that take a word."""
    if term.op == "bit":
        return layout.state.booleans[(term.data - STATE * 64) % (layout.width * 64)]
    if term.op == "==" and [arg.op for arg in term.args] == ["word", "constant"]:
        word, value = (arg.data for arg in term.args)
        atom = atoms[(word - STATE) % layout.width]
        if layout.model.fluents[atom.name].holds_objects:
            return GroundAtom(atom.name, (*atom.arguments, layout.objects[int(value)]))
    return None


def _influences(roots: Iterable[Term]) -> Iterator[tuple[Term, bool]]:
    """Each term below the roots, with True if raising it may raise them, and with False if it may lower them."""
    stack = [(root, True) for root in roots]
    seen = set(stack)
    while stack:
        term, rising = stack.pop()
        yield term, rising
        for arg, slope in zip(term.args, _slopes(term), strict=True):
            fresh = {(arg, x) for x in ((True, False) if slope is None else (rising == slope,))} - seen
            seen |= fresh
            stack += fresh


def _slopes(term: Term) -> Sequence[bool | None]:
    """For each operand, whether the term rises with it, falls with it, or (None) may do either."""
    match term.op, term.args:
        case ("and" | "or" | "once" | "flip", args):
            return [True] * len(args)
        case ("not", _):
            return [False]
        case ("<", _):
            return [False, True]
        case ("sum", _):
            return [weight > 0 for weight in term.data[1]]
        case ("==", (count, bound)) if bound.op == "constant" and bound.data in (count.low, count.high):
            return [bound.data == count.high, None]
        case ("if", (_, then, otherwise)):
            return [True if then.low >= otherwise.high else False if then.high <= otherwise.low else None, True, True]
    return [None] * len(term.args)
