"""Context-consistent substitutions of the free variables, from `asp/substitutions.lp`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from relrl import limits
from relrl.logic.solver import Request, encoding, solve
from relrl.logic.spelling import Spelling
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Model

Anchors = Mapping[GroundAtom, bool]
"""The atoms that can give a context its objects, each with the truth value under which it does."""

_BIND = re.compile(r"bind\(([^,]+),([^)]+)\)")
_VIA = re.compile(r"via\((\d+),([^(),]+(?:\([^()]*\))?)\)")


class Substitution(NamedTuple):
    objects: dict[str, str]
    """By the type of the free variable. A type with no objects is left out."""
    guards: tuple[GroundAtom | None, ...]
    """For each context, the anchor that must count; None where none of them may."""


def substitutions(
    model: Model, free: Sequence[str], contexts: Sequence[Anchors], holds: Callable[[GroundAtom], object] | None
) -> list[Substitution]:
    """The substitutions in the state where `holds`, or, if that is None, those of all states with their guards."""
    spelling = Spelling(model)
    atoms = {spelling.atom(atom): atom for anchors in contexts for atom in anchors}
    facts = ["open."] if holds is None else [f"holds({text})." for text, atom in atoms.items() if holds(atom)]
    for name in free:
        facts.append(f"free({spelling.types[name]}).")
        facts += [f"object({spelling.types[name]},{spelling.objects[x]})." for x in model.types[name]]
    for number, anchors in enumerate(contexts):
        facts.append(f"context({number}).")
        facts += [f"anchor({number},{spelling.atom(atom)})." for atom in anchors]
        facts += [f"avoids({number},{spelling.atom(atom)})." for atom, truth in anchors.items() if not truth]
    for text, atom in atoms.items():
        pairs = zip(model.fluents[atom.name].types, atom.arguments, strict=True)
        facts += [f"mentions({text},{spelling.types[name]},{spelling.objects[x]})." for name, x in pairs]
    reply = solve(Request(encoding("substitutions"), "\n".join(facts), max_answers=limits.SUBSTITUTIONS.value))
    assert not reply.failed, reply.messages
    if reply.overflow:
        raise limits.SUBSTITUTIONS.error("Binding the free variables")
    found = []
    for answer in reply.answers:
        bound, via = dict(_BIND.findall(answer)), dict(_VIA.findall(answer))
        objects = {name: spelling.object_names[bound[spelling.types[name]]] for name in free if model.types[name]}
        found.append(Substitution(objects, tuple(atoms.get(via.get(str(n), "")) for n in range(len(contexts)))))
    place = {name: {x: n for n, x in enumerate(model.types[name])} for name in free}
    return sorted(found, key=lambda row: [place[name][x] for name, x in row.objects.items()])
