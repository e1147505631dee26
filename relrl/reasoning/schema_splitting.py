"""Action schemas with choice points, split into one deterministic schema for each outcome."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from relrl import limits
from relrl.logic.outcomes import ChoicePoint, outcomes
from relrl.model.declarations import Kind, Model, Schema
from relrl.model.effects import NOTHING, ForEach, OneOf, Together, When
from relrl.model.expressions import FALSE, Aggregation, Atom, Constant, Operation, Parameter, Variable, apply
from relrl.model.simplification import conjunction, simplified
from relrl.model.traversal import Node, children, descendants, free_variables, map_children, substitute

_Path = tuple[int, ...]
"""A node's place in an effect, as the numbers of the children that lead to it."""


def split_schemas(knowledge: Model) -> Model:
    """Takes a knowledge model, whose only intermediate fluents are hidden predicates."""
    schemas: dict[str, Schema] = {}
    for schema in (knowledge.schemas or {}).values():
        parts = dict.fromkeys(
            part for variant in _unquantified(knowledge, schema) for part in _split(knowledge, variant)
        )
        names = (f"{schema.name}_outcome{n}" for n in itertools.count(1))
        for part in parts:
            name = schema.name if len(parts) == 1 else next(x for x in names if x not in (knowledge.schemas or {}))
            schemas[name] = dataclasses.replace(part, name=name)
    fluents = {name: fluent for name, fluent in knowledge.fluents.items() if name not in knowledge.cpfs}
    return dataclasses.replace(knowledge, schemas=schemas, fluents=fluents, cpfs={})


def _is_hidden(model: Model, node: Node) -> bool:
    return isinstance(node, Atom) and node.fluent in model.cpfs


def _quantifies_choices(model: Model, node: Node) -> bool:
    quantifier = isinstance(node, ForEach | Aggregation)
    return quantifier and any(isinstance(part, OneOf) or _is_hidden(model, part) for part in descendants(node))


def _is_static(model: Model, node: Node) -> bool:
    return isinstance(node, Atom) and model.fluents[node.fluent].kind is Kind.STATIC


def _bindings(model: Model, parameters: Sequence[Parameter]) -> Iterator[dict[str, Constant]]:
    for objects in itertools.product(*(model.types[parameter.type] for parameter in parameters)):
        yield {parameter.name: Constant(name) for parameter, name in zip(parameters, objects, strict=True)}


def _unquantified(model: Model, schema: Schema) -> Iterator[Schema]:
    """Variants with each quantified choice written out, one per binding of the parameters that decide which remain."""
    quantifiers = [node for node in descendants(schema.effect) if _quantifies_choices(model, node)]
    statics = [atom for node in quantifiers for atom in descendants(node) if _is_static(model, atom)]
    deciding = set().union(*map(free_variables, statics))
    for binding in _bindings(model, [x for x in schema.parameters if x.name in deciding]):
        equalities = [apply("==", Variable(name), value) for name, value in binding.items()]
        condition = conjunction([schema.precondition.expression, *equalities])
        effect = _written_out(model, substitute(schema.effect, binding))
        yield dataclasses.replace(
            schema, precondition=dataclasses.replace(schema.precondition, expression=condition), effect=effect
        )


def _written_out(model: Model, node: Any) -> Any:
    match node:
        case Atom(name, arguments) if _is_static(model, node) and all(isinstance(x, Constant) for x in arguments):
            return Constant(
                model.value(name, tuple(str(x.value) for x in arguments if isinstance(x, Constant))) or False
            )
        case Atom(name) if _is_static(model, node) and not model.facts.get(name):
            return Constant(model.fluents[name].default or False)
        case When(condition) if simplified(_written_out(model, condition)) == FALSE:
            return NOTHING
        case ForEach(parameters, body) | Aggregation(_, parameters, body) if _quantifies_choices(model, node):
            parts = tuple(_written_out(model, substitute(body, binding)) for binding in _bindings(model, parameters))
            whole = simplified(Together(parts) if isinstance(node, ForEach) else Operation(node.operator, parts))
            limits.SPLIT_OUTCOMES.check(sum(isinstance(x, OneOf) for x in descendants(whole)), "A universal effect")
            return whole
    return map_children(node, lambda child: _written_out(model, child))


def _split(model: Model, schema: Schema) -> Iterator[Schema]:
    # A probabilistic effect is a choice by its place; a hidden atom is one choice wherever it occurs.
    numbers: dict[_Path | Node, int] = {}
    weights: list[Sequence[float] | None] = []
    places: list[list[tuple[int, int] | None]] = []

    def collect(node: Node, path: _Path, within: tuple[int, int] | None) -> None:
        if isinstance(node, OneOf) or _is_hidden(model, node):
            number = numbers.setdefault(path if isinstance(node, OneOf) else node, len(numbers))
            if number == len(places):
                weights.append(node.probabilities if isinstance(node, OneOf) else None)
                places.append([])
            places[number].append(within)
        for n, child in enumerate(children(node)):
            collect(child, (*path, n), (numbers[path], n) if isinstance(node, OneOf) else within)

    def chosen(node: Any, path: _Path, taken: dict[int, int]) -> Any:
        if isinstance(node, OneOf):
            branch = taken[numbers[path]]
            return chosen(node.effects[branch], (*path, branch), taken)
        if _is_hidden(model, node):
            return Constant(bool(taken[numbers[node]]))
        count = itertools.count()
        return map_children(node, lambda child: chosen(child, (*path, next(count)), taken))

    collect(schema.effect, (), None)
    choices = [
        ChoicePoint(x, [] if None in at else list(filter(None, at))) for x, at in zip(weights, places, strict=True)
    ]
    precondition = dataclasses.replace(schema.precondition, expression=simplified(schema.precondition.expression))
    for taken in outcomes(choices, "ao", schema.name):
        yield dataclasses.replace(
            schema, precondition=precondition, effect=simplified(chosen(schema.effect, (), taken))
        )
