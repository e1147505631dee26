"""The range that a task's values lie in, derived from its rewards, and the precision that planning needs there."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from relrl.errors import InputError
from relrl.model.effects import ForEach, OneOf, Reward, Together, When
from relrl.model.traversal import Node, free_variables
from relrl.simulation.task import Task

_ENDLESS = 1e5
"""Steps at the worst reward that stand in for a cost without end."""
_PRECISION = 1e-2
_TOLL = 1e-7
_LURE = 10
_BAND_STEPS = 3
_SLACK = 2e-5
_ROUNDING = 1e-12


class ValueRange(NamedTuple):
    """A change of less than `tolerance + relative * |value|` is not passed on.

    Where steps can be free, each is charged the `toll`, and the search first tries the states with the fewest unmet
    goal atoms, for each of which it takes off the `lure`. Both are too small to outweigh a real reward. A value that
    falls there is set lower by a share, the `slack`, so that further small changes stop at it.

    Where every step costs, a `band` of values is as wide as a few of the dearest steps.
    """

    discount: float
    floor: float
    ceiling: float
    toll: float
    least_cost: float
    tolerance: float
    relative: float
    slack: float = 0
    lure: float = 0
    band: float = math.inf


def value_range(task: Task, rewards: tuple[float, float], gamma: float | None, vmax: float | None) -> ValueRange:
    """A horizon H becomes a discount of at most 1 - 1/H, under which an episode lasts as long on average."""
    (low, high), goal = rewards, task.model.goal_reward
    discount = min(task.discount, 1 - 1 / (task.horizon or math.inf)) if gamma is None else gamma
    most, endless = (1 / (1 - discount),) * 2 if discount < 1 else (task.episode_length(), _ENDLESS)
    ceiling = max(high, 0) * most + max(goal, 0) if vmax is None else vmax
    if ceiling == math.inf:
        raise InputError(f"no bound on the reward of '{task.name}' follows from its files. Give vmax=, its best value.")
    unit = min((abs(x) for x in (low, high, goal, ceiling) if 0 < abs(x) < math.inf), default=1.0)
    floor = min(low if low > -math.inf else -unit * _ENDLESS, 0) * endless + min(goal, 0)
    rounding = _ROUNDING * max(ceiling - floor, unit)
    if discount < 1:
        return ValueRange(discount, floor, ceiling, 0, 0, rounding, _PRECISION / 10 * (1 - discount))
    if high < 0:
        return ValueRange(1, floor, ceiling, 0, -high, max(-high * _PRECISION, rounding), 0, band=-low * _BAND_STEPS)
    # Where steps can be free, a toll makes a cycle lose its value, and makes the shorter of two equal ways the better.
    toll = max(_TOLL * unit, rounding)
    return ValueRange(1, floor, ceiling, toll, toll, toll / 4, 0, _SLACK, _LURE * toll)


def reward_range(task: Task, knowledge: Task) -> tuple[float, float]:
    """Bounds on the reward of a step, the goal's apart. Expressions are read in the knowledge, which hides facts."""
    model, instantiator = task.model, knowledge.ground.instantiator

    def extent(node: Node, scope: Mapping[str, str]) -> tuple[float, float]:
        match node:
            case Reward(amount):
                names, make = sorted(free_variables(amount)), instantiator.maker(amount)
                bindings = itertools.product(*(model.types[scope[name]] for name in names))
                terms = [make(dict(zip(names, objects, strict=True))) for objects in bindings]
                return _hull([(term.low, term.high) for term in terms])
            case Together(parts):
                extents = [extent(part, scope) for part in parts]
                return sum(low for low, _ in extents), sum(high for _, high in extents)
            case OneOf(_, parts):
                return _hull([extent(part, scope) for part in parts])
            case When(_, body):
                return _hull([extent(body, scope), (0, 0)])
            case ForEach(parameters, body) if count := math.prod(len(model.types[x.type]) for x in parameters):
                low, high = extent(body, {**scope, **{x.name: x.type for x in parameters}})
                return count * low, count * high
        return 0, 0

    if knowledge.model.reward:
        return extent(Reward(knowledge.model.reward.expression), {})
    return _hull([extent(x.effect, {p.name: p.type for p in x.parameters}) for x in (model.schemas or {}).values()])


def _hull(extents: list[tuple[float, float]]) -> tuple[float, float]:
    return min((low for low, _ in extents), default=0), max((high for _, high in extents), default=0)
