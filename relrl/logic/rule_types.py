"""Background knowledge as fluents of a model. Their types follow from the rules' text, and so suit every instance."""

from __future__ import annotations

import dataclasses
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from relrl.logic.facts import signatures
from relrl.logic.pitfalls import check_pitfalls
from relrl.logic.rule_syntax import COMPOUND, CONTEXT, NUMBER, Body, Clause, Signature, checked_clauses
from relrl.logic.spelling import Spelling, spelling_of
from relrl.logic.user_program import UserProgram
from relrl.model.declarations import Fluent, Kind, Model, Rules

_Bounds: TypeAlias = frozenset[str] | None
"""The types that a term is sure to have. None says that no value of it has turned up yet."""

_INTEGER = frozenset({NUMBER})


def with_rules(model: Model, text: str, path: str) -> Model:
    """A predicate over objects becomes a boolean fluent. With an integer as a last argument, it is an integer one."""
    source, spelling = UserProgram(text, path), spelling_of(model)
    found = checked_clauses(model, source)
    check_pitfalls(model, source)
    heads = {clause.head.signature: clause.head for clause in reversed(found)}
    bounds, changing = _Inference(model, spelling).solved(found), _changing(model, spelling, found)
    uses = Counter([*model.fluents, *(name for name, _ in heads)])
    fluents, names, static = dict(model.fluents), {}, set()
    for name, arity in sorted(heads):
        types = [_narrowest(model, x) for x in bounds[name, arity]]
        is_numeric = types[-1:] == [NUMBER]
        objects = tuple(types[: arity - is_numeric])
        if name != CONTEXT and all(x in model.types for x in objects):
            label, position = name if uses[name] == 1 else f"{name}/{arity}", heads[name, arity].position
            fluents[label] = Fluent(label, Kind.DERIVED, objects, "int" if is_numeric else "bool", False, position)
            names[label] = name
            if (name, arity) not in changing:
                static.add(label)
    rules = Rules(text, path, tuple(sorted(heads)), names, frozenset(static), tuple(signatures(model)))
    return dataclasses.replace(model, fluents=fluents, rules=rules)


def _narrowest(model: Model, bounds: _Bounds) -> str:
    return max(sorted(bounds or ()), key=lambda name: len(model.supertypes.get(name, ())), default=COMPOUND)


def _changing(model: Model, spelling: Spelling, found: Sequence[Clause]) -> set[Signature]:
    """The predicates that depend on the state."""
    changing = {(spelling.fluents[x.name], spelling.arities[x.name]) for x in model.fluents_of(Kind.STATE)}
    readers, pending = _readers(found), list(changing)
    while pending:
        fresh = {found[number].head.signature for number in readers[pending.pop()]} - changing
        changing |= fresh
        pending += fresh
    return changing


def _readers(found: Sequence[Clause]) -> Mapping[Signature, set[int]]:
    """The numbers of the clauses that read each predicate."""
    readers = defaultdict(set)
    for number, clause in enumerate(found):
        for use in clause.body.uses:
            readers[use.signature].add(number)
    return readers


class _Inference:
    """An argument has the types that all its rules give it, and a variable those that any of its uses does."""

    def __init__(self, model: Model, spelling: Spelling) -> None:
        above = {name: model.supertypes.get(name, frozenset({name})) for name in model.types}
        self._constants: dict[str, frozenset[str]] = {NUMBER: _INTEGER, COMPOUND: frozenset()}
        self._bounds: dict[Signature, list[_Bounds]] = {}
        for name, objects in model.types.items():
            self._bounds[spelling.types[name], 1] = [above[name]]
            for text in map(spelling.objects.__getitem__, objects):
                self._constants[text] = self._constants.get(text, frozenset()) | above[name]
        ranges = above | {"int": _INTEGER, "real": frozenset()}
        for name, text in spelling.fluents.items():
            fluent = model.fluents[name]
            value = [] if fluent.range == "bool" else [ranges[fluent.range]]
            self._bounds[text, spelling.arities[name]] = [*(above[x] for x in fluent.types), *value]

    def solved(self, found: Sequence[Clause]) -> Mapping[Signature, list[_Bounds]]:
        """Sweeps over the clauses in their order, skipping those for which nothing has changed."""
        self._bounds |= {clause.head.signature: [None] * len(clause.head.terms) for clause in found}
        readers, due = _readers(found), [(0, number) for number in range(len(found))]
        while due:
            sweep, number = heapq.heappop(due)
            head, body = found[number]
            variables, old = self._variables(body, {}), self._bounds[head.signature]
            new = [_common([bounds, self._of(term, variables)]) for bounds, term in zip(old, head.terms, strict=True)]
            self._bounds[head.signature] = new
            for reader in readers[head.signature] if new != old else ():
                heapq.heappush(due, (sweep + (reader <= number), reader))
        return self._bounds

    def _of(self, term: str, variables: Mapping[str, frozenset[str]]) -> _Bounds:
        """A name that is no object here says nothing, since it may be one in another instance."""
        return variables.get(term, self._constants.get(term))

    def _variables(self, body: Body, outer: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
        variables = dict(outer)

        def learn(term: str, bounds: _Bounds) -> None:
            if term.startswith("?") and bounds is not None:
                variables[term] = variables.get(term, frozenset()) | bounds

        for use in (use for use in body.uses if use.plain):
            for term, bounds in zip(use.terms, self._bounds.get(use.signature, ()), strict=False):
                learn(term, bounds)
        for term, options in body.equalities * 2:  # Twice, since one may need what a later one tells.
            learn(term, _common(self._of(x, self._variables(y, variables) if y else variables) for x, y in options))
        return variables


def _common(options: Iterable[_Bounds]) -> _Bounds:
    known = [bounds for bounds in options if bounds is not None]
    return frozenset.intersection(*known) if known else None
