"""Which concepts drove a decision: each one's value times the slope of the chosen action's lead."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from relrl.agents.policy import scores
from relrl.agents.policy.network import Network, concept_matrix
from relrl.agents.policy.weights import transposed
from relrl.concepts.catalogue import TRUE
from relrl.concepts.derivatives import Tape
from relrl.concepts.language import sort_name
from relrl.model.atoms import Action
from relrl.simulation.lanes import LANES, new_table


@dataclass(frozen=True, repr=False)
class Reasons:
    """`concepts` pairs names with how much of the action's lead over the average part on offer they account for."""

    action: Action
    concepts: list[tuple[str, float]]

    def __repr__(self) -> str:
        lines = [f"  {share:+8.2f}  {name}" for name, share in self.concepts]
        verdict = "because of:" if lines else "though no concept sets it apart from any other action on offer."
        return "\n".join([f"{self.action}, {verdict}", *lines])


def reasons(network: Network, actor: scores.Actor, members: np.ndarray, action: Action, top: int) -> Reasons:
    """The actor has just decided on the action."""
    choice, shares = actor.choice, defaultdict[str, float](float)
    offered, taken = choice.offered[1 : 1 + choice.offered[0]], network.repertoire.row(action)
    choice.usage[offered] = -len(taken) / len(offered)
    np.add.at(choice.usage, taken, 1)
    for weights in members:
        tape = Tape(
            new_table(len(actor.circuit.rows)), transposed(weights), new_table(len(weights)), actor.places.first_row
        )
        scores.score(actor, weights, False)
        scores.add_gradient(actor, weights, tape, network.verdicts[0], 0.0)
        # A row of weights times its gradient is the sum, over the nodes, of its input times that input's slope.
        by_row = network.directory.named((weights * tape.gradient).sum(axis=1) / len(members))
        for sort, names in network.lexicon.concepts.items():
            for number, name in enumerate(names):
                label = f"{name}, of a {sort_name(sort)}" if sort else name
                shares[label] += (name != TRUE) * float(by_row[concept_matrix(sort, number // LANES)][number % LANES])
        for entry, meaning in network.signals.channels.meanings.items():
            shares[meaning] += float(by_row[entry][0])
    heaviest = sorted(shares.items(), key=lambda pair: -abs(pair[1]))[:top]
    return Reasons(action, [pair for pair in heaviest if abs(pair[1]) > 1e-6])
