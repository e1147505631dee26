"""The reachable ground atoms and actions of a model, from `asp/reachability.lp`."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from relrl import limits
from relrl.logic.solver import Request, encoding, solve
from relrl.logic.spelling import Spelling, spelling_of, term
from relrl.logic.worker import solve_within_limits
from relrl.model import effects
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Kind, Model
from relrl.model.expressions import (
    Aggregation,
    Atom,
    Conditional,
    Constant,
    Expression,
    Operation,
    Parameter,
    Variable,
)
from relrl.model.traversal import descendants, free_variables

_SAFE_INSTANCES = 1_000_000
"""Rules with at most this many instances are ground in this process; more go to the worker, under its limits."""

_SHOWN = re.compile(r"(reached|action)\(([^(),]+)(?:\(([^()]*)\))?\),")


class Reachable(NamedTuple):
    """Argument tuples by name. A state fluent that is not listed keeps all its atoms."""

    atoms: dict[str, list[tuple[str, ...]]]
    actions: dict[str, list[tuple[str, ...]]]


class _Literal(NamedTuple):
    text: str
    binds: tuple[tuple[str, str], ...] = ()
    """The variables that it binds, each with the type that this confines it to."""


_Body = list[_Literal] | None
"""A conjunction that holds wherever an expression can; None if it never can."""
_Scope = Mapping[str, tuple[str, str]]
"""The ASP name and the type of each variable."""


def reachable(model: Model, start: Mapping[str, Iterable[tuple[str, ...]]] | None = None) -> Reachable:
    """`start`, in the form of `Reachable.atoms`, gives further atoms to start from."""
    spelling = spelling_of(model)
    states = [x for x in model.fluents_of(Kind.STATE) if start is None or x.name in start]
    tracked = [x.name for x in [*states, *model.fluents_of(Kind.INTERMEDIATE)] if x.range == "bool" and not x.default]
    rules = _Rules(model, spelling, tracked)
    while len(rules.tracked) < len(tracked):
        rules = _Rules(model, spelling, tracked := list(rules.tracked))
    if start:
        atoms = (GroundAtom(x.name, objects) for x in states if x.name in rules.tracked for objects in start[x.name])
        rules.lines += [f"initial({spelling.atom(atom)})." for atom in atoms]
    most = limits.GROUND_ATOMS.value + limits.GROUND_ACTIONS.value
    request = Request(encoding("reachability"), "\n".join([*rules.facts(), *rules.lines]), max_atoms=most)
    safe = rules.instances <= _SAFE_INSTANCES
    reply = solve(request) if safe else solve_within_limits(request, "Finding the task's reachable actions")
    assert not reply.failed, reply.messages
    if reply.overflow or reply.answers[0].count("action(") > limits.GROUND_ACTIONS.value:
        raise (limits.GROUND_ACTIONS if model.schemas else limits.GROUND_ATOMS).error("What the task can reach")
    return _read(model, rules.tracked, reply.answers[0])


def _read(model: Model, tracked: Iterable[str], answer: str) -> Reachable:
    spelling = spelling_of(model)
    found = Reachable({name: [] for name in tracked}, {name: [] for name in model.schemas or ()})
    lists = {("reached", spelling.fluents[name], len(model.fluents[name].types)): x for name, x in found.atoms.items()}
    for name, schema in (model.schemas or {}).items():
        lists["action", spelling.actions[name], len(schema.parameters)] = found.actions[name]
    for kind, name, arguments in _SHOWN.findall(answer):
        objects = tuple(map(spelling.object_names.__getitem__, arguments.split(","))) if arguments else ()
        lists[kind, name, len(objects)].append(objects)
    return found


class _Rules:
    """The domain's part of the program: its conditions, relaxed."""

    def __init__(self, model: Model, spelling: Spelling, tracked: list[str]) -> None:
        self._model, self._spelling = model, spelling
        self._fresh = itertools.count()
        self._members = {name: set(objects) for name, objects in model.types.items()}
        self.lines: list[str] = []
        self.instances = 0
        self.tracked = dict.fromkeys(tracked)
        """A fluent that turns out to be possible for all arguments is dropped, and then the rules are out of date."""
        for cpf in (cpf for cpf in model.cpfs.values() if cpf.fluent in self.tracked):
            scope = self._extend({}, cpf.parameters)
            head = term(spelling.fluents[cpf.fluent], (name for name, _ in scope.values()))
            if (body := self._relax(cpf.expression, True, scope)) == []:
                del self.tracked[cpf.fluent]
            self._rule(f"adds({head})", body, scope.values())
        self._effect(model.initial_effect, [], {})
        for schema in (model.schemas or {}).values():
            scope = self._extend({}, schema.parameters)
            head = term(spelling.actions[schema.name], (name for name, _ in scope.values()))
            self._rule(f"enables({head})", self._relax(schema.precondition.expression, True, scope), scope.values())
            self._effect(schema.effect, [_Literal(f"action({head})", tuple(scope.values()))], scope)

    def facts(self) -> Iterable[str]:
        model, spelling = self._model, self._spelling
        for name, objects in model.types.items():
            yield from (f"object({spelling.types[name]},{spelling.objects[x]})." for x in objects)
        for name, values in model.facts.items():
            fluent = model.fluents[name]
            if fluent.range == "bool" and (fluent.kind is Kind.STATIC or name in self.tracked):
                role = "fact" if fluent.kind is Kind.STATIC else "initial"
                atoms = (GroundAtom(name, objects) for objects, value in values.items() if value != fluent.default)
                yield from (f"{role}({spelling.atom(atom)})." for atom in atoms)

    def _extend(self, scope: _Scope, parameters: Iterable[Parameter]) -> _Scope:
        return {**scope, **{x.name: (f"V{next(self._fresh)}", x.type) for x in parameters}}

    def _rule(self, head: str, body: _Body, variables: Iterable[tuple[str, str]]) -> None:
        if body is None:
            return
        variables, bound = list(variables), [pair for literal in body for pair in literal.binds]
        texts = [literal.text for literal in body]
        for name, wanted in variables:
            if not any(name == other and self._members[given] <= self._members[wanted] for other, given in bound):
                texts.append(f"object({self._spelling.types[wanted]},{name})")
        self.instances += math.prod(len(self._members[wanted]) for _, wanted in dict(variables).items())
        self.lines.append(f"{head} :- {', '.join(texts)}." if texts else f"{head}.")

    def _effect(self, effect: effects.Effect, body: list[_Literal], scope: _Scope) -> None:
        match effect:
            case effects.Assign(target, Constant(True)) if target.fluent in self.tracked:
                head = self._atom("adds", target, scope)
                self._rule(head.text, body, [*scope.values(), *head.binds])
            case effects.Together(parts):
                for part in parts:
                    self._effect(part, body, scope)
            case effects.OneOf(probabilities, parts):
                for part in itertools.compress(parts, probabilities):
                    self._effect(part, body, scope)
            case effects.When(condition, inner) if (test := self._relax(condition, True, scope)) is not None:
                self._effect(inner, body + test, scope)
            case effects.ForEach(parameters, inner):
                self._effect(inner, body, self._extend(scope, parameters))

    def _argument(self, argument: Expression, scope: _Scope) -> str | None:
        if isinstance(argument, Constant) and isinstance(argument.value, str):
            return self._spelling.objects[argument.value]
        return scope[argument.name][0] if isinstance(argument, Variable) else None

    def _atom(self, role: str, atom: Atom, scope: _Scope) -> _Literal:
        names = [self._argument(argument, scope) or "_" for argument in atom.arguments]
        places = zip(atom.arguments, names, self._model.fluents[atom.fluent].types, strict=True)
        binds = tuple((name, wanted) for argument, name, wanted in places if isinstance(argument, Variable))
        return _Literal(f"{role}({term(self._spelling.fluents[atom.fluent], names)})", binds)

    def _relax(self, expression: Expression, holds: bool, scope: _Scope) -> _Body:
        """What it takes for the expression to have the truth value `holds`."""
        match expression:
            case Constant(value):
                return [] if bool(value) == holds else None
            case Atom(name, arguments):
                fluent = self._model.fluents[name]
                if fluent.kind is Kind.STATIC and all(self._argument(x, scope) for x in arguments):
                    fact = self._atom("fact", expression, scope)
                    return [fact if holds != fluent.default else _Literal(f"not {fact.text}")]
                return [self._atom("reached", expression, scope)] if holds and name in self.tracked else []
            case Operation("not", (operand,)):
                return self._relax(operand, not holds, scope)
            case Operation("and" | "or" as operator, operands):
                bodies = [self._relax(operand, holds, scope) for operand in operands]
                needs_all = (operator == "and") == holds
                return _conjoin(bodies) if needs_all else self._either(expression, bodies, scope, scope)
            case Operation("==" | "!=" as operator, operands) if all(self._argument(x, scope) for x in operands):
                relation = "=" if (operator == "==") == holds else "!="
                return [_Literal(relation.join(str(self._argument(x, scope)) for x in operands))]
            case Conditional(condition, then, otherwise):
                # A condition within a condition would be relaxed twice per level of nesting.
                test = [self._relax(condition, x, scope) if _is_flat(condition) else [] for x in (True, False)]
                bodies = [
                    _conjoin([x, self._relax(y, holds, scope)]) for x, y in zip(test, (then, otherwise), strict=True)
                ]
                return self._either(expression, bodies, scope, scope)
            case Aggregation(operator, parameters, body) if operator == ("or" if holds else "and"):
                inner = self._extend(scope, parameters)
                return self._either(expression, [self._relax(body, holds, inner)], scope, inner)
        return []

    def _either(self, expression: Expression, bodies: list[_Body], scope: _Scope, inner: _Scope) -> _Body:
        """A new predicate over the expression's free variables, true where any of the bodies is."""
        bodies = [body for body in bodies if body is not None]
        if not bodies or [] in bodies:
            return [] if bodies else None
        if len(bodies) == 1 and inner is scope:
            return bodies[0]
        free = tuple(scope[name] for name in sorted(free_variables(expression)))
        head = term(f"possible{next(self._fresh)}", (name for name, _ in free))
        for body in bodies:
            self._rule(head, body, [*free, *(inner[name] for name in inner if name not in scope)])
        return [_Literal(head, free)]


def _conjoin(bodies: list[_Body]) -> _Body:
    return None if None in bodies else [literal for body in bodies for literal in body or ()]


def _is_flat(condition: Expression) -> bool:
    return not any(isinstance(part, Conditional) for part in descendants(condition))
