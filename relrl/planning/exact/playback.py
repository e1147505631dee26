"""The episode loop of a solved task."""

from typing import NamedTuple

import numpy as np

from relrl.grounding import instructions as ops
from relrl.planning.tables import Table, find
from relrl.simulation import episodes
from relrl.simulation.episodes import Log
from relrl.simulation.jit import entry
from relrl.simulation.stepping import World


class Decisions(NamedTuple):
    """At step t, state s takes the choice `choices[rows[t] + s]`. The last row serves all later steps."""

    choices: np.ndarray
    rows: np.ndarray


@entry
def play(world: World, log: Log, table: Table, decisions: Decisions, actions: np.ndarray) -> bool:
    """Returns false in a state for which there is no decision."""
    while episodes.has_step(world, log):
        row = decisions.rows[min(log.steps[log.cursor[episodes.EPISODE]], len(decisions.rows) - 1)]
        state = find(table, world.machine.words, ops.STATE)
        if state < 0 or row + state >= len(decisions.choices) or decisions.choices[row + state] < 0:
            return False
        episodes.take(world, log, actions[decisions.choices[row + state]])
    return True
