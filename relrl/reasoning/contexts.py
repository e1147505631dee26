"""Goal and location contexts (Ng and Petrick 2021), inferred from a task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from relrl.errors import InputError, suggestion
from relrl.grounding.instantiation import Instantiator
from relrl.grounding.instructions import STATE
from relrl.grounding.terms import Term
from relrl.logic.substitutions import Anchors
from relrl.model.atoms import GroundAtom
from relrl.simulation.task import Task

_SURVEY_STEPS = 600
_SURVEY_HORIZON = 30


@dataclass(frozen=True)
class Context:
    """A context binds the free variables of `types` to the objects of one of its anchors that counts."""

    kind: str
    anchors: Anchors
    types: frozenset[str]

    @property
    def fluents(self) -> list[str]:
        return list(dict.fromkeys(atom.name for atom in self.anchors))

    def __str__(self) -> str:
        return f"{self.kind} ({', '.join(self.fluents)})"


def contexts(task: Task, kinds: str | Iterable[str] | None = None) -> list[Context]:
    """The named contexts of a task. By default, those that apply and do not conflict, location first."""
    chosen: list[Context] = []
    for kind in _KINDS if kinds is None else dict.fromkeys([kinds] if isinstance(kinds, str) else kinds):
        if kind not in _KINDS:
            raise InputError(f"unknown context {kind!r}.{suggestion(str(kind), _KINDS) or ' Choose goal or location.'}")
        find, needs = _KINDS[kind]
        context = context_over(task, kind, find(task))
        rival = next((other for other in chosen if other.types & context.types), None)
        if context.anchors and not rival:
            chosen.append(context)
        elif kinds is not None and rival:
            shared = ", ".join(f"!{name}" for name in sorted(rival.types & context.types))
            raise InputError(f"the contexts {rival} and {context} conflict: both bind {shared}. Use one of them.")
        elif kinds is not None:
            raise InputError(f"the {kind} context does not apply to '{task.name}': {needs}.")
    return chosen


def carried_over(task: Task, context: Context) -> Context:
    """The same context in another task of the domain. The location keeps its fluent; the goals are the new task's."""
    anchors = _atoms_of(task, context.fluents) if context.kind == "location" else _goal_anchors(task)
    return context_over(task, context.kind, anchors)


def context_over(task: Task, kind: str, anchors: Anchors) -> Context:
    return Context(kind, anchors, frozenset(name for atom in anchors for name in task.model.fluents[atom.name].types))


def _atoms_of(task: Task, fluents: Sequence[str]) -> Anchors:
    return {atom: True for atom in task.ground.layout.state.bits if atom.name in fluents}


def _location_anchors(task: Task) -> Anchors:
    """The atoms of the largest fluent that starts true of one tuple, and in random play moves but never doubles."""
    masks: dict[str, int] = defaultdict(int)
    for atom, bit in task.ground.layout.state.bits.items():
        masks[atom.name] |= bool(atom.arguments) << bit
    start = int.from_bytes(task.words(task.initial_state).tobytes(), "little")
    single = {name: mask for name, mask in masks.items() if (start & mask).bit_count() == 1}
    states = set(_survey(task)) if single else set()
    seen = {name: {state & mask for state in states} - {0} for name, mask in single.items()}
    moving = [name for name, places in seen.items() if len(places) > 1 and all(x.bit_count() == 1 for x in places)]
    return _atoms_of(task, sorted(moving, key=lambda name: -single[name].bit_count())[:1])


def _survey(task: Task) -> Iterator[int]:
    """The states of some random play, always the same, as integers."""
    from relrl.simulation import episodes

    engine = task.engine(useful_only=task.ground.has_short_list)
    world, log = engine.new_world(), episodes.new_log(engine.program, _SURVEY_STEPS, _SURVEY_HORIZON)
    for _ in range(_SURVEY_STEPS):
        log.cursor[episodes.BUDGET] = 1
        episodes.play_baseline(world, log, episodes.RANDOM_POLICY)
        engine.check(world)
        yield int.from_bytes(engine.state_words(world).tobytes(), "little")


def _goal_anchors(task: Task) -> Anchors:
    """The atoms with arguments that only ever help, or only ever hinder, ending the episode, or else the reward."""
    model, ground = task.model, task.ground
    instantiator = Instantiator(ground.layout, ground.terms, ground.faults)
    endings = [instantiator.formula("the goal", x) for x in filter(None, (model.goal, *model.terminations))]
    rewards = [ground.cpfs.under_noop(ground.cpfs.reward)] if ground.cpfs else []
    for roots in (endings, rewards):
        signs: dict[GroundAtom, set[bool]] = defaultdict(set)
        for address, helps in _influences(roots):
            bit = (address - STATE * 64) % (ground.layout.width * 64)
            signs[ground.layout.state.booleans[bit]].add(helps)
        if anchors := {atom: not x.pop() for atom, x in sorted(signs.items()) if len(x) == 1 and atom.arguments}:
            return anchors
    return {}


def _influences(roots: Iterable[Term]) -> Iterator[tuple[int, bool]]:
    """Each bit below the roots, with True if setting it may raise them, and with False if it may lower them."""
    stack = [(root, True) for root in roots]
    seen = set(stack)
    while stack:
        term, rising = stack.pop()
        if term.op == "bit":
            yield term.data, rising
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


_KINDS: dict[str, tuple[Callable[[Task], Anchors], str]] = {
    "location": (_location_anchors, "no state fluent moves while staying true of exactly one object or tuple"),
    "goal": (_goal_anchors, "neither its goal, its termination nor its reward singles out atoms with arguments"),
}
