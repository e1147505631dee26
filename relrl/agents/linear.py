"""An agent of one approximation, whose features users can read."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from relrl import arguments
from relrl.agents.estimator import Estimator
from relrl.agents.td import Role, TdAgent
from relrl.errors import PreconditionError
from relrl.features.explanation import Explanation, explain

if TYPE_CHECKING:
    import networkx


class LinearAgent(TdAgent):
    def __init__(self, estimator: Estimator) -> None:
        super().__init__(Role(estimator))
        self.estimator = estimator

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
        explanation = explain(self.estimator.features, arguments.whole("top", top, 1))
        if draw is not None:
            explanation.draw(draw)
        return explanation
