"""A saved belief, brought back: its states are expanded again in their order, and what was learnt is laid over that.

The links and trees that kernels follow are therefore always the planner's own work, never a file's.
"""

from __future__ import annotations

import numpy as np

from relrl.grounding.layout import Layout
from relrl.planning.optimistic.belief import NONE, Belief, belief_with_room
from relrl.planning.optimistic.expansion import expand
from relrl.planning.optimistic.guide import Bridge
from relrl.planning.optimistic.planner import Planner
from relrl.planning.optimistic.saved_belief import COLUMNS, Saved, draw_arrays, named_points
from relrl.planning.tables import check_states, table_of, with_room
from relrl.simulation.jit import entry
from relrl.simulation.stepping import World

_ENDINGS_CHECKED = 32
"""Enough to notice that the goal has changed."""


class MisfitError(Exception):
    """The belief was saved from a task with other states, actions or outcomes."""


def regrow(planner: Planner, saved: Saved) -> None:
    """Fills a new planner from a belief that has passed `check_belief`."""
    guide, owners = planner.guide, saved["choices"]["state"]
    check_states(len(saved["truths"]), guide.knowledge.ground.layout.width, "The saved model")
    rows = _rows(guide.knowledge.ground.layout, saved)
    for ending in np.flatnonzero(saved["states"]["terminal"])[:_ENDINGS_CHECKED]:
        _require(guide.ends(rows[ending]))
    _seed(planner, rows, saved)
    order, done = owners[np.sort(np.unique(owners, return_index=True)[1])].astype(np.int64), np.zeros(1, np.int64)
    while not planner.run(_expand_all, guide.truth.world, order, done):
        pass
    belief = planner.belief
    _require(belief.table.size[0] == len(rows))
    places = _lay_choices(belief, saved, _places([str(action) for action in guide.actions], saved["actions"]))
    planner.belief = _with_edges(belief, saved["edges"], places)
    _lay_states(planner.belief, saved, places)


def _require(condition: object) -> None:
    if not condition:
        raise MisfitError


def _places(names: list[str], wanted: list[str]) -> np.ndarray:
    """The place of each wanted name among the names, or NONE."""
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(name, NONE) for name in wanted], np.int64)


def _rows(layout: Layout, saved: Saved) -> np.ndarray:
    region, rows = layout.state, np.zeros((len(saved["truths"]), layout.width), np.int64)
    for column, bit in enumerate(_places([str(atom) for atom in region.booleans], saved["atoms"])):
        holders = np.flatnonzero(saved["truths"][:, column // 8] & 1 << column % 8)
        _require(bit != NONE or not len(holders))
        rows[holders, bit // 64] |= np.int64(1) << bit % 64
    columns = _places(saved["variables"], [str(atom) for atom in region.words])
    objects = _places(layout.objects, saved["objects"])
    for (atom, word), column in zip(region.words.items(), columns, strict=True):
        _require(column != NONE)
        numbers, kind = saved["numbers"][:, column].astype(float), layout.model.fluents[atom.name].range
        if kind not in ("int", "real"):
            _require(np.isin(numbers, _places(saved["objects"], list(layout.model.types[kind]))).all())
            _require((numbers >= 0).all())
            numbers = objects[numbers.astype(int)].astype(float)
        rows[:, word] = numbers.view(np.int64)
    return rows


def _seed(planner: Planner, rows: np.ndarray, saved: Saved) -> None:
    """Numbers the states and the draws as they were."""
    guide, belief, (labels, branches) = planner.guide, planner.belief, draw_arrays(saved["draws"])
    if len(labels):
        _require(saved["draws"]["points"] == named_points(guide))
        names_objects = not all(guide.points[point].general for point in set(labels[:, 0]))
        _require(not names_objects or saved["objects"] == guide.knowledge.ground.layout.objects)
    belief = planner.belief = belief_with_room(belief._replace(table=table_of(rows), label_table=table_of(labels)))
    belief.agenda["rated"] = len(rows)
    if len(labels):
        belief.labels[: len(labels)] = belief.points[labels[:, 0]]
        belief.network.branches[: len(labels)] = branches


@entry
def _expand_all(_: World, knowledge: World, __: Bridge, belief: Belief, order: np.ndarray, done: np.ndarray) -> bool:
    while done[0] < len(order):
        belief.agenda[0].expanding = order[done[0]]
        if not expand(knowledge, belief):
            return False
        done[0] += 1
    return True


def _matching(grown: list[np.ndarray], saved: list[np.ndarray]) -> np.ndarray:
    """For each saved row, the grown one with the same keys."""
    ours, theirs = np.lexsort(grown), np.lexsort(saved)
    _require(all(np.array_equal(x[ours], y[theirs]) for x, y in zip(grown, saved, strict=True)))
    return ours[np.argsort(theirs)]


def _lay_choices(belief: Belief, saved: Saved, actions: np.ndarray) -> np.ndarray:
    """Gives the place of each saved choice."""
    choices = belief.network.choices[: belief.agenda["choices"][0]]
    columns = {**saved["choices"], "action": actions[saved["choices"]["action"]]}
    places = _matching([choices["action"], choices["state"]], [columns["action"], columns["state"]])
    for name in COLUMNS["choices"]:
        choices[name][places] = columns[name]
    return places


def _with_edges(belief: Belief, saved: Saved, places: np.ndarray) -> Belief:
    """The saved edges, which include those that only experience found, replace the grown ones and keep their order."""
    network, agenda, columns = belief.network, belief.agenda[0], {**saved, "choice": places[saved["choice"]]}
    grown, foreseen = network.edges[1 : agenda["edges"]], np.flatnonzero(columns["foreseen"])
    keys = "reward", "target", "choice"
    numbers = np.append(0, 1 + foreseen[_matching([columns[x][foreseen] for x in keys], [grown[x] for x in keys])])
    network.nodes["edge"][: agenda["nodes"]] = numbers[network.nodes["edge"][: agenda["nodes"]]]
    agenda["edges"] = 1 + len(columns["choice"])
    network = network._replace(edges=with_room(network.edges, agenda["edges"]))
    edges = network.edges[1 : agenda["edges"]]
    for name in COLUMNS["edges"]:
        edges[name] = columns[name]
    edges["source"] = network.choices["state"][edges["choice"]]
    _link(edges["choice"], network.choices["first_edge"], edges["next"])
    _link(edges["target"], network.states["into"], edges["next_into"])
    return belief._replace(network=network)


def _link(owners: np.ndarray, heads: np.ndarray, nexts: np.ndarray) -> None:
    """Lists each owner's entries, which are numbered from 1, latest first."""
    order = np.argsort(owners, kind="stable")
    heads[:], nexts[:] = 0, 0
    nexts[order[1:]] = np.where(np.diff(owners[order]) == 0, order[:-1] + 1, 0)
    np.maximum.at(heads, owners, np.arange(1, len(owners) + 1, dtype=heads.dtype))


def _lay_states(belief: Belief, saved: Saved, places: np.ndarray) -> None:
    states, agenda, columns = belief.network.states[: belief.table.size[0]], belief.agenda[0], saved["states"]
    _require(np.array_equal(states["expanded"] | columns["terminal"], columns["expanded"]))
    for name in COLUMNS["states"]:
        states[name] = columns[name]
    states["best"] = np.append(places, NONE)[columns["best"]]
    states["choices"][columns["terminal"]] = 0
    states["potential"] = columns.get("potential", np.where(columns["terminal"], 0, belief.rules["ceiling"]))
    states["searched"] = columns["searched"] * (saved["revisions"] % 2**31)
    agenda["first_queued"], agenda["last_queued"] = _list(saved["queue"], states["queued"], states["next_queued"])
    agenda["postponed"], _ = _list(saved.get("postponed", []), states["postponed"], states["next_postponed"])
    agenda["expanded"] = columns["expanded"].sum()
    agenda["era"] = agenda["epoch"] = saved["revisions"]


def _list(numbers: np.ndarray, is_listed: np.ndarray, nexts: np.ndarray) -> tuple[int, int]:
    """Links these states, and no others. Gives the first and the last."""
    is_listed[:] = False
    is_listed[numbers], nexts[numbers] = True, np.append(numbers, NONE)[1:]
    return (numbers[0], numbers[-1]) if len(numbers) else (NONE, NONE)
