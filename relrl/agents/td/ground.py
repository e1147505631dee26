"""The ground learner, which is the baseline of Ng and Petrick (2021)."""

from relrl.agents.td.estimator import DEFAULT, Estimator, Options
from relrl.agents.td.linear import LinearAgent
from relrl.features.ground import GroundFeatures
from relrl.features.snapshots import Snapshot

_XI_PER_MEAN_REWARD = 7.5
"""A steady reward biases every early error alike. With less, all pairs seem relevant, and a table results."""


class GroundAgent(LinearAgent):
    """SARSA(λ) over ground state fluents that iFDD+ conjoins, with weights for each ground action. It learns one task.

    `xi` is the relevance at which a conjunction is added, while there are fewer than `max_features` features.
    By default it is three quarters of the largest reward so far, or 7.5 times the mean reward if that is more.
    """

    def __init__(
        self,
        *,
        alpha: float = DEFAULT.alpha,
        gamma: float = DEFAULT.gamma,
        lam: float = DEFAULT.lam,
        xi: float | None = None,
        max_features: int | None = None,
    ) -> None:
        super().__init__(
            Estimator(GroundFeatures.of, Options(alpha, gamma, lam, xi, max_features), _XI_PER_MEAN_REWARD)
        )

    def _restored_features(self, snapshot: Snapshot) -> GroundFeatures:
        return GroundFeatures.restored(snapshot)
