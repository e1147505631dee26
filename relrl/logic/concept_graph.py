"""The edges between a task's nodes, from `asp/concepts.lp`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.logic.solver import Request, encoding, solve


class End(NamedTuple):
    """A node in a join. Each of its objects is the atom's argument at a place, or is shared by name with the other."""

    sort: tuple[str, ...]
    objects: tuple[int | str, ...]


class Join(NamedTuple):
    symbol: int | None
    start: End
    end: End


class Atom(NamedTuple):
    symbol: int
    guard: int
    """A positive number of the caller's, or 0 if the atom always holds."""
    objects: tuple[int, ...]


def edges(
    nodes: Mapping[tuple[str, ...], Iterable[tuple[int, ...]]],
    atoms: Sequence[Atom],
    relations: Sequence[Sequence[Join]],
    paths: Iterable[int],
) -> np.ndarray:
    """Sorted rows of relation, start, end and guard. Nodes are numbered within their sorts."""
    sorts, arities = {sort: number for number, sort in enumerate(nodes)}, {x.symbol: len(x.objects) for x in atoms}
    lines = [f"node({sorts[sort]},{n},{_tuple(x)})." for sort in nodes for n, x in enumerate(nodes[sort])]
    lines += [f"atom({atom.symbol},{atom.guard},{_tuple(atom.objects)})." for atom in atoms]
    lines += [f"path({number})." for number in paths]
    for number, joins in enumerate(relations):
        lines += [_rule(number, join, sorts, arities.get(join.symbol or 0, 0)) for join in joins]
    reply = solve(Request(encoding("concepts"), "\n".join(lines), max_atoms=limits.CONCEPT_EDGES.value))
    assert not reply.failed, reply.messages
    if reply.overflow:
        raise limits.CONCEPT_EDGES.error("The graph of the task's objects")
    return np.unique(np.array(re.findall(r"\d+", reply.answers[0]), np.int64).reshape(-1, 4), axis=0)


def _rule(relation: int, join: Join, sorts: Mapping[tuple[str, ...], int], arity: int) -> str:
    def node(name: str, end: End) -> str:
        shared = [*join.start.sort, *join.end.sort]
        variables = (f"Argument{x}" if isinstance(x, int) else f"Shared{shared.index(x)}" for x in end.objects)
        return f"node({sorts[end.sort]},{name},{_tuple(variables)})"

    arguments = _tuple(f"Argument{place}" for place in range(arity))
    atom = "Atom=0" if join.symbol is None else f"atom({join.symbol},Atom,{arguments})"
    return f"joins({relation},From,To,Atom) :- {atom}, {node('From', join.start)}, {node('To', join.end)}."


def _tuple(parts: Iterable[object]) -> str:
    return f"({''.join(f'{part},' for part in parts)})"
