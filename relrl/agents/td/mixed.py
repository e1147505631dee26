"""The mixed learner of Ng and Petrick (2021), and with it their modes of transfer."""

from __future__ import annotations

import inspect
import os
from typing import TYPE_CHECKING, Any, Self, TypeVar

from relrl import arguments
from relrl.agents.td.agent import TdAgent, episode_count
from relrl.agents.td.first_order import FirstOrderAgent
from relrl.agents.td.ground import GroundAgent
from relrl.agents.td.session import FOREVER, Role
from relrl.errors import InputError
from relrl.features.explanation import Explanation

if TYPE_CHECKING:
    import networkx

    from relrl.reasoning.contexts.context import Context

_Part = TypeVar("_Part", FirstOrderAgent, GroundAgent)


class MixedAgent(TdAgent):
    """A first-order and a ground approximation, which learn from the same steps, each from its own errors.

    It acts by their sum (Equation 12) or, with `combine="switch"`, by the first-order one for `switch_at` episodes and
    then by the ground one (Equation 13). `agent` is used, not copied, and goes on learning unless `update` is false.
    By default the ground part is new, and has the settings of `agent`. A dict of settings stands for a new part.
    """

    def __init__(
        self,
        agent: FirstOrderAgent | dict[str, Any] | None = None,
        *,
        combine: str = "sum",
        update: bool = True,
        switch_at: int | None = None,
        ground: GroundAgent | dict[str, Any] | None = None,
    ) -> None:
        self.first_order = _part(FirstOrderAgent, {} if agent is None else agent)
        if not isinstance(update, bool):
            raise InputError(f"update must be True or False, not {update!r}.")
        lifted = self.first_order.estimator
        self.ground = _part(GroundAgent, lifted.options._asdict() if ground is None else ground)
        early, late = _acting(combine, switch_at)
        super().__init__(Role(lifted, update, early), Role(self.ground.estimator, True, late))
        self._mixing = {"combine": combine, "update": update, "switch_at": early.stop if combine == "switch" else None}

    def settings(self) -> dict[str, Any]:
        return {"agent": self.first_order.settings(), **self._mixing, "ground": self.ground.settings()}

    def snapshot(self) -> dict[str, Any]:
        parts = {"first_order": self.first_order.snapshot(), "ground": self.ground.snapshot()}
        return {**self._mixing, "episodes": self.episodes, **parts}

    @classmethod
    def restored(cls, snapshot: dict[str, Any]) -> Self:
        lifted, ground = FirstOrderAgent.restored(snapshot["first_order"]), GroundAgent.restored(snapshot["ground"])
        agent = cls(lifted, ground=ground, **{name: snapshot[name] for name in ("combine", "update", "switch_at")})
        agent.episodes = episode_count(snapshot)
        return agent

    @property
    def contexts(self) -> list[Context]:
        return self.first_order.contexts

    @property
    def feature_count(self) -> int:
        return self.first_order.feature_count + self.ground.feature_count

    @property
    def lattice(self) -> networkx.DiGraph:
        """The first-order part's. The other is `ground.lattice`."""
        return self.first_order.lattice

    def explain(self, top: int = 5, draw: str | os.PathLike[str] | None = None) -> Explanation:
        """Both parts, one after the other. The drawing is of the first-order part."""
        lifted = self.first_order.explain(top, draw)
        return Explanation(f"First-order part. {lifted}\n\nGround part. {self.ground.explain(top)}", lifted.graph)


def _part(kind: type[_Part], given: object) -> _Part:
    if isinstance(given, dict) and given.keys() <= inspect.signature(kind).parameters.keys():
        return kind(**given)
    if not isinstance(given, kind):
        raise InputError(f"MixedAgent needs a {kind.__name__} here, or its settings, not {given!r}.")
    return given


def _acting(combine: str, switch_at: int | None) -> tuple[range, range]:
    """The episodes in which each part counts towards the policy."""
    if combine == "switch":
        episode = min(arguments.whole("switch_at", 750 if switch_at is None else switch_at), FOREVER)
        return range(episode), range(episode, FOREVER)
    if combine != "sum":
        raise InputError(f"combine must be 'sum' or 'switch', not {combine!r}.")
    if switch_at is not None:
        raise InputError("switch_at applies only with combine='switch'.")
    return range(FOREVER), range(FOREVER)
