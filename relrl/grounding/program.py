"""A ground task to the program that the kernel runs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.assembly import Assembler
from relrl.grounding.cpf_dynamics import CpfDynamics
from relrl.grounding.cpf_options import BUSY_SHARE
from relrl.grounding.gate import build_gate, common_parts
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.hops import hops
from relrl.grounding.joint_actions import JointActions
from relrl.grounding.layout import words_for
from relrl.grounding.options import Option
from relrl.grounding.program_size import size
from relrl.grounding.terms import Term

_NO_WORDS = np.zeros(0, np.int64)
_NO_HOPS = ops.Hops(np.zeros(0, ops.HOP), _NO_WORDS, 0, np.zeros(0, np.uint32))
_NO_DIAGRAM = ops.Diagram(np.zeros(0, ops.EDGE), 0, 0, 0, _NO_HOPS)
_SPARSE = 6
"""Joint actions are sparse if they set at most one fluent in this many."""
_WRONG_GUESS = 20
"""The instructions that a step loses if the processor guesses the wrong route."""
_MOST_REPEATED = 1_000
"""Up to this many statements in all, each route has its own copy of them, so that they can share tables."""


class _Routes:
    """The routes of a program, in the order that `instructions` lays down."""

    def __init__(self, task: GroundTask, actions: Sequence[Sequence[Term]]) -> None:
        self.task = task
        self.routes: list[Sequence[Term]] = [[] for _ in range(ops.FIRST_ACTION)]
        self.routes[ops.START], self.routes[ops.ARRIVE] = [task.start, task.arrival], [task.arrival]
        self.routes += [[*statements, task.arrival] for statements in actions]
        self._numbers: dict[Term, int] = {}

    def add(self, statement: Term) -> int:
        if statement not in self._numbers:
            self._numbers[statement] = len(self.routes)
            self.routes.append([statement])
        return self._numbers[statement]

    def test(self, condition: Term) -> Term:
        return self.task.terms.assign(self.task.terms.word(ops.RESULT), condition)

    def set_guards(self, guards: Iterable[Term], word: int) -> dict[Term, int]:
        """Has the route GUARDS leave each condition in a bit, from a word on, and gives their addresses."""
        terms, addresses = self.task.terms, {guard: address for address, guard in enumerate(guards, 64 * word)}
        self.routes[ops.GUARDS] = [terms.do(terms.assign(terms.bit(at), guard) for guard, at in addresses.items())]
        return addresses

    def assemble(self, conditions: Sequence[Term], diagram: ops.Diagram, reserved: np.ndarray) -> ops.Program:
        """`reserved` holds the words that come straight after the layout's."""
        layout, terms = self.task.layout, self.task.terms
        is_guarded = self.task.cpfs is not None and bool(conditions)
        guards = self.set_guards(common_parts(conditions), layout.size + len(reserved)) if is_guarded else {}
        gate = build_gate(layout, terms, conditions, guards, lambda rest: self.add(self.test(rest)))
        scratch = layout.size + len(reserved) + words_for(len(guards))
        assembler = Assembler(layout.width, self.routes, scratch)
        frame = assembler.frame
        frame[ops.STATE : layout.next] = layout.initial_words(layout.state)
        frame[layout.action.start : layout.observation.start] = np.tile(layout.initial_words(layout.action), 2)
        for address, numbers in {**layout.arrays, layout.size: reserved}.items():
            frame[address : address + len(numbers)] = numbers.view(np.int64)
        return ops.Program(assembler.code, gate, diagram, frame, layout.width, len(conditions), scratch)


def listed_program(task: GroundTask, options: Sequence[Option]) -> ops.Program:
    """A program with a route for each action.

    Where the no-op already runs most cpfs, one route that reads the action is hardly longer than a route of its own,
    and is faster, since the processor need not guess which comes next.
    """
    conditions, routes = [option.condition for option in options], [option.statements for option in options]
    if task.cpfs and None in routes:
        return _general_program(task, task.cpfs, options)
    written = [route or () for route in routes]
    if task.cpfs and sum(map(len, set(map(tuple, written)))) <= _MOST_REPEATED:
        written = [[task.terms.do(route)] for route in written]
    own = _Routes(task, written).assemble(conditions, _NO_DIAGRAM, _NO_WORDS)
    if task.cpfs and routes and len(routes[0] or ()) >= BUSY_SHARE * len(task.layout.state.atoms):
        general = _general_program(task, task.cpfs, options)
        return general if size(general).step <= 2 * size(own).step + _WRONG_GUESS else own
    return own


def _general_program(task: GroundTask, cpfs: CpfDynamics, options: Sequence[Option]) -> ops.Program:
    """Each word of the action is fetched from a table, by the number of the route."""
    layout, table = task.layout, np.array([task.action_words(option.action) for option in options], np.int64).T
    columns = [layout.size + n * len(options) - ops.FIRST_ACTION for n in range(layout.action.width)]
    fetches = [task.terms.make("fetch", (), (layout.action.start + n, x, ops.ACTION)) for n, x in enumerate(columns)]
    routes = _Routes(task, [[task.terms.do([*fetches, cpfs.general_step])]] * len(options))
    return routes.assemble([option.condition for option in options], _NO_DIAGRAM, table.ravel())


def measuring_program(
    task: GroundTask, state: Sequence[Term], actions: Sequence[Sequence[Term]], numbers: np.ndarray
) -> ops.Program:
    """Routes that only fill words: one for the state, in the place of the guards', and one for each action."""
    routes = _Routes(task, [])
    routes.routes = [state if route == ops.GUARDS else [] for route in range(ops.FIRST_ACTION)] + list(actions)
    return routes.assemble([], _NO_DIAGRAM, numbers.view(np.int64))._replace(action_count=len(actions))


def diagram_program(task: GroundTask, cpfs: CpfDynamics) -> ops.Program:
    """A program with one route for all actions, which reads the action from the frame."""
    terms, joint, first_guard = task.terms, cpfs.joint, task.layout.size
    is_sparse = _SPARSE * joint.most_settings() <= len(cpfs.fluents)
    routes = _Routes(task, [[cpfs.sparse_step() if is_sparse else cpfs.general_step]])
    guards = dict.fromkeys([terms.true, *(edge.guard for edges in joint.nodes for edge in edges)])
    edges = _edges(routes, joint, routes.set_guards(guards, first_guard))
    is_legal = terms.all([*cpfs.constraints, cpfs.concurrency_limit()])
    routes.routes[ops.FRESH_ACTION] = [cpfs.fresh_action()]
    routes.routes[ops.CHECK_SAMPLE] = [routes.test(is_legal if joint.scattered else terms.all(joint.unenforced))]
    routes.routes[ops.CHECK_ACTION] = [routes.test(is_legal)]
    guard_words, paths = np.zeros(words_for(len(guards)), np.int64), hops(joint, edges, task.layout.action)
    diagram = ops.Diagram(edges, len(joint.nodes), first_guard, first_guard + len(guard_words) - 1, paths)
    return routes.assemble([], diagram, guard_words)


def _edges(routes: _Routes, joint: JointActions, addresses: Mapping[Term, int]) -> np.ndarray:
    starts, edges = list(itertools.accumulate(map(len, joint.nodes), initial=0)), []
    for node, leaving in enumerate(joint.nodes):
        for child, guard, fluent, value in leaving:
            route = routes.add(fluent.setting(routes.task.terms, value)) if fluent and value is not None else 0
            edges.append((node, child, starts[child], addresses[guard], route))
    return np.array(edges, ops.EDGE)
