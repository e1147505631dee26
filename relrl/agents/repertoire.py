"""A task's actions, taken apart into the parts that have features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from relrl import limits
from relrl.agents.joint_choice import IDLE, SETTING, Menu
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.headroom import building_graphs
from relrl.grounding.idleness import busy_options
from relrl.grounding.program import listed_program
from relrl.model.atoms import NOOP, Action
from relrl.simulation.engine import Engine
from relrl.simulation.state import State
from relrl.simulation.task import Task, require_discrete_mdp


class Repertoire:
    """An action has `width` parts: each fluent that it sets, and the no-op for the rest.

    With `skip_idle`, the engine does not offer PPDDL actions where they do nothing.
    """

    def __init__(self, task: Task, skip_idle: bool = False) -> None:
        require_discrete_mdp(task)
        ground, cpfs = task.ground, task.ground.cpfs
        # A diagram's best path may break a constraint that it does not enforce, so such a task's actions are listed.
        self.engine = task.engine(useful_only=ground.has_short_list or bool(cpfs and cpfs.joint.unenforced))
        if self.engine.actions is None:
            assert cpfs
            edges = (edge for node in cpfs.joint.nodes for edge in node)
            found = [cpfs.action({x.fluent: x.value}) if x.fluent and x.value is not None else NOOP for x in edges]
            self.width = max(1, cpfs.joint.most_settings())
        else:
            found = [Action((setting,)) for action in self.engine.actions for setting in action.settings]
            self.width = max([1, *(len(action.settings) for action in self.engine.actions)])
        self.parts = list(dict.fromkeys([NOOP] * bool(cpfs) + found))
        self._numbers = {part: number for number, part in enumerate(self.parts)}
        if skip_idle and not cpfs:
            self.engine = _busy_engine(ground) or self.engine
        is_diagram, listed = self.engine.actions is None, self.engine.actions or ()
        self._rows = np.array(list(map(self.row, [NOOP] if is_diagram else listed)), np.int32).reshape(-1, self.width)
        self._edge_parts = np.array([self._numbers[part] for part in found] if is_diagram else [], np.int32)
        self._settings = np.array([_setting(task, part) for part in self.parts] if is_diagram else [], SETTING)

    def row(self, action: Action) -> list[int]:
        """A part that learners never consider does no better than the no-op, and counts as one."""
        numbers = [self._numbers[part] for x in action.settings if (part := Action((x,))) in self._numbers]
        return (numbers + [IDLE] * self.width)[: self.width]

    def on_offer(self, task: Task, state: State) -> tuple[Sequence[Action], np.ndarray]:
        """Takes up a state in the engine's world, and gives its actions with their rows."""
        self.engine.visit(task.words(state))
        if self.engine.actions is not None:
            offered = self.engine.offered(self.engine.world)
            return [self.engine.actions[number] for number in offered], self._rows[offered]
        actions = task.applicable(state)
        limits.LISTED_ACTIONS.check(getattr(actions, "size", 0), "Rating every action of this state")
        return actions, np.array([self.row(action) for action in actions], np.int32).reshape(-1, self.width)

    def new_menu(self) -> Menu:
        rows, nodes = self._rows.copy(), self.engine.program.diagram.nodes
        return Menu(rows, self._edge_parts, self._settings, np.zeros(len(self._settings)), np.zeros(nodes))


def _busy_engine(ground: GroundTask) -> Engine | None:
    """None if no action is ever idle."""
    with building_graphs():
        every = ground.options(False)
        if (busy := busy_options(ground.terms, every)) == every:
            return None
        return Engine(ground, listed_program(ground, busy), [option.action for option in busy])


def _setting(task: Task, part: Action) -> tuple[int, int, int]:
    layout = task.ground.layout
    for atom, value in part.settings:
        return layout.action.holding(atom, layout.encode(value))
    return 0, 0, 0
