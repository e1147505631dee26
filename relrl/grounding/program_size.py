"""Estimates of what a program costs to run and to compile."""

import itertools
from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops


class Size(NamedTuple):
    """In instructions: about how many one step runs, and how many there are with each distinct route written out."""

    step: float
    total: int


def size(program: ops.Program) -> Size:
    code = program.code
    passes = _passes(code.instructions)

    def by_route(weights: np.ndarray) -> np.ndarray:
        before = np.concatenate([[0], np.cumsum(weights)])
        return np.diff(np.concatenate([[0], np.cumsum(np.diff(before[code.spans]))])[code.routes])

    runs, lengths = by_route(passes), by_route(np.ones_like(passes))
    bounds = zip(itertools.pairwise(code.routes), lengths, strict=True)
    distinct = {code.spans[start:stop].tobytes(): length for (start, stop), length in bounds}
    actions = runs[ops.FIRST_ACTION :][: max(1, program.action_count)]
    subroutines = passes[code.spans.max(initial=0) :]
    # The guess is that a subroutine serves four routes, and that a step calls at most half of them.
    called = subroutines.sum() / max(2, len(distinct) / 4)
    step = actions.sum() / max(1, len(actions)) + runs[ops.GUARDS] + called
    return Size(step, int(sum(distinct.values())) + len(subroutines))


def _passes(instructions: np.ndarray) -> np.ndarray:
    """About how often each instruction runs when its statement does, if every test can go either way."""
    passes, flow, arriving = np.ones(len(instructions)), 1.0, dict[int, float]()
    for address, (op, target) in enumerate(instructions[["op", "c"]].tolist()):
        passes[address] = flow = flow + arriving.pop(address, 0.0)
        if ops.JUMP_IF_MATCH <= op <= ops.JUMP and target > address:
            leaving = flow if op == ops.JUMP else flow / 2
            flow, arriving[target] = flow - leaving, arriving.get(target, 0.0) + leaving
    for last in np.flatnonzero(instructions["op"] == ops.REPEAT):
        passes[instructions["c"][last] : last + 1] *= instructions["b"][last]
    return passes
