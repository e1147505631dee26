"""PPDDL blocks to a model."""

import dataclasses
import math
from collections.abc import Sequence

from relrl.model.declarations import Fluent, Formula, Kind, Model, Schema
from relrl.model.effects import NOTHING, Assign, Increase, Reward
from relrl.model.expressions import TRUE
from relrl.model.traversal import descendants
from relrl.parsing.constants import constant_value
from relrl.parsing.faults import Faults
from relrl.parsing.names import Names
from relrl.parsing.ppddl_declarations import declare
from relrl.parsing.ppddl_effects import EffectChecker
from relrl.parsing.ppddl_expressions import PpddlChecker
from relrl.parsing.selection import Blocks, name_of
from relrl.parsing.tree import Node
from relrl.parsing.vocabulary import Vocabulary

_REWARD = "reward"
_GOAL_METRICS = ("goal-achieved", "goal-probability")


def translate(nodes: Sequence[Node], problem_name: str | None) -> Model:
    blocks = Blocks(nodes, str.lower)
    problem = blocks.problem("problem", problem_name)
    domain = blocks.domain(problem)
    faults = Faults()
    vocabulary = declare(domain, problem, faults)
    with faults.stage():
        checker = PpddlChecker(vocabulary, faults, _reward_functions(problem, vocabulary))
        schemas: Names[Schema] = Names("action", str.lower)
        for action in domain.all("action"):
            with faults.recovering():
                schemas.declare(action.children[0], _schema(action, checker))
        facts, initial_effect = EffectChecker(checker).initial_state(problem.entries("init"))
        goal = _condition(problem.setting("goal"), checker)
        stated_goal_reward = _goal_reward(problem, checker)
    effects = [initial_effect, *(schema.effect for schema in schemas.meanings.values())]
    parts = [part for effect in effects for part in descendants(effect)]
    changed = {part.target.fluent for part in parts if isinstance(part, Assign | Increase)}
    has_rewards = any(isinstance(part, Reward) for part in parts)
    return Model(
        domain=name_of(domain),
        problem=name_of(problem),
        types=vocabulary.objects_by_type(),
        fluents=_fluents(checker, changed),
        facts=facts,
        initial_effect=initial_effect,
        schemas=schemas.meanings,
        concurrency=1,
        goal=goal,
        goal_reward=float(not has_rewards) if stated_goal_reward is None else stated_goal_reward,
        ignores_case=True,
        supertypes=vocabulary.supertypes,
    )


def _reward_functions(problem: Node, vocabulary: Vocabulary) -> dict[str, int]:
    """`reward`, and the function that the metric names, each with the sign of its worth."""
    declared = vocabulary.fluents.get(_REWARD)
    rewards = {_REWARD: 1} if declared is None or _is_plain_function(declared) else {}
    metric = problem.setting("metric")
    if metric is None:
        return rewards
    value, sign = metric.children[0], 1 if metric.kind == "maximize" else -1
    name = value.children[0].text.lower() if value.kind == "atom" and len(value.children) == 1 else ""
    if name in rewards or _is_plain_function(vocabulary.fluents.get(name)):
        return rewards | {name: sign}
    if name in _GOAL_METRICS and sign > 0:
        return rewards
    raise value.error(
        f"the metric {value.quoted} is not supported. "
        "Use (reward), (goal-achieved) or a declared function without arguments, such as (total-cost)."
    )


def _is_plain_function(fluent: Fluent | None) -> bool:
    return fluent is not None and fluent.range == "real" and not fluent.types


def _schema(action: Node, checker: PpddlChecker) -> Schema:
    name, outcome = action.children[0], action.setting("outcome")
    with checker.parameters(action.single("parameters")) as parameters:
        precondition = _condition(action.setting("precondition"), checker) or Formula(TRUE, "(and)", name.position)
        effect = EffectChecker(checker).effect(outcome) if outcome else NOTHING
    return Schema(name.text, parameters, precondition, effect, name.position)


def _condition(node: Node | None, checker: PpddlChecker) -> Formula | None:
    return node.formula(checker.condition(node)) if node else None


def _goal_reward(problem: Node, checker: PpddlChecker) -> float | None:
    node = problem.setting("goal_reward")
    if node is None:
        return None
    value = constant_value(checker.number(node))
    if value is None or not math.isfinite(value):
        raise node.error(f"the goal reward must be a constant number, not {node.quoted}.")
    return value * checker.rewards.get(_REWARD, 1)


def _fluents(checker: PpddlChecker, changed: set[str]) -> dict[str, Fluent]:
    return {
        name: dataclasses.replace(fluent, kind=Kind.STATE) if name in changed else fluent
        for name, fluent in checker.vocabulary.fluents.meanings.items()
        if name.lower() not in checker.rewards
    }
