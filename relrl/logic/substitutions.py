"""Context-consistent substitutions of the free variables, from `asp/substitutions.lp`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from relrl import limits
from relrl.logic.solver import Request, encoding, solve
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Model

_BIND = re.compile(r"bind\((\d+),(\d+)\)")
_VIA = re.compile(r"via\((\d+),\(\d+,(\d+)\)\)")


class Anchor(NamedTuple):
    """An atom that gives a context its objects while it has this truth value. `mentions` pairs them with types."""

    atom: GroundAtom
    truth: bool
    mentions: tuple[tuple[str, str], ...]


class Substitution(NamedTuple):
    objects: dict[str, str]
    """By the type of the free variable. A type with no objects is left out."""
    guards: tuple[int, ...]
    """For each context, the number of the anchor that must count; one past the last where none of them may."""


def substitutions(
    model: Model,
    free: Sequence[str],
    contexts: Sequence[Sequence[Anchor]],
    true: Sequence[Collection[GroundAtom]] | None,
) -> list[Substitution]:
    """The substitutions where each context's `true` atoms hold or, if that is None, in all states, with guards."""
    facts = "\n".join(_facts(model, free, contexts, true))
    reply = solve(Request(encoding("substitutions"), facts, max_answers=limits.SUBSTITUTIONS.value))
    assert not reply.failed, reply.messages
    if reply.overflow:
        raise limits.SUBSTITUTIONS.error(f"Binding {', '.join('!' + name for name in free)}")
    rows = []
    for answer in reply.answers:
        via = dict(_VIA.findall(answer))
        bound = sorted((int(kind), int(number)) for kind, number in _BIND.findall(answer))
        rows.append((bound, tuple(int(via.get(str(n), len(anchors))) for n, anchors in enumerate(contexts))))
    return [
        Substitution({free[kind]: model.types[free[kind]][number] for kind, number in bound}, guards)
        for bound, guards in sorted(rows)
    ]


def _facts(
    model: Model,
    free: Sequence[str],
    contexts: Sequence[Sequence[Anchor]],
    true: Sequence[Collection[GroundAtom]] | None,
) -> Iterator[str]:
    """Types, objects and anchors go by number, so that answers are quick to read and need no spelling."""
    terms = {(name, x): f"{kind},{n}" for kind, name in enumerate(free) for n, x in enumerate(model.types[name])}
    yield from (f"free({kind})." for kind in range(len(free)))
    yield from (f"object({term})." for term in terms.values())
    if true is None:
        yield "open."
    for context, anchors in enumerate(contexts):
        yield f"context({context})."
        for number, anchor in enumerate(anchors):
            atom = f"({context},{number})"
            yield f"anchor({context},{atom})."
            yield from (f"mentions({atom},{terms[pair]})." for pair in anchor.mentions if pair in terms)
            if not anchor.truth:
                yield f"avoids({context},{atom})."
            if true is not None and anchor.atom in true[context]:
                yield f"holds({atom})."
