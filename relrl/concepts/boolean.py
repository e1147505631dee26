"""The concepts that are true or false, as rules, which makes them derived fluents for first-order features."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from relrl.concepts.language import WORLD, Language, Relation, Sort, Symbol, sort_name
from relrl.concepts.symbols import language_of
from relrl.logic.spelling import spelling_of, term
from relrl.model.declarations import Fluent, Kind, Model
from relrl.model.expressions import Atom, Constant
from relrl.model.traversal import descendants
from relrl.reasoning.goal_atoms import goal_atoms
from relrl.reasoning.relations import is_numeric
from relrl.reasoning.survey import surveyed_states
from relrl.simulation.derivation import Derivation
from relrl.simulation.task import Task

_DENSITIES = (0.05, 0.2, 0.5, 0.8, 0.95) * 4
_AIM = "concept'aim"


class BooleanConcept(NamedTuple):
    """`rules` derive the `predicate`, of objects of these `types`."""

    name: str
    types: tuple[str, ...]
    predicate: str
    rules: str

    def snapshot(self) -> dict[str, Any]:
        return self._asdict() | {"types": list(self.types)}

    @classmethod
    def restored(cls, saved: Mapping[str, Any]) -> BooleanConcept:
        return cls(str(saved["name"]), tuple(map(str, saved["types"])), str(saved["predicate"]), str(saved["rules"]))


def boolean_concepts(task: Task) -> list[BooleanConcept]:
    """Without those that are constant in this task, or that repeat or negate a simpler one, on made-up states."""
    candidates = sorted(_Writer(task.model, language_of([task])).concepts(), key=lambda x: x.name.count(":"))
    derivation, layout = with_concepts(task, candidates), task.ground.layout
    truths = [derivation.true_atoms(words) for words in _made_up_states(task)]
    kept: dict[object, BooleanConcept] = {}
    for concept in candidates:
        cases, tuples = derivation.cases[concept.name], list(layout.tuples(concept.types))
        table = np.array([[x in cases and cases[x][0][1] in true for x in tuples] for true in truths]).ravel()
        if table.any() and not table.all():
            kept.setdefault((concept.types, (table ^ table[0]).tobytes()), concept)
    return list(kept.values())


def goal_concepts(task: Task) -> list[BooleanConcept]:
    """What a problem's goal wants of the objects that it names, which no fluent of the domain says."""
    model, concepts = task.model, list[BooleanConcept]()
    atoms = (x for x in descendants(model.goal.expression) if isinstance(x, Atom)) if model.goal else ()
    named = {atom.fluent for atom in atoms if any(isinstance(x, Constant) for x in atom.arguments)}
    aims = goal_atoms(task).items() if named else ()
    for name, wanted in sorted({(atom.name, wanted) for atom, wanted in aims if atom.name in named}):
        types, predicate = model.fluents[name].types, f"concept'goal{len(concepts)}"
        variables = [f"X{n}" for n in range(len(types))]
        atom = term(task.derivation.spelling.fluents[name], variables)
        rule = f"{term(predicate, variables)} :- {_AIM}({atom},{int(wanted)})."
        concepts.append(BooleanConcept(f"[{'goal' if wanted else 'avoid'} {name}]", types, predicate, rule))
    return concepts


def _made_up_states(task: Task) -> Iterator[np.ndarray]:
    """Play would miss what only a good policy ever reaches."""
    layout, random = task.ground.layout, np.random.default_rng(0)
    for density, words in zip(_DENSITIES, random.permutation(surveyed_states(task)), strict=False):
        for atom in layout.state.booleans:
            layout.state.write(words, atom, random.random() < density)
        yield words


def with_concepts(task: Task, concepts: Sequence[BooleanConcept]) -> Derivation:
    """The task's rules and the concepts' together. A concept of types that the task lacks is left out."""
    if not concepts:
        return task.derivation
    model, rules = task.model, task.model.rules
    concepts = [x for x in concepts if set(x.types) <= model.types.keys()]
    spelling = task.derivation.spelling
    aims = [f"{_AIM}({spelling.atom(atom)},{int(wanted)})." for atom, wanted in goal_atoms(task).items()]
    lines = dict.fromkeys(line for concept in concepts for line in concept.rules.split("\n"))
    rules = dataclasses.replace(
        rules,
        text="\n".join([rules.text, f"#defined {_AIM}/2.", *aims, *lines]),
        path=rules.path or "<concepts>",
        predicates=(*rules.predicates, *((x.predicate, len(x.types)) for x in concepts)),
        fluents={**rules.fluents, **{x.name: x.predicate for x in concepts}},
    )
    fluents = {x.name: Fluent(x.name, Kind.DERIVED, x.types, "bool", False) for x in concepts}
    return Derivation(task.ground.layout, dataclasses.replace(model, fluents={**model.fluents, **fluents}, rules=rules))


class _Range(NamedTuple):
    """The neighbours of a node: the variables of both, and the literals that join them."""

    name: str
    start: dict[str, str]
    end: dict[str, str]
    literals: list[str]
    rules: list[str]


class _Writer:
    def __init__(self, model: Model, language: Language) -> None:
        self._model, self._language, self._spelling = model, language, spelling_of(model)
        self._names: set[str] = set()

    def concepts(self) -> Iterator[BooleanConcept]:
        for symbol in self._language.symbols:
            if symbol.role in ("goal", "avoid", "unmet") and self._is_boolean(symbol):
                variables = [f"X{n}" for n in range(len(symbol.kinds))]
                body = [self._literal(symbol, variables)]
                yield self._concept(str(symbol), symbol.kinds, variables, body, self._rules(symbol))
        for each in self._ranges():
            sort, variables = tuple(each.start), list(each.start.values())
            node, neighbour = self._members(each.start), [*each.literals, *self._members(each.end)]
            yield self._concept(f"some {each.name}", sort, variables, node + neighbour, each.rules)
            for symbol in filter(self._is_boolean, self._language.properties(tuple(each.end))):
                holds = self._literal(symbol, [each.end[kind] for kind in symbol.kinds])
                rules, every = each.rules + self._rules(symbol), f"{holds} : {', '.join(neighbour)}"
                yield self._concept(f"some {each.name}: {symbol}", sort, variables, [*node, *neighbour, holds], rules)
                yield self._concept(f"all {each.name}: {symbol}", sort, variables, [*node, every], rules)

    def _ranges(self) -> Iterator[_Range]:
        for relation in self._language.relations:
            symbol = relation.joins[0][0]
            is_projection = symbol is None and len(relation.end) < len(relation.start)
            if not relation.path and not is_projection and (symbol is None or self._is_boolean(symbol)):
                yield self._range(relation)
        for sort in (sort for sort in self._language.sorts if sort != WORLD):
            yield _Range(sort_name(sort), {}, {kind: f"X{n}" for n, kind in enumerate(sort)}, [], [])

    def _range(self, relation: Relation) -> _Range:
        [(symbol, *ends)], shared = relation.joins, [*relation.start, *relation.end]
        start, end = (
            {y: f"X{x}" if isinstance(x, int) else f"S{shared.index(x)}" for y, x in zip(*each, strict=True)}
            for each in ends
        )
        if symbol is None:
            return _Range(sort_name(relation.end), start, end, [], [])
        edge = self._literal(symbol, [f"X{n}" for n in range(len(symbol.kinds))])
        return _Range(relation.name, start, end, [edge], self._rules(symbol))

    def _concept(
        self, name: str, sort: Sort, variables: Sequence[str], body: Sequence[str], rules: Iterable[str]
    ) -> BooleanConcept:
        while name in self._names:
            name += "'"
        self._names.add(name)
        predicate = f"concept'{len(self._names)}"
        rule = f"{term(predicate, variables)} :- {', '.join(body)}."
        return BooleanConcept(f"[{name}]", sort, predicate, "\n".join([*rules, rule]))

    def _members(self, node: Mapping[str, str]) -> list[str]:
        return [f"{self._spelling.types[kind]}({variable})" for kind, variable in node.items()]

    def _is_boolean(self, symbol: Symbol) -> bool:
        return symbol.role == "is" or (symbol.role != "next" and not is_numeric(self._model.fluents[symbol.name]))

    def _literal(self, symbol: Symbol, variables: Sequence[str]) -> str:
        return term(f"concept'symbol{self._language.symbols.index(symbol)}", variables)

    def _rules(self, symbol: Symbol) -> list[str]:
        """They say what the symbol means."""
        spelling, variables = self._spelling, [f"X{n}" for n in range(len(symbol.kinds))]
        value = [spelling.objects[symbol.value]] if symbol.value else []
        if symbol.role == "is":
            bodies = [", ".join([f"{spelling.types[symbol.name]}(X0)", *(f"X0 = {x}" for x in value)])]
        else:
            atom = term(self._model.rules.fluents.get(symbol.name) or spelling.fluents[symbol.name], variables + value)
            goal, avoid = f"{_AIM}({atom},1)", f"{_AIM}({atom},0)"
            aims = {"goal": [goal], "avoid": [avoid], "unmet": [f"{goal}, not {atom}", f"{avoid}, {atom}"]}
            bodies = aims.get(symbol.role, [atom])
        return [f"{self._literal(symbol, variables)} :- {body}." for body in bodies]
