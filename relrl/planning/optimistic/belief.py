"""An agent's model of the states that it has met or imagined, in arrays of records that kernels link by number.

Entry 0 of the edges and of the nodes is unused, so 0 ends their lists. NONE ends a list of states.
"""

from __future__ import annotations

import copy
from typing import NamedTuple

import numpy as np

from relrl.planning.tables import Table, copy_start, table_with_room, with_room
from relrl.simulation.jit import inline

NONE = -1
MOST_VISITS = 2**30 - 1
UNINFORMED, SHAPED, BEST_OUTCOME, INTERVAL, PRIOR = range(5)
"""How an unknown choice is rated: at its state's potential, at its successors' best, as its best outcome, by the most
hopeful probabilities within bounds, or by pseudo-counts."""


def _record(reals: str = "", wholes: str = "", flags: str = "", whole: str = "i4") -> np.dtype:
    kinds = (reals, "f8"), (wholes, whole), (flags, "?")
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


STATE = _record(
    "value potential",
    "first_choice choices best into next_queued next_postponed next_fallen falls next_searched searched",
    "expanded visited queued postponed idle",
)
"""`into` heads the list of incoming edges. `idle` says that the reward may stay 0 for ever from here."""
CHOICE = _record("value reward reward_sum samples", "state action first_edge tree visits due", "known barred")
"""`samples` is the visits with any pseudo-counts. The estimate is brought up to date when the visits reach `due`."""
EDGE = _record("weight reward count", "target source choice next next_into tally", "foreseen")
"""`weight` is the probability that planning uses. `reward` is what the knowledge says, if it has `foreseen` this."""
NODE = _record("worth share", "label size edge source next_use tally")
"""A choice's draws form a tree, stored parents first. A leaf has an edge, and NONE for its label."""
LABEL = _record("", "point branches first_use stamp", "hidden")
"""A choice point under one condition, or one hidden atom."""
BRANCH = _record("low high doubt", "trials hits due", whole="i8")
RULES = _record(
    "discount floor ceiling toll least_cost tolerance relative slack lure band "  # See ValueRange.
    "rho pseudo_count beta "  # The paper's settings
    "surprise hidden_surprise "  # The evidence that an interval, and a verdict on a hidden atom, need
    "own_discount most_per_step most_at_goal",  # The task's own, for the countdown
    "optimism bonus m m_b lookahead horizon most_entries",
    "all_outcomes update lifted may_idle has_potential",
    whole="i8",
)
"""What stays the same while an agent learns a task."""
AGENDA = _record(
    "level highest_postponed",  # The lower end of the band in hand, and a bound on the values below it
    "choices edges nodes expanded rated "  # How many there are. The rated states have their potential.
    "first_queued last_queued postponed focus fallen patience backups restarts "  # Revision
    "epoch "  # The changes of value so far
    "tips eager next_eager next_listed effort era "  # Search
    "expanding depth "  # Expansion: the state in hand, and the open draws of its tree
    "stamp swept "  # Lifted counts, and the countdown
    "work",  # What is left of the slice
    "has_news",
    whole="i8",
)
"""How much of each array is in use, and where the planner stopped."""


class Network(NamedTuple):
    """All that a backup reads."""

    states: np.ndarray
    choices: np.ndarray
    edges: np.ndarray
    nodes: np.ndarray
    branches: np.ndarray


class Belief(NamedTuple):
    """`branches` has a row for each of the `labels`, which starts as its point's row of `point_branches`.

    `goal` is two masks over a state: the atoms that the goal wants false, and those that it wants true. `stages` belong
    to the countdown, whose last sweep covered the agenda's `swept` states.
    """

    network: Network
    table: Table
    label_table: Table
    labels: np.ndarray
    points: np.ndarray
    point_branches: np.ndarray
    rules: np.ndarray
    agenda: np.ndarray
    walk: np.ndarray
    path: np.ndarray
    goal: np.ndarray
    stages: np.ndarray


@inline
def has_room(belief: Belief) -> bool:
    """Whether any one outcome can be added."""
    agenda, network = belief.agenda[0], belief.network
    return (
        belief.table.size[0] < len(network.states)
        and agenda.choices < len(network.choices)
        and agenda.edges < len(network.edges)
        and agenda.nodes + len(belief.path) < len(network.nodes)
        and belief.label_table.size[0] + len(belief.path) < len(belief.labels)
    )


def belief_with_room(belief: Belief) -> Belief:
    agenda, network, deepest = belief.agenda[0], belief.network, len(belief.path) + 1
    table, label_table = table_with_room(belief.table, 2), table_with_room(belief.label_table, deepest)
    network = Network(
        with_room(network.states, len(table.rows)),
        with_room(network.choices, agenda["choices"] + 1),
        with_room(network.edges, agenda["edges"] + 1),
        with_room(network.nodes, agenda["nodes"] + deepest),
        with_room(network.branches, len(label_table.rows)),
    )
    labels = with_room(belief.labels, len(label_table.rows))
    return belief._replace(network=network, table=table, label_table=label_table, labels=labels)


def belief_copy(belief: Belief) -> Belief:
    """Only the entries in use are copied, so the spare room takes no memory."""
    agenda, network = belief.agenda[0], Network._make(np.zeros(x.shape, x.dtype) for x in belief.network)
    used = belief.table.size[0], agenda["choices"], agenda["edges"], agenda["nodes"], belief.label_table.size[0]
    for new, old, count in zip(network, belief.network, used, strict=True):
        copy_start(new, old[:count])
    return Belief(network, *copy.deepcopy(belief[1:]))
