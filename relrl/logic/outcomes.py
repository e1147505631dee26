"""The branches and outcomes that a determinization keeps, from `asp/outcomes.lp`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from relrl import limits
from relrl.logic.solver import Request, encoding, solve

_PAIR = re.compile(r"\((\d+),(\d+)\)")


class ChoicePoint(NamedTuple):
    probabilities: Sequence[float | None] | None
    """By branch, with None for one that depends on the state. None altogether for a hidden atom."""
    within: Sequence[tuple[int, int]] = ()
    """The branches of other choice points on which this one is reached. Empty if it always is."""


def kept_branches(choices: Sequence[ChoicePoint], method: str) -> list[list[int]]:
    """For each choice point, the branches that the method keeps."""
    kept: list[list[int]] = [[] for _ in choices]
    for choice, branch in _answers(choices, f"method({method}).", "")[0]:
        kept[choice].append(branch)
    return kept


def outcomes(choices: Sequence[ChoicePoint], method: str, action: str) -> list[dict[int, int]]:
    """Each combination of kept branches, as the branch of each choice point that it reaches."""
    return [dict(answer) for answer in _answers(choices, f"method({method}). combine.", action)]


def _answers(choices: Sequence[ChoicePoint], mode: str, action: str) -> list[list[tuple[int, int]]]:
    facts = [mode]
    for number, (probabilities, within) in enumerate(choices):
        facts += [f"within({number},{parent},{branch})." for parent, branch in within]
        if probabilities is None:
            facts.append(f"hidden({number}).")
            continue
        ranks = {p: rank for rank, p in enumerate(sorted({0.0, *(p for p in probabilities if p and p > 0)}))}
        for branch, p in enumerate(probabilities):
            facts.append(f"branch({number},{branch},{'varies' if p is None else ranks.get(p, 0)}).")
    reply = solve(Request(encoding("outcomes"), "\n".join(facts), max_answers=limits.SPLIT_OUTCOMES.value))
    assert not reply.failed, reply.messages
    if reply.overflow:
        raise limits.SPLIT_OUTCOMES.error(f"Splitting '{action}' by outcome")
    return sorted(sorted((int(x), int(y)) for x, y in _PAIR.findall(answer)) for answer in reply.answers)
