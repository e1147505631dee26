"""The agents of Grześ and Kudenko (2010), *PAC-MDP Learning with Knowledge-based Admissible Models*.

`model` is "ao", "fsa" or None, and `hidden` names the static predicates that the agent does not know. `gamma` and
`vmax` are derived from the task unless given. The search stops imagining new states once it holds `lookahead`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from relrl import arguments
from relrl.agents.pac.agent import LOOKAHEAD, ModelBasedAgent
from relrl.errors import InputError
from relrl.planning.optimistic.belief import BEST_OUTCOME, INTERVAL, PRIOR, SHAPED, UNINFORMED
from relrl.planning.optimistic.estimates import BEB_BONUS, MBIE_BONUS
from relrl.planning.optimistic.knowledge_settings import Bounds, KnowledgeSettings, knowledge_settings
from relrl.planning.optimistic.potentials import Potential

_DEFAULT_M = 5
_NEVER = 2**31 - 1
_PSEUDO_COUNTS = {"ao": 1, "fsa": 3, None: 0}


class RmaxAgent(ModelBasedAgent):
    """Rates a state and action by its knowledge until it has tried them `m` times, and by its counts from then on.

    In place of `m`, `epsilon` and `delta` ask that each probability be within ε with confidence 1 - δ. `bounds` give
    the interval model, and `rho` the paper's unsound rescaling of rewards. `potential`, a function that is at least a
    state's value, gives reward shaping, with a model in the way of section 7. `update=False` freezes counts at `m`.
    """

    def __init__(
        self,
        model: str | None = "ao",
        m: int | None = None,
        hidden: Iterable[str] = (),
        *,
        bounds: Bounds | None = None,
        rho: float = 1.0,
        potential: Potential | None = None,
        epsilon: float | None = None,
        delta: float | None = None,
        update: bool = True,
        gamma: float | None = None,
        vmax: float | None = None,
        lookahead: int = LOOKAHEAD,
    ) -> None:
        if m is not None and (epsilon, delta) != (None, None):
            raise InputError("give either m, or epsilon and delta to derive it from.")
        if (epsilon, delta) == (None, None):
            self.m = m = _DEFAULT_M if m is None else arguments.whole("m", m, 1)
        else:
            epsilon, delta = arguments.number("epsilon", epsilon, 1e-9, 1), arguments.number("delta", delta, 1e-300, 1)
            self.m = hoeffding_samples(epsilon, delta)
        settings = knowledge_settings(model, hidden, rho, bounds, gamma, vmax)
        rules = {"optimism": _optimism(settings, potential), "m": min(self.m, _NEVER), "update": bool(update)}
        super().__init__(settings, rules, lookahead, potential, m=m, epsilon=epsilon, delta=delta, update=bool(update))


class MbieAgent(ModelBasedAgent):
    """MBIE-EB: trusts its counts after one try, plus a bonus of β/√n for the first `m_b` tries (None: for ever)."""

    def __init__(
        self,
        model: str | None = "ao",
        beta: float = 0.4,
        hidden: Iterable[str] = (),
        *,
        m_b: int | None = 5,
        bounds: Bounds | None = None,
        rho: float = 1.0,
        potential: Potential | None = None,
        gamma: float | None = None,
        vmax: float | None = None,
        lookahead: int = LOOKAHEAD,
    ) -> None:
        settings = knowledge_settings(model, hidden, rho, bounds, gamma, vmax)
        beta, m_b = _checked_bonus(beta, m_b)
        rules = {"optimism": _optimism(settings, potential), **_bonus(MBIE_BONUS, beta, m_b)}
        super().__init__(settings, rules, lookahead, potential, beta=beta, m_b=m_b)


class BebAgent(ModelBasedAgent):
    """BEB: a bonus of β/(1 + n). Knowledge is a prior: one count for each AO outcome, or three for the FSA outcome."""

    def __init__(
        self,
        model: str | None = "ao",
        beta: float = 0.3,
        hidden: Iterable[str] = (),
        *,
        m_b: int | None = 5,
        rho: float = 1.0,
        potential: Potential | None = None,
        gamma: float | None = None,
        vmax: float | None = None,
        lookahead: int = LOOKAHEAD,
    ) -> None:
        settings = knowledge_settings(model, hidden, rho, None, gamma, vmax)
        prior = {"optimism": PRIOR if model else UNINFORMED, "pseudo_count": _PSEUDO_COUNTS[model]}
        beta, m_b = _checked_bonus(beta, m_b)
        super().__init__(settings, {**prior, **_bonus(BEB_BONUS, beta, m_b)}, lookahead, potential, beta=beta, m_b=m_b)


class GoAgent(BebAgent):
    """Greedy optimistic: BEB without a bonus."""

    def __init__(
        self,
        model: str | None = "ao",
        hidden: Iterable[str] = (),
        *,
        rho: float = 1.0,
        potential: Potential | None = None,
        gamma: float | None = None,
        vmax: float | None = None,
        lookahead: int = LOOKAHEAD,
    ) -> None:
        super().__init__(model, 0, hidden, rho=rho, potential=potential, gamma=gamma, vmax=vmax, lookahead=lookahead)


def hoeffding_samples(epsilon: float, delta: float) -> int:
    """The least m with 2 exp(-2 m ε²) ≤ δ."""
    return math.ceil(math.log(2 / delta) / (2 * epsilon**2))


def _optimism(settings: KnowledgeSettings, potential: Potential | None) -> int:
    if settings.bounds is not None:
        return INTERVAL
    return UNINFORMED if settings.model is None else BEST_OUTCOME if potential is None else SHAPED


def _checked_bonus(beta: float, m_b: int | None) -> tuple[float, int | None]:
    return arguments.number("beta", beta, 0, 1e300), None if m_b is None else arguments.whole("m_b", m_b, 1)


def _bonus(kind: int, beta: float, m_b: int | None) -> dict[str, float]:
    return {"bonus": kind, "beta": beta, "m_b": min(m_b or _NEVER, _NEVER), "m": 1, "update": True}
