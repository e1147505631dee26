"""The graph of a task's reachable states, found breadth first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from relrl import limits
from relrl.grounding import instructions as ops
from relrl.planning.exact.mdp import Mdp
from relrl.planning.tables import FIRST_CAPACITY, Table, check_states, intern, new_table, table_with_room, with_room
from relrl.planning.walk import FINISHED, NEW_ACTION, advance, new_walk
from relrl.simulation.jit import entry, inline
from relrl.simulation.stepping import World
from relrl.simulation.task import Task

_EXPANDED, _CHOICES, _EDGES = range(3)
_SLICE = 50_000


class Graph(NamedTuple):
    """States are numbered by distance from the start: `layers[n]` of them can be reached within n steps."""

    table: Table
    mdp: Mdp
    actions: np.ndarray
    goals: np.ndarray
    layers: list[int]


class _Growing(NamedTuple):
    """`last_edge` holds the latest edge into each state, plus 1, so that a choice's outcomes merge."""

    table: Table
    first_choice: np.ndarray
    goals: np.ndarray
    last_edge: np.ndarray
    first_edge: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    targets: np.ndarray
    probabilities: np.ndarray
    counts: np.ndarray


def explore(task: Task, horizon: int | None, discount: float) -> Graph:
    """Goal states, and those that take the whole horizon to reach, are numbered but not expanded."""
    engine = task.engine(useful_only=True)
    world, walk, graph = engine.new_world(), new_walk(engine), _start(task)
    layers, subject = [int(graph.table.size[0])], f"Solving '{task.name}'"
    while graph.counts[_EXPANDED] < layers[-1] and (horizon is None or len(layers) <= horizon):
        while graph.counts[_EXPANDED] < layers[-1]:
            graph = _with_room(graph)
            _expand(world, walk, graph, layers[-1])
            engine.check(world)
            check_states(graph.table.size[0], world.width, subject)
            limits.TRANSITIONS.check(graph.counts[_CHOICES] + graph.counts[_EDGES], subject)
            limits.LISTED_OUTCOMES.check(walk["listed"][0], subject)
        layers.append(int(graph.table.size[0]))
    graph = _with_room(graph)
    (expanded, choices, edges), states = graph.counts, layers[-1]
    graph.first_choice[expanded : states + 1] = choices
    mdp = Mdp(
        graph.first_choice[: states + 1],
        graph.first_edge[: choices + 1],
        graph.targets[:edges],
        graph.probabilities[:edges],
        graph.rewards[:choices],
        discount,
    )
    return Graph(graph.table, mdp, graph.actions[:choices], graph.goals[:states], layers)


def _start(task: Task) -> _Growing:
    table = table_with_room(new_table(task.ground.layout.width), len(task.initial_states))
    kinds = (np.int32, bool, np.int32, np.int32, np.int32, float, np.int32, float)
    arrays = [np.zeros(FIRST_CAPACITY, kind) for kind in kinds]
    graph = _Growing._make([table, *arrays, np.zeros(3, np.int64)])
    for start in task.initial_states:
        graph = _with_room(graph)
        graph.goals[intern(graph.table, task.words(start.state).copy(), 0)] = task.is_goal(start.state)
    return graph


def _with_room(graph: _Growing) -> _Growing:
    table, (_, choices, edges) = table_with_room(graph.table, 2), graph.counts
    return _Growing._make(
        [
            table,
            *(with_room(x, len(table.rows)) for x in (graph.first_choice, graph.goals, graph.last_edge)),
            *(with_room(x, choices + 2) for x in (graph.first_edge, graph.actions, graph.rewards)),
            *(with_room(x, edges + 2) for x in (graph.targets, graph.probabilities)),
            graph.counts,
        ]
    )


@entry
def _expand(world: World, walk: np.ndarray, graph: _Growing, stop: int) -> None:
    """Expands the states before `stop`, until the slice ends or an array is full."""
    counts = graph.counts
    for _ in range(1 + _SLICE // (walk[0].weight + world.width // 64)):
        if counts[_EXPANDED] == stop or world.machine.words[ops.FAULT] or _is_full(graph):
            return
        event = advance(world, walk, graph.table.rows[counts[_EXPANDED]], True)
        if event == FINISHED:
            counts[_EXPANDED] += 1
            graph.first_choice[counts[_EXPANDED]] = counts[_CHOICES]
            continue
        if event == NEW_ACTION:
            graph.actions[counts[_CHOICES]] = walk[0].action
            counts[_CHOICES] += 1
        _add_outcome(world, graph, counts[_CHOICES] - 1)


@inline
def _is_full(graph: _Growing) -> bool:
    return (
        graph.table.size[0] + 2 > len(graph.goals)
        or graph.counts[_CHOICES] + 2 > len(graph.actions)
        or graph.counts[_EDGES] + 2 > len(graph.targets)
    )


@inline
def _add_outcome(world: World, graph: _Growing, choice: int) -> None:
    words, values = world.machine.words, world.machine.values
    target = intern(graph.table, words, ops.STATE + world.width)
    graph.goals[target] = words[ops.ENDING] != 0
    if graph.last_edge[target] <= graph.first_edge[choice]:
        graph.targets[graph.counts[_EDGES]] = target
        graph.counts[_EDGES] += 1
        graph.last_edge[target] = graph.first_edge[choice + 1] = graph.counts[_EDGES]
    graph.probabilities[graph.last_edge[target] - 1] += values[ops.PROBABILITY]
    graph.rewards[choice] += values[ops.PROBABILITY] * values[ops.REWARD]
