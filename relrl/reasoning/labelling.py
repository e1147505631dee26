"""A knowledge model whose choice points say who they are, so that an agent can bound or learn their probabilities.

Each becomes an even `branch` draw, which notes its point and its condition on the trail. The draws of one point under
one condition have the same true distribution. Under FSA, branch 0 of every draw is what the agent expects.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, cast

from relrl.errors import InputError
from relrl.grounding.instructions import MOST_BRANCHES
from relrl.model.declarations import Cpf, Fluent, Kind, Model
from relrl.model.effects import Effect, ForEach, OneOf, Together, When
from relrl.model.expressions import (
    Aggregation,
    Atom,
    Conditional,
    Constant,
    Draw,
    Expression,
    Parameter,
    Pick,
    Switch,
    Variable,
    apply,
)
from relrl.model.simplification import conjunction
from relrl.model.traversal import Node, bound_by, children, descendants, free_variables, map_children
from relrl.reasoning.knowledge import blurred, branches_kept, dependents, either_way, mentions

_ANY: Expression = Constant(0)


class Point(NamedTuple):
    """A choice point of the domain, or a hidden predicate, whose branches are false and true."""

    owner: str
    branches: tuple[int, ...]
    """The place in the file of each branch that is possible."""
    declared: int
    """How many branches the file gives a probability. One more may take what they leave over."""
    hidden: bool = False
    general: bool = True
    """Whether its conditions name no objects, and so mean the same in every problem."""


def labelled_model(model: Model, method: str | None, hidden: Collection[str]) -> tuple[Model, list[Point]]:
    """Without a method, the model serves only to list actions, and may keep draws that have no branches."""
    endings = [*model.terminations, *filter(None, [model.goal])]
    for ending in (x for x in endings if mentions(x.expression, dependents(model, hidden))):
        raise InputError("a predicate that decides when the episode ends cannot be hidden.", ending.position)
    labeller = _Labeller(either_way(model, hidden), method, hidden)
    return labeller.labelled(), labeller.points


class _Labeller:
    def __init__(self, model: Model, method: str | None, hidden: Collection[str]) -> None:
        self._model, self._method, self._hidden = model, method, hidden
        self._kept = branches_kept(model, method) if method else {}
        self._fluents, self._cpfs = dict(model.fluents), dict[str, Cpf]()
        self.points: list[Point] = []

    def labelled(self) -> Model:
        model = self._model
        for name, cpf in model.cpfs.items():
            if name in self._hidden:
                atom = functools.reduce(self._next_digit, (Variable(x.name) for x in cpf.parameters), _ANY)
                expression = apply("==", self._draw(Point(name, (0, 1), 0, hidden=True, general=False), atom), 1)
            else:
                expression = self._expression(name, cpf.expression, cpf.parameters)
            self._cpfs[name] = dataclasses.replace(cpf, expression=expression)
        if reward := model.reward:
            reward = dataclasses.replace(reward, expression=self._expression("reward", reward.expression, ()))
        schemas = model.schemas and {
            name: dataclasses.replace(x, effect=self._effect(name, x.effect, (), ()))
            for name, x in model.schemas.items()
        }
        return dataclasses.replace(model, fluents=self._fluents, cpfs=self._cpfs, reward=reward, schemas=schemas)

    def _next_digit(self, number: Expression, digit: Expression) -> Expression:
        return digit if number is _ANY else apply("+", apply("*", number, self._radix), digit)

    @functools.cached_property
    def _radix(self) -> int:
        return len(set().union(*self._model.types.values()))

    def _draw(self, point: Point, condition: Expression) -> Draw:
        self.points.append(point)
        return Draw("branch", (Constant((len(self.points) - 1) * MOST_BRANCHES + len(point.branches)), condition))

    def _branch(self, point: Point, condition: Expression, scope: Sequence[Parameter]) -> Atom:
        """The branch taken, as an intermediate fluent: that is drawn at most once a step, and only if it is read."""
        name = f"branch {len(self.points)}"
        self._fluents[name] = Fluent(name, Kind.INTERMEDIATE, tuple(x.type for x in scope), "int", None)
        self._cpfs[name] = Cpf(name, tuple(scope), self._draw(point, condition))
        return Atom(name, tuple(Variable(x.name) for x in scope))

    def _effect(self, owner: str, effect: Effect, scope: Sequence[Parameter], tests: Sequence[Expression]) -> Effect:
        """The `tests` of enclosing branches move inside known conditions, so that no needless draw is made.

        The `scope` leaves out the schema's parameters: a step takes one action, so all can share a draw.
        """
        match effect:
            case OneOf(_, effects) if self._method:
                kept = self._kept[effect]
                if len(kept) == 1:
                    return self._effect(owner, effects[kept[0]], scope, tests)
                point = Point(owner, tuple(kept), len(effects) - effect.has_remainder)
                branch = self._branch(point, _ANY, scope)
                cases = [(effects[place], (*tests, apply("==", branch, n))) for n, place in enumerate(kept)]
                return Together(tuple(self._effect(owner, part, scope, inner) for part, inner in cases))
            case Together(parts) if len(parts) < 2 or any(isinstance(x, When | ForEach | OneOf) for x in parts):
                return Together(tuple(self._effect(owner, part, scope, tests) for part in parts))
            case ForEach(parameters, body):
                return ForEach(parameters, self._effect(owner, body, (*scope, *parameters), tests))
            case When(condition, body) if not (tests and mentions(condition, self._hidden)):
                return When(condition, self._effect(owner, body, scope, tests))
            case Together(parts) if not tests:
                return Together(tuple(self._effect(owner, part, scope, ()) for part in parts))
        return When(conjunction(tests), self._effect(owner, effect, scope, ())) if tests else effect

    def _expression(self, owner: str, node: Any, scope: Sequence[Parameter]) -> Any:
        inner: Any = map_children(node, lambda child: self._expression(owner, child, (*scope, *bound_by(node))))
        if not isinstance(node, Pick | Draw) or (isinstance(node, Draw) and node.distribution != "Bernoulli"):
            return inner
        count, declared = (len(node.objects),) * 2 if isinstance(node, Pick) else (2, 1)
        kept = self._kept.get(node, range(count))
        condition = self._condition(inner)
        general = not any(self._is_object(x) for part in descendants(condition) for x in _mixed_in(part))
        if self._method == "fsa":
            # The other branch is never taken. It keeps actions apart whose likeliest outcomes are the same.
            branch = self._branch(Point(owner, (0, 1), 0), condition, scope)
            return Conditional(
                apply("==", branch, 0),
                cast(Expression, blurred(inner, kept, "fsa")),
                _outcome(inner, range(count), branch),
            )
        if len(kept) == 1:
            return blurred(inner, kept, "ao")
        return _outcome(
            inner, kept, self._branch(Point(owner, tuple(kept), declared, general=general), condition, scope)
        )

    def _condition(self, node: Any) -> Expression:
        """A number that stands for all that a probability depends on, and is computed without the probability."""
        if not isinstance(node, Draw | Pick) and not any(map(self._is_parameter, descendants(node))):
            return _ANY if isinstance(node, Constant) else node
        if isinstance(node, Conditional) and self._condition(node.condition) is node.condition:
            return Conditional(
                node.condition,
                *(_mixed([Constant(n), self._condition(x)]) for n, x in ((1, node.then), (2, node.otherwise))),
            )
        if isinstance(node, Switch) and self._condition(node.subject) is node.subject:
            branches = (_mixed([Constant(n), self._condition(x)]) for n, x in enumerate(node.branches))
            return dataclasses.replace(node, branches=tuple(branches))
        parts = [self._condition(child) for child in children(node)]
        if isinstance(node, Aggregation):
            objects = [Variable(x.name) for x in node.parameters if x.name in free_variables(node.body)]
            return Aggregation("+", node.parameters, _mixed([*objects, *parts]))
        return _mixed([part for part in parts if part is not _ANY])

    def _is_object(self, node: Node) -> bool:
        is_valued = isinstance(node, Atom) and self._fluents[node.fluent].range in self._model.types
        return is_valued or isinstance(node, Variable)

    def _is_parameter(self, node: Node) -> bool:
        if isinstance(node, Atom):
            return (self._fluents[node.fluent].kind, self._fluents[node.fluent].range) == (Kind.STATIC, "real")
        return isinstance(node, Constant) and isinstance(node.value, float)


def _mixed(parts: Sequence[Expression]) -> Expression:
    """A hash of some numbers. Two that differ collide only if they agree in all of a double's digits."""
    digest: Expression = _ANY
    for part in parts:
        digest = apply("sin", apply("+", apply("*", digest, 3**0.5), part, 2**0.5))
    return digest


def _mixed_in(node: Any) -> Sequence[Node]:
    return list(children(node)) if getattr(node, "operator", "") == "+" else ()


def _outcome(choice: Draw | Pick, kept: Sequence[int], branch: Atom) -> Expression:
    """The value on the branch taken. Where the state rules that branch out, it is another that is possible."""
    if isinstance(choice, Draw):
        (chance,) = choice.arguments
        uncertain = apply("and", apply(">", chance, 0), apply("<", chance, 1))
        return Conditional(uncertain, apply("==", branch, 0), apply(">=", chance, 1))
    possible = [apply(">", choice.weights[place], 0) for place in kept]
    tests = [apply("and", x, apply("==", branch, n)) for n, x in enumerate(possible)]
    result: Expression = Constant(choice.objects[kept[-1]])
    for test, place in reversed(list(zip([*tests, *possible], [*kept, *kept], strict=True))):
        result = Conditional(test, Constant(choice.objects[place]), result)
    return result
