"""What a planner has learnt, as columns that refer to names. The knowledge is left out: it follows from the task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from relrl.grounding.layout import Layout
from relrl.planning.optimistic.belief import BRANCH, NONE
from relrl.planning.optimistic.guide import Guide
from relrl.planning.optimistic.planner import Planner

Saved: TypeAlias = dict[str, Any]

COLUMNS = {
    "states": {"value": "f", "best": "i", "expanded": "b", "visited": "b", "idle": "b"},
    "choices": {
        **dict.fromkeys(["state", "action", "visits", "due"], "i"),
        **dict.fromkeys(["value", "reward", "reward_sum", "samples"], "f"),
        **dict.fromkeys(["known", "barred"], "b"),
    },
    "edges": {"choice": "i", "target": "i", "reward": "f", "weight": "f", "count": "f", "foreseen": "b"},
}
"""The fields that are saved as they are, with their kinds of dtype."""
BRANCH_COLUMNS = {"low": "f", "high": "f", "doubt": "f", "trials": "i", "hits": "i", "due": "i"}


def saved_belief(planner: Planner) -> Saved:
    """A state whose expansion was interrupted is saved as if that had not begun."""
    planner.rate_new_states()
    guide, belief = planner.guide, planner.belief
    network, agenda = belief.network, belief.agenda[0]
    states, edges = network.states[: belief.table.size[0]], network.edges[1 : agenda["edges"]]
    finished = agenda["choices"] - (0 if agenda["expanding"] == NONE else states["choices"][agenda["expanding"]])
    records = {"states": states, "choices": network.choices[:finished], "edges": edges[edges["choice"] < finished]}
    saved: Saved = {name: {x: records[name][x].copy() for x in columns} for name, columns in COLUMNS.items()}
    saved["states"]["terminal"] = states["expanded"] & (states["choices"] == 0)
    saved["states"]["searched"] = states["searched"] == agenda["epoch"] % 2**31
    if belief.rules["has_potential"]:
        saved["states"]["potential"] = states["potential"].copy()
    return {
        "problem": guide.problem,
        "actions": [str(action) for action in guide.actions],
        **_named_states(guide.knowledge.ground.layout, belief.table.rows[: len(states)]),
        **saved,
        "draws": saved_draws(planner),
        "queue": _listed(agenda["first_queued"], states["next_queued"]),
        "postponed": _listed(agenda["postponed"], states["next_postponed"]),
        "revisions": int(agenda["epoch"]),
    }


def _named_states(layout: Layout, rows: np.ndarray) -> Saved:
    region = layout.state
    return {
        "atoms": [str(atom) for atom in region.booleans],
        "truths": rows.astype("<i8").view(np.uint8)[:, : -(-len(region.booleans) // 8)].copy(),
        "variables": [str(atom) for atom in region.words],
        "numbers": rows.view(np.float64)[:, list(region.words.values())].copy(),
        "objects": list(layout.objects),
    }


def _listed(first: int, nexts: np.ndarray) -> np.ndarray:
    numbers = [first]
    while numbers[-1] != NONE:
        numbers.append(nexts[numbers[-1]])
    return np.array(numbers[:-1], np.int32)


def named_points(guide: Guide) -> list[Saved]:
    return [{"owner": x.owner, "branches": list(x.branches), "hidden": x.hidden} for x in guide.points]


def saved_draws(planner: Planner, general_only: bool = False) -> Saved:
    """The bounds and counts of each choice point under each condition."""
    guide, belief = planner.guide, planner.belief
    rows = belief.label_table.rows[: belief.label_table.size[0]]
    kept = np.flatnonzero([guide.points[point].general or not general_only for point in rows[:, 0]])
    return {
        "points": named_points(guide),
        "point": rows[kept, 0],
        "condition": rows[kept, 1].view(np.float64),
        **{name: belief.network.branches[name][kept] for name in BRANCH_COLUMNS},
    }


def draw_arrays(draws: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `saved_draws`: the rows of the table of labels, and their branches."""
    branches = np.zeros(draws["low"].shape, BRANCH)
    for name in BRANCH_COLUMNS:
        branches[name] = draws[name]
    return np.column_stack([draws["point"].astype(np.int64), draws["condition"].astype(float).view(np.int64)]), branches
