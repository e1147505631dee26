"""A ground task to the program that the kernel runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from relrl.grounding import instructions as ops
from relrl.grounding.assembly import Assembler
from relrl.grounding.cpf_dynamics import CpfDynamics
from relrl.grounding.gate import build_gate
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.options import Option
from relrl.grounding.terms import Term

_NO_DIAGRAM = ops.Diagram(np.zeros(1, np.int32), np.zeros(0, ops.EDGE), False)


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

    def assemble(self, conditions: Sequence[Term], diagram: ops.Diagram, reserved: int) -> ops.Program:
        layout = self.task.layout
        gate = build_gate(layout, self.task.terms, conditions, lambda rest: self.add(self.test(rest)))
        assembler = Assembler(layout, self.routes, reserved)
        frame = assembler.frame()
        frame[ops.STATE : layout.next] = layout.initial_words(layout.state)
        frame[layout.defaults : layout.observation.start] = layout.initial_words(layout.action)
        return ops.Program(assembler.code(), gate, diagram, frame, layout.width, len(conditions))


def listed_program(task: GroundTask, options: Sequence[Option]) -> ops.Program:
    """A program with a route for each action."""
    routes = _Routes(task, [option.statements for option in options])
    return routes.assemble([option.condition for option in options], _NO_DIAGRAM, 0)


def diagram_program(task: GroundTask, cpfs: CpfDynamics) -> ops.Program:
    """A program with one route for all actions, which reads the action from the frame."""
    terms, joint = task.terms, cpfs.joint
    routes = _Routes(task, [cpfs.general_statements])
    guards = dict.fromkeys([terms.true, *(edge.guard for edges in joint.nodes for edge in edges)])
    addresses = {guard: address for address, guard in enumerate(guards, task.layout.size)}
    routes.routes[ops.GUARDS] = [terms.assign(terms.word(address), guard) for guard, address in addresses.items()]
    routes.routes[ops.CLEAR_ACTION] = [cpfs.clear_action()]
    routes.routes[ops.CHECK_SAMPLE] = [routes.test(terms.all(joint.unenforced))]
    routes.routes[ops.CHECK_ACTION] = [routes.test(terms.all([*cpfs.constraints, cpfs.concurrency_limit()]))]
    edges = [
        (child, addresses[guard], routes.add(fluent.setting(terms, value)) if fluent and value is not None else 0)
        for node in joint.nodes
        for child, guard, fluent, value in node
    ]
    starts = np.cumsum([0, *map(len, joint.nodes)], dtype=np.int32)
    return routes.assemble([], ops.Diagram(starts, np.array(edges, ops.EDGE), len(guards) > 1), len(guards))
