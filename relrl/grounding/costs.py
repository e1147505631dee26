"""Which terms are worth computing only once, and which are cheaper to compute than to jump around."""

import itertools
import math
from collections import Counter
from collections.abc import Collection

from relrl.grounding.literals import split_literals
from relrl.grounding.terms import STATEMENTS, Term, below

EAGER_BUDGET = 8
"""A mispredicted jump costs as much as this many instructions, so shorter branches are both computed."""
_EAGER = {"bit", "not", "and", "or", "<", "==", "sum", "*", "if", "once"}


def shared_terms(statements: Collection[Term]) -> set[Term]:
    """The expressions to compute at most once a step: the costly ones with several users, and draws read twice."""
    users = Counter(itertools.chain(statements, *[term.args for term in below(statements)]))
    several = [term for term, count in users.items() if count > 1]
    shared = {term for term in several if term.op not in STATEMENTS and not is_cheap(term)}
    rewritten = below(term for term in several if term not in shared)
    return shared | {term for term in rewritten if term.op == "once"}


def is_cheap(term: Term) -> bool:
    """Whether computing the term again costs no more than recalling it."""
    if term.op in ("and", "or"):
        return all(arg.is_literal for arg in term.args) and len({arg.literal[0] >> 6 for arg in term.args}) < 3
    if term.op in ("sample", "flip", "pick", "loop"):
        return False
    return term.op in ("not", "fail") or (len(term.args) < 3 and not any(arg.args for arg in term.args))


class EagerCosts:
    def __init__(self) -> None:
        self._costs: dict[Term, float] = {}

    def of(self, term: Term) -> float:
        """The instructions that the term takes without a jump; infinite if it must not be computed needlessly."""
        if term not in self._costs:
            cost = math.inf
            if term.op in ("constant", "word"):
                cost = 0
            elif term.op in _EAGER or (term.op == "function" and term.data in ("/", "min", "max")):
                literals, others = split_literals(term.args, itertools.repeat(1.0))
                counting = 2 if literals else 0
                cost = _own_cost(term.op, len(others)) + counting + sum(self.of(arg) for _, arg in others)
            self._costs[term] = cost
        return self._costs[term]


def _own_cost(op: str, operands: int) -> int:
    """The instructions that combine so many operands that are no literals."""
    if op in ("sum", "and", "or"):
        return max(1, operands if op == "sum" else operands - 1)
    return 0 if op == "not" else 1
