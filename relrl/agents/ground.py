"""The ground learner, which is the baseline of Ng and Petrick (2021)."""

from relrl.agents.estimator import Estimator
from relrl.agents.linear import LinearAgent
from relrl.agents.sarsa import Settings
from relrl.features.ground import GroundFeatures


class GroundAgent(LinearAgent):
    """SARSA(λ) over ground state fluents that iFDD+ conjoins, with weights for each ground action. It learns one task.

    `xi` is the relevance at which a conjunction is added, while there are fewer than `max_features` features.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.1,
        gamma: float = 0.9,
        lam: float = 0.95,
        xi: float = 3.0,
        max_features: int | None = None,
    ) -> None:
        super().__init__(Estimator(GroundFeatures, Settings(alpha, gamma, lam, xi), max_features))
