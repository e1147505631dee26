"""The first-order learner of Ng and Petrick (2021)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from relrl.agents.td.estimator import DEFAULT, Estimator, Options
from relrl.agents.td.linear import LinearAgent
from relrl.errors import InputError
from relrl.features import evaluation
from relrl.features.approximation import Parts
from relrl.features.first_order import FirstOrderFeatures
from relrl.features.snapshots import Snapshot, names
from relrl.reasoning.contexts import ContextLike, granted, parse_wish, wishes
from relrl.reasoning.contexts.context import Context, Wish
from relrl.simulation.task import Task

_SELECTIONS = {"specific": evaluation.SPECIFIC, "optimistic": evaluation.OPTIMISTIC, "any": evaluation.ANY}


class FirstOrderAgent(LinearAgent):
    """SARSA(λ) over lifted features that iFDD+ conjoins. Once trained, it acts on any instance of its domain.

    `context` is as for `relrl.contexts`; by default it is those that suit the first task. `substitution` selects among
    the groundings of the free variables: `"specific"` (Equation 11), `"optimistic"` (Equation 10) or `"any"` (OR).
    `xi` is the relevance at which a conjunction is added, while there are fewer than `max_features` features.
    By default it is three quarters of the largest reward so far, so that the scale of rewards does not matter.
    With `concepts`, features also say whether some or all of an object's neighbours have each property.
    With `baseline`, values start at that of a reward which every step has, such as a step cost, rather than at 0.
    """

    def __init__(
        self,
        context: ContextLike = None,
        *,
        alpha: float = DEFAULT.alpha,
        gamma: float = DEFAULT.gamma,
        lam: float = DEFAULT.lam,
        xi: float | None = None,
        max_features: int | None = None,
        free_variables: bool = True,
        substitution: str = "any",
        concepts: bool = False,
        baseline: bool = True,
    ) -> None:
        if not isinstance(substitution, str) or substitution not in _SELECTIONS:
            raise InputError(f"substitution must be one of {', '.join(map(repr, _SELECTIONS))}, not {substitution!r}.")
        for name, flag in (("free_variables", free_variables), ("concepts", concepts), ("baseline", baseline)):
            if not isinstance(flag, bool):
                raise InputError(f"{name} must be True or False, not {flag!r}.")
        wanted = wishes(context)
        if wanted and not free_variables:
            raise InputError("a context binds free variables, so it does not apply with free_variables=False.")
        self._wanted, self._substitution, self._concepts, self._baseline = wanted, substitution, concepts, baseline
        self._selection = _SELECTIONS[substitution] if free_variables else None
        lay_out = partial(_lay_out, wanted if free_variables else [], self._selection, concepts)
        super().__init__(Estimator(lay_out, Options(alpha, gamma, lam, xi, max_features), baseline=baseline))

    def settings(self) -> dict[str, Any]:
        """A context that was given as a file appears as the text of its rules.

        `baseline` appears only if it is off, since experiment folders know an agent by its settings.
        """
        return {
            "context": None if self._wanted is None else list(map(str, self._wanted)),
            **super().settings(),
            "free_variables": self._selection is not None,
            "substitution": self._substitution,
            "concepts": self._concepts,
            **({} if self._baseline else {"baseline": False}),
        }

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Self:
        """A saved context is text, even if it looks like the name of a file."""
        texts = settings["context"]
        return cls(**{**settings, "context": None if texts is None else list(map(parse_wish, names(texts)))})

    def _restored_features(self, snapshot: Snapshot) -> FirstOrderFeatures:
        return FirstOrderFeatures.restored(self._selection, snapshot)

    @property
    def contexts(self) -> list[Context]:
        """Those in use, once the agent has seen a task."""
        return list(self.estimator.features.contexts) if self.estimator.features else []


def _lay_out(
    wanted: Sequence[Wish] | None, selection: int | None, concepts: bool, task: Task, _: Parts, max_features: int | None
) -> FirstOrderFeatures:
    return FirstOrderFeatures.of(task, granted(task, wanted), selection, concepts, max_features)
