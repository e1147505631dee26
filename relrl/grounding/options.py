"""An action with all that the simulator needs to offer and apply it."""

from collections.abc import Sequence
from typing import NamedTuple

from relrl.grounding.terms import Term
from relrl.model.atoms import Action


class Option(NamedTuple):
    action: Action
    condition: Term
    statements: Sequence[Term] | None
    """None where folding the cpfs anew for each action would take too long."""
