"""Cpfs with choice points, made deterministic by new action fluents that choose the branches.

Each ground choice point gets its own selector, so independent choices stay factored.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from relrl.model.declarations import Fluent, Formula, Kind, Model
from relrl.model.expressions import (
    TRUE,
    Aggregation,
    Atom,
    Conditional,
    Constant,
    Draw,
    Expression,
    Operation,
    Parameter,
    Pick,
    Switch,
    Value,
    Variable,
    apply,
)
from relrl.model.simplification import conjunction, disjunction, negation
from relrl.model.traversal import bound_by, descendants, map_children
from relrl.reasoning.knowledge import most_trials


def select_outcomes(knowledge: Model) -> Model:
    """Takes a knowledge model, whose draws are all fair."""
    selectors = _Selectors(knowledge)
    cpfs, reward = dict(knowledge.cpfs), knowledge.reward
    for name, cpf in cpfs.items():
        if knowledge.fluents[name].kind is not Kind.OBSERVATION:
            cpfs[name] = dataclasses.replace(cpf, expression=selectors.rewrite(name, cpf.expression, cpf.parameters))
    if reward:
        reward = dataclasses.replace(reward, expression=selectors.rewrite("reward", reward.expression, ()))
    return dataclasses.replace(
        knowledge,
        cpfs=cpfs,
        reward=reward,
        types={**knowledge.types, **selectors.types},
        enums=knowledge.enums | set(selectors.types),
        fluents={**knowledge.fluents, **selectors.fluents},
        selectors=knowledge.selectors | set(selectors.fluents),
        preconditions=(*knowledge.preconditions, *selectors.preconditions),
    )


class _Selectors:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.fluents: dict[str, Fluent] = {}
        self.types: dict[str, tuple[str, ...]] = {}
        self.preconditions: list[Formula] = []
        self._late: set[str] = set()
        """The intermediate fluents that read the next state, which no precondition can."""
        for name, cpf in model.cpfs.items():
            if model.fluents[name].kind is Kind.INTERMEDIATE and self._is_late(cpf.expression):
                self._late.add(name)

    def rewrite(self, owner: str, node: Any, scope: Sequence[Parameter], reached: Sequence[Expression] = ()) -> Any:
        """`reached` holds the conditions under which the node is evaluated."""

        def inner(child: Any, *conditions: Expression) -> Any:
            return self.rewrite(owner, child, (*scope, *bound_by(node)), (*reached, *conditions))

        match node:
            case Conditional(condition, then, otherwise):
                test = inner(condition)
                return Conditional(test, inner(then, test), inner(otherwise, negation(test)))
            case Switch(subject, objects, branches):
                test = inner(subject)
                cases = zip(branches, objects, strict=True)
                return Switch(test, objects, tuple(inner(x, apply("==", test, Constant(name))) for x, name in cases))
            case Operation("and" | "or" as operator, operands):
                done: list[Expression] = []
                for operand in operands:
                    done.append(inner(operand, *(done if operator == "and" else map(negation, done))))
                return Operation(operator, tuple(done))
            case Draw("Binomial", (trials, _)):
                return self._count(owner, inner(trials), scope, reached)
            case Draw():
                selector = self._declare(owner, scope, "bool", False)
                self._allow(selector, selector, scope, reached)
                return selector
            case Pick(objects, weights):
                return self._pick(owner, objects, [inner(weight) for weight in weights], scope, reached)
        return map_children(node, inner)

    def _count(
        self, owner: str, trials: Expression, scope: Sequence[Parameter], reached: Sequence[Expression]
    ) -> Expression:
        selector, most = self._declare(owner, scope, "int", 0), most_trials(self._model, trials)
        self._require(apply(">=", selector, 0), scope, f"{selector.fluent} to be at least 0")
        if most is not None:  # With a fixed range, the actions can be listed.
            self._require(apply("<=", selector, most), scope, f"{selector.fluent} to be at most {most}")
        self._allow(selector, apply(">", selector, 0), scope, (*reached, apply("<=", selector, trials)))
        return apply("min", selector, trials)

    def _pick(
        self,
        owner: str,
        objects: Sequence[str],
        possible: Sequence[Expression],
        scope: Sequence[Parameter],
        reached: Sequence[Expression],
    ) -> Expression:
        """The selector's default stands for the first object that is possible."""
        self.types[range_name := f"outcomes-{len(self.types) + 1}-of-{owner}"] = tuple(dict.fromkeys(objects))
        selector = self._declare(owner, scope, range_name, objects[0])
        first: Expression = Constant(objects[-1])
        for name, condition in reversed(list(zip(objects[:-1], possible, strict=False))):
            first = Conditional(condition, Constant(name), first)
        allowed = {
            name: disjunction(x for x, y in zip(possible, objects, strict=True) if y == name) for name in objects
        }
        for name in self.types[range_name][1:]:
            distinct = apply("!=", first, Constant(name))
            self._allow(selector, apply("==", selector, Constant(name)), scope, (*reached, allowed[name], distinct))
        branches = tuple(Conditional(condition, Constant(name), first) for name, condition in allowed.items())
        return Switch(selector, self.types[range_name], branches)

    def _declare(self, owner: str, scope: Sequence[Parameter], range_name: str, default: Value) -> Atom:
        names = (f"choose-{owner}" + f"-{n}" * (n > 1) for n in itertools.count(1))
        name = next(x for x in names if x not in self.fluents and x not in self._model.fluents)
        self.fluents[name] = Fluent(name, Kind.ACTION, tuple(x.type for x in scope), range_name, default)
        return Atom(name, tuple(Variable(x.name) for x in scope))

    def _allow(
        self, selector: Atom, chosen: Expression, scope: Sequence[Parameter], reached: Sequence[Expression]
    ) -> None:
        """A selector leaves its default only where that matters, so that one outcome is one action."""
        needed = conjunction(condition for condition in reached if not self._is_late(condition))
        if needed != TRUE:
            text = f"{selector.fluent} to stay at its default where that outcome is not open"
            self._require(disjunction([negation(chosen), needed]), scope, text)

    def _require(self, rule: Expression, scope: Sequence[Parameter], text: str) -> None:
        self.preconditions.append(Formula(Aggregation("and", tuple(scope), rule) if scope else rule, text))

    def _is_late(self, expression: Expression) -> bool:
        return any(isinstance(x, Atom) and (x.primed or x.fluent in self._late) for x in descendants(expression))
