"""A diagram of joint actions, laid out so that a random path costs one scan for each fluent that it sets.

Most edges of a path leave a fluent at its default, and ask nothing of the state. Here such an edge is no step: the
edges that do something are *hops*, and a node's hops are followed by those of the node that its idle edge leads to.
That makes *runs* of hops, from a higher number down to a blank, which has no paths. Every hop leads to a lower number.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.joint_actions import Edge, JointActions
from relrl.grounding.layout import Region


class _Place(NamedTuple):
    """Where a node's hops begin: in which run, and how many of the run's hops, from its last, are the node's."""

    run: int
    height: int


def hops(joint: JointActions, edges: np.ndarray, action: Region) -> ops.Hops:
    runs, places = _runs(joint)
    blanks = np.cumsum([-1, *(len(run) + 1 for run in runs)]).tolist()
    numbers = {node: blanks[place.run] + place.height for node, place in places.items()}
    flat, table = [edge for leaving in joint.nodes for edge in leaving], np.zeros(blanks[-1] + 1, ops.HOP)
    for run, blank in zip(runs[1:], blanks[1:], strict=False):
        for number, edge in enumerate(run, blank + 1):
            onwards, record = numbers[flat[edge].child], edges[edge]
            table[number] = onwards, record["guard"], *_effect(flat[edge], record, action)
    words = np.arange(action.start, action.stop if joint.is_finite and not joint.unenforced else 0, dtype=np.uint32)
    return ops.Hops(table, np.array(blanks[1:], np.int64), numbers.get(1, blanks[-1]), words)


def _runs(joint: JointActions) -> tuple[list[list[int]], dict[int, _Place]]:
    """The numbers of the edges in each run, from its last, and the place of each node from which a path leads on."""
    runs, places, first = [[-1]], {0: _Place(0, 1)}, sum(map(len, joint.nodes))
    for node in range(len(joint.nodes) - 1, 0, -1):
        first -= len(joint.nodes[node])
        leaving = {n: edge for n, edge in enumerate(joint.nodes[node], first) if edge.child in places}
        idle = next((n for n, edge in leaving.items() if edge.is_idle), None)
        if idle is not None and len(leaving) == 1:
            places[node] = places[leaving[idle].child]
        elif leaving:
            run, height = _Place(0, 0) if idle is None else places[leaving[idle].child]
            if run and height == len(runs[run]) and all(places[edge.child].run <= run for edge in leaving.values()):
                runs[run] += [n for n in leaving if n != idle]
            else:
                run = len(runs)
                runs.append(list(leaving))
            places[node] = _Place(run, len(runs[run]))
    return runs, places


def _effect(edge: Edge, record: np.void, action: Region) -> tuple[int, int, int, int]:
    """A hop's route, word, mask and wanted bits. Only a value that is drawn from a range needs a route."""
    if edge.fluent is None or edge.value is None or math.isnan(edge.value):
        return record["route"], ops.RESULT, 0, 0
    return 0, *action.holding(edge.fluent.atom, edge.value)
