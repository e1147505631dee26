"""An agent of one approximation, whose features users can read."""

from __future__ import annotations

import os
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Self

from relrl import arguments
from relrl.agents.td.agent import TdAgent, episode_count
from relrl.agents.td.estimator import Estimator
from relrl.agents.td.session import Role
from relrl.errors import PreconditionError
from relrl.features.approximation import Approximation
from relrl.features.explanation import Explanation, explain
from relrl.features.snapshots import Snapshot

if TYPE_CHECKING:
    import networkx


class LinearAgent(TdAgent):
    def __init__(self, estimator: Estimator) -> None:
        super().__init__(Role(estimator))
        self.estimator = estimator

    def settings(self) -> dict[str, Any]:
        return self.estimator.options._asdict()

    def snapshot(self) -> dict[str, Any]:
        return {"settings": self.settings(), "episodes": self.episodes} | self.estimator.snapshot()

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        agent = cls._from_settings(snapshot["settings"])
        agent.episodes = episode_count(snapshot)
        agent.estimator.restore(snapshot, agent._restored_features)
        return agent

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(**settings)

    @abstractmethod
    def _restored_features(self, snapshot: Snapshot) -> Approximation: ...

    @property
    def feature_count(self) -> int:
        """Single literals and conjunctions, over all actions."""
        return len(self.estimator.features.lattice) if self.estimator.features else 0

    @property
    def lattice(self) -> networkx.DiGraph:
        """A copy, with edges from parents to conjunctions. A node has `.action`, `.literals` and a `weight`."""
        import networkx

        return self.estimator.features.lattice.graph() if self.estimator.features else networkx.DiGraph()

    def explain(self, top: int = 5, draw: str | os.PathLike[str] | None = None) -> Explanation:
        """The `top` heaviest features of each action, as text. `draw` names an image file for their lattice."""
        if not self.estimator.features:
            raise PreconditionError("the agent has nothing to explain: it has not seen a task yet.")
        explanation = explain(self.estimator.features, arguments.whole("top", top, 1), self.estimator.baseline)
        if draw is not None:
            explanation.draw(draw)
        return explanation
