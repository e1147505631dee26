"""The bindings of a quantifier that can matter, found by joining with a sparse relation in its body."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from relrl.grounding.layout import Layout
from relrl.model.effects import When
from relrl.model.expressions import FALSE, Atom, Conditional, Constant, Operation, Parameter, Variable
from relrl.model.traversal import Node

Binding = dict[str, str]
_COUNTLESS = 10**300
"""A count that a float still holds."""


def plain_arguments(atom: Atom) -> tuple[str, ...] | None:
    """The names of the atom's variables and objects, or None if an argument has to be computed."""
    names = [
        x.name if isinstance(x, Variable) else x.value if isinstance(x, Constant) else None for x in atom.arguments
    ]
    return None if None in names else tuple(map(str, names))


def required_atoms(node: Node, holds: bool = True) -> Iterator[Atom]:
    """Atoms without which the node is false, zero or idle; or, if not `holds`, without which it is true."""
    match node:
        case Atom(primed=False) if holds:
            yield node
        case Operation("not", (operand,)):
            yield from required_atoms(operand, not holds)
        case Operation(operator, operands) if operator in (("and", "*", "neg") if holds else ("or",)):
            for operand in operands:
                yield from required_atoms(operand, holds)
        case When(condition):
            yield from required_atoms(condition)
        case Conditional(condition, _, otherwise) if holds and otherwise == FALSE:
            yield from required_atoms(condition)


class Bindings:
    """Extends a binding over `parameters`, skipping what makes one of `required` false for good.

    `sparse` lists, for the fluents that have such a list, the only arguments for which they can be true.
    """

    def __init__(
        self,
        layout: Layout,
        parameters: Sequence[Parameter],
        required: Iterator[Atom],
        sparse: Mapping[str, Sequence[tuple[str, ...]]],
        charge: Callable[[int], None],
    ) -> None:
        types = {parameter.name: parameter.type for parameter in parameters}
        joins = [(atom, names) for atom in required if atom.fluent in sparse and (names := plain_arguments(atom))]
        self._charge = charge
        self._given: tuple[str, ...] = ()
        self._joined: list[str] = []
        self._rows: dict[tuple[str, ...], list[tuple[str, ...]]] = {(): [()]}
        share = 1.0
        if joins:
            atom, names = min(joins, key=lambda join: _density(layout, sparse, join[0]))
            share = _density(layout, sparse, atom)
            self._given = tuple(name for name in names if name not in types)
            self._joined = [name for name in types if name in names]
            self._rows = self._index(names, sparse[atom.fluent], {x: set(layout.model.types[types[x]]) for x in types})
        others = [name for name in types if name not in self._joined]
        self._names = self._joined + others
        self._domains = [layout.model.types[types[name]] for name in others]
        self._count = layout.count([types[name] for name in others])
        self.expected = share * min(layout.count(list(types.values())), _COUNTLESS)
        """How many bindings a call yields, on average."""

    def _index(
        self, names: Sequence[str], relation: Sequence[tuple[str, ...]], members: Mapping[str, set[str]]
    ) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
        rows = defaultdict(list)
        for objects in relation:
            row = dict(zip(names, objects, strict=True))
            consistent = all(row[name] == value for name, value in zip(names, objects, strict=True))
            if consistent and all(row[name] in members[name] for name in self._joined):
                rows[tuple(row[name] for name in self._given)].append(tuple(row[name] for name in self._joined))
        return rows

    def __call__(self, binding: Binding) -> Iterator[Binding]:
        """Yields the same dictionary each time, updated in place."""
        rows = self._rows.get(tuple(map(binding.get, self._given, self._given)), ())
        self._charge(len(rows) * self._count)
        for row in rows:
            for rest in itertools.product(*self._domains):
                binding.update(zip(self._names, row + rest, strict=True))
                yield binding


def _density(layout: Layout, sparse: Mapping[str, Sequence[tuple[str, ...]]], atom: Atom) -> float:
    """The share of its fluent's atoms that can be true."""
    return len(sparse[atom.fluent]) / max(1, layout.count(layout.model.fluents[atom.fluent].types))
