"""A knowledge model whose choice points say who they are, so that an agent can bound or learn their probabilities.

Each becomes an even `branch` draw, which notes its point and its condition on the trail. The draws of one point under
one condition have the same true distribution. Under FSA, branch 0 of every draw is what the agent expects.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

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
from relrl.reasoning.knowledge import (
    blurred,
    branches_kept,
    check_nested_draws,
    dependents,
    either_way,
    mentions,
    most_trials,
    success,
    successes,
)

_ANY: Expression = Constant(0)
MOST_COUNTED_TRIALS = 255
"""Up to this many trials, each count of a Binomial can have an interval of its own."""


class Point(NamedTuple):
    """A choice point of the domain, or a hidden predicate, whose branches are false and true."""

    owner: str
    branches: tuple[int, ...]
    """The place in the file of each branch that is possible. A Binomial lists its counts, if it knows a bound."""
    declared: int
    """How many branches the file gives a probability. One more may take what they leave over."""
    hidden: bool = False
    general: bool = True
    """Whether its conditions name no objects, and so mean the same in every problem."""


def labelled_model(
    model: Model, method: str | None, hidden: Collection[str], tells_apart: bool = False
) -> tuple[Model, list[Point]]:
    """Without a method, the model serves only to list actions, and may keep draws that have no branches.

    Conditions are costly. Unless it `tells_apart` all of them, the model has only those that read an action. Without
    these, an action that only improves the odds would pass for the no-op.
    """
    check_nested_draws(model)
    for ending in (x for x in model.endings if mentions(x.expression, dependents(model, hidden))):
        raise InputError("a predicate that decides when the episode ends cannot be hidden.", ending.position)
    labeller = _Labeller(either_way(model, hidden), method, hidden, tells_apart)
    return labeller.labelled(), labeller.points


class _Labeller:
    def __init__(self, model: Model, method: str | None, hidden: Collection[str], tells_apart: bool) -> None:
        self._model, self._method, self._hidden, self._tells_apart = model, method, hidden, tells_apart
        self._acting = dependents(model, [fluent.name for fluent in model.fluents_of(Kind.ACTION)])
        self._kept = branches_kept(model, method) if method else {}
        self._fluents, self._cpfs = dict(model.fluents), dict[str, Cpf]()
        self.points: list[Point] = []

    def labelled(self) -> Model:
        model = self._model
        for name, cpf in model.cpfs.items():
            if name in self._hidden:
                atom = reduce(self._next_digit, (Variable(x.name) for x in cpf.parameters if self._tells_apart), _ANY)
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

    @cached_property
    def _radix(self) -> int:
        return len(set().union(*self._model.types.values()))

    def _draw(self, point: Point, condition: Expression, count: Expression | None = None) -> Draw:
        """`count` is the number of branches, where the state decides it."""
        first = len(self.points) * MOST_BRANCHES
        self.points.append(point)
        return Draw("branch", (apply("+", first, count) if count else Constant(first + len(point.branches)), condition))

    def _branch(
        self, point: Point, condition: Expression, scope: Sequence[Parameter], count: Expression | None = None
    ) -> Atom:
        """The branch taken, as an intermediate fluent: that is drawn at most once a step, and only if it is read."""
        name = f"branch {len(self.points)}"
        self._fluents[name] = Fluent(name, Kind.INTERMEDIATE, tuple(x.type for x in scope), "int", None)
        self._cpfs[name] = Cpf(name, tuple(scope), self._draw(point, condition, count))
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
        if isinstance(node, Pick) or (isinstance(node, Draw) and node.distribution == "Bernoulli"):
            return self._choice(owner, inner, self._kept.get(node), scope)
        if isinstance(node, Draw) and node.distribution == "Binomial":
            return self._binomial(owner, inner, scope)
        return inner

    def _choice(self, owner: str, choice: Any, kept: Sequence[int] | None, scope: Sequence[Parameter]) -> Node:
        count, declared = (len(choice.objects),) * 2 if isinstance(choice, Pick) else (2, 1)
        kept, condition = kept or range(count), self._needed_condition(choice)
        if self._method == "fsa":
            return self._likeliest(
                owner, blurred(choice, kept, "fsa"), partial(_outcome, choice, range(count)), condition, scope
            )
        if len(kept) == 1:
            return blurred(choice, kept, "ao")
        point = Point(owner, tuple(kept), declared, general=self._is_general(condition))
        return _outcome(choice, kept, self._branch(point, condition, scope, _open_branches(choice, kept)))

    def _binomial(self, owner: str, draw: Draw, scope: Sequence[Parameter]) -> Node:
        """One branch for each count. The number of trials is part of the condition."""
        (trials, chance), condition = draw.arguments, self._needed_condition(draw)
        if self._method == "fsa":
            return self._likeliest(
                owner, blurred(draw, (), "fsa"), partial(successes, trials, chance), condition, scope
            )
        most = most_trials(self._model, trials)
        counts = range(most + 1 if most is not None and most <= MOST_COUNTED_TRIALS else 0)
        count = apply("+", apply("min", apply("max", trials, 0), MOST_BRANCHES - 2), 1)
        point = Point(owner, tuple(counts), 0, general=self._is_general(condition))
        return successes(trials, chance, self._branch(point, condition, scope, count))

    def _likeliest(
        self,
        owner: str,
        likeliest: Any,
        outcome: Callable[[Atom], Expression],
        condition: Expression,
        scope: Sequence[Parameter],
    ) -> Expression:
        """The other branch is never taken. It keeps actions apart whose likeliest outcomes are the same."""
        branch = self._branch(Point(owner, (0, 1), 0), condition, scope)
        return Conditional(apply("==", branch, 0), likeliest, outcome(branch))

    def _is_general(self, condition: Expression) -> bool:
        return not any(self._is_object(x) for part in descendants(condition) for x in _mixed_in(part))

    def _needed_condition(self, draw: Draw | Pick) -> Expression:
        return self._condition(draw) if self._tells_apart or mentions(draw, self._acting) else _ANY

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


def _open_branches(choice: Draw | Pick, kept: Sequence[int]) -> Expression:
    """Only one where the state settles a Discrete, since more would multiply the outcomes for nothing."""
    if isinstance(choice, Draw):
        return Constant(len(kept))
    possible = apply("+", *(apply(">", choice.weights[place], 0) for place in kept))
    return Conditional(apply(">", possible, 1), Constant(len(kept)), Constant(1))


def _outcome(choice: Draw | Pick, kept: Sequence[int], branch: Atom) -> Expression:
    """The value on the branch taken. Where the state rules that branch out, it is another that is possible."""
    if isinstance(choice, Draw):
        return success(choice.arguments[0], apply("==", branch, 0))
    possible = [apply(">", choice.weights[place], 0) for place in kept]
    tests = [apply("and", x, apply("==", branch, n)) for n, x in enumerate(possible)]
    result: Expression = Constant(choice.objects[kept[-1]])
    for test, place in reversed(list(zip([*tests, *possible], [*kept, *kept], strict=True))):
        result = Conditional(test, Constant(choice.objects[place]), result)
    return result
