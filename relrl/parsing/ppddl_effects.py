"""PPDDL's effects, and the initial state, which is written like one."""

import dataclasses
from collections.abc import Sequence
from fractions import Fraction
from typing import cast

from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Facts
from relrl.model.distributions import ROUNDING
from relrl.model.effects import NOTHING, Assign, Effect, ForEach, Increase, OneOf, Reward, Together, When
from relrl.model.expressions import FALSE, TRUE, Atom, Constant, Value, apply
from relrl.parsing.ppddl_expressions import PpddlChecker, fraction
from relrl.parsing.tree import Node

_SCALINGS = {"scale_up": "*", "scale_down": "/"}
_FINEST = 10**30


class EffectChecker:
    def __init__(self, checker: PpddlChecker) -> None:
        self._checker = checker

    def effect(self, node: Node) -> Effect:
        with self._checker.faults.recovering():
            return self._effect(node)
        return NOTHING

    def initial_state(self, entries: Sequence[Node]) -> tuple[Facts, Effect]:
        """The certain facts, and the random effect on top of them."""
        facts: dict[str, dict[tuple[str, ...], Value]] = {}
        draws = []
        pending = list(reversed(entries))
        while pending:
            node = pending.pop()
            if node.kind == "FACT" and (atom := self._sound_fact(node)):
                facts.setdefault(atom.name, {})[atom.arguments] = True
            elif node.kind == "together":
                pending.extend(reversed(node.children))
            elif node.kind == "probabilistic":
                draws.append(self.effect(node))
            elif not (node.kind == "assign" and self._checker.reward_sign(node.children[0])):
                _record(self.effect(node), facts)
        return facts, Together(tuple(draws))

    def _sound_fact(self, node: Node) -> GroundAtom | None:
        """A short cut past `effect`, which is left to say what is wrong."""
        vocabulary, (name, *words) = self._checker.vocabulary, node.text[1:-1].split()
        fluent, objects = vocabulary.fluents.get(name), tuple(map(vocabulary.objects.spelling, words))
        if fluent is None or fluent.range != "bool" or len(objects) != len(fluent.types):
            return None
        for spelling, type_name in zip(objects, fluent.types, strict=True):
            if spelling is None or type_name not in vocabulary.objects.meanings[spelling]:
                return None
        return GroundAtom(fluent.name, cast(tuple[str, ...], objects))

    def _effect(self, node: Node) -> Effect:
        checker, parts = self._checker, node.children
        match node.kind:
            case "FACT":
                return self._effect(dataclasses.replace(node, kind="atom", children=node.words()))
            case "atom":
                return Assign(self._target(node, "bool"), TRUE)
            case "delete":
                return Assign(self._target(parts[0], "bool"), FALSE)
            case "together":
                return Together(tuple([self.effect(part) for part in parts]))
            case "when":
                return When(checker.condition(parts[0]), self.effect(parts[1]))
            case "for_each":
                with checker.parameters(parts[0]) as parameters:
                    return ForEach(parameters, self.effect(parts[1]))
            case "probabilistic":
                return self._probabilistic(parts[::2], parts[1::2])
            case "increase" | "decrease":
                return self._change(parts[0], parts[1], 1 if node.kind == "increase" else -1)
        target, value = self._target(parts[0], "real"), checker.number(parts[1])
        return Assign(target, apply(_SCALINGS[node.kind], target, value) if node.kind in _SCALINGS else value)

    def _target(self, node: Node, range_name: str) -> Atom:
        atom = self._checker.check(node).expression
        assert isinstance(atom, Atom)
        if self._checker.vocabulary.fluents.meanings[atom.fluent].range != range_name:
            wanted, found = ("predicate", "function") if range_name == "bool" else ("function", "predicate")
            raise node.error(f"expected a {wanted}, but '{atom.fluent}' is a {found}.")
        return atom

    def _change(self, target: Node, value: Node, direction: int) -> Effect:
        reward_sign = self._checker.reward_sign(target)
        amount = self._checker.number(value)
        if direction * (reward_sign or 1) < 0:
            amount = apply("neg", amount)
        return Reward(amount) if reward_sign else Increase(self._target(target, "real"), amount)

    def _probabilistic(self, numbers: Sequence[Node], branches: Sequence[Node]) -> Effect:
        effects = [self.effect(branch) for branch in branches]
        probabilities = [fraction(number) for number in numbers]
        for number, probability in zip(numbers, probabilities, strict=True):
            if not 0 <= probability <= 1:
                raise number.error(f"expected a probability between 0 and 1, but found {number.quoted}.")
        total = _total(probabilities)
        if total > 1 + ROUNDING:
            raise numbers[0].error(f"these probabilities sum to {float(total):.10g}, which is more than 1.")
        if total < 1:
            probabilities.append(1 - total)
            effects.append(NOTHING)
        scale = max(total, Fraction(1))
        return OneOf(tuple(float(probability / scale) for probability in probabilities), tuple(effects), total < 1)


def _total(probabilities: Sequence[Fraction]) -> Fraction:
    """Exact, unless the denominator grows so long that adding would take quadratic time."""
    total = Fraction()
    for probability in probabilities:
        total += probability
        if total.denominator > _FINEST:
            total = Fraction(round(total * _FINEST), _FINEST)
    return total


def _record(effect: Effect, facts: dict[str, dict[tuple[str, ...], Value]]) -> None:
    """A negated atom says nothing, as whatever is not listed is false."""
    if isinstance(effect, Assign) and isinstance(effect.value, Constant) and effect.value.value is not False:
        arguments = tuple(str(term.value) for term in effect.target.arguments if isinstance(term, Constant))
        facts.setdefault(effect.target.fluent, {})[arguments] = effect.value.value
