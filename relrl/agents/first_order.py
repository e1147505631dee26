"""The first-order learner of Ng and Petrick (2021)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from relrl.agents.estimator import Estimator
from relrl.agents.linear import LinearAgent
from relrl.agents.sarsa import Settings
from relrl.errors import InputError
from relrl.features import evaluation
from relrl.features.approximation import Parts
from relrl.features.first_order import FirstOrderFeatures
from relrl.reasoning.contexts import Context, ContextLike, Wish, granted, wishes
from relrl.simulation.task import Task

_SELECTIONS = {"specific": evaluation.SPECIFIC, "optimistic": evaluation.OPTIMISTIC, "any": evaluation.ANY}


class FirstOrderAgent(LinearAgent):
    """SARSA(λ) over lifted features that iFDD+ conjoins. Once trained, it acts on any instance of its domain.

    `context` is as for `relrl.contexts`; by default it is those that suit the first task. `substitution` selects among
    the groundings of the free variables: `"specific"` (Equation 11), `"optimistic"` (Equation 10) or `"any"` (OR).
    `xi` is the relevance at which a conjunction is added, while there are fewer than `max_features` features.
    """

    def __init__(
        self,
        context: ContextLike = None,
        *,
        alpha: float = 0.1,
        gamma: float = 0.9,
        lam: float = 0.95,
        xi: float = 3.0,
        max_features: int | None = None,
        free_variables: bool = True,
        substitution: str = "specific",
    ) -> None:
        if not isinstance(substitution, str) or substitution not in _SELECTIONS:
            raise InputError(f"substitution must be one of {', '.join(map(repr, _SELECTIONS))}, not {substitution!r}.")
        if not isinstance(free_variables, bool):
            raise InputError(f"free_variables must be True or False, not {free_variables!r}.")
        wanted = wishes(context)
        if wanted and not free_variables:
            raise InputError("a context binds free variables, so it does not apply with free_variables=False.")
        lay_out = (
            partial(_lay_out, wanted, _SELECTIONS[substitution]) if free_variables else partial(_lay_out, [], None)
        )
        super().__init__(Estimator(lay_out, Settings(alpha, gamma, lam, xi), max_features))

    @property
    def contexts(self) -> list[Context]:
        """Those in use, once the agent has seen a task."""
        return list(self.estimator.features.contexts) if self.estimator.features else []


def _lay_out(
    wanted: Sequence[Wish] | None, selection: int | None, task: Task, _: Parts, max_features: int | None
) -> FirstOrderFeatures:
    return FirstOrderFeatures(task, granted(task, wanted), selection, max_features)
