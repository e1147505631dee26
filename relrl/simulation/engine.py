"""A task's compiled program, with the checks that the kernels leave to Python."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from relrl import limits
from relrl.collector import paused_collector
from relrl.errors import PreconditionError
from relrl.grounding import instructions as ops
from relrl.grounding.ground_task import GroundTask
from relrl.grounding.program import diagram_program, listed_program
from relrl.grounding.program_size import size
from relrl.model.atoms import Action
from relrl.simulation import calls
from relrl.simulation.draws import TRAIL_COLUMNS
from relrl.simulation.interpreter import Context, interpreter
from relrl.simulation.joint_sampling import new_census
from relrl.simulation.machine import Machine
from relrl.simulation.pinning import bound, pin
from relrl.simulation.stepping import World

_FIRST_ROWS = 64
_WORDS_PER_OUTCOME = 32
"""An outcome with a wider state counts as several towards the limit."""
_TRAIL_LENGTH = 1024
_STEPS_PER_COMPILE = 100_000
"""Compiling an instruction of a short program takes about as long as interpreting it this many times."""
_DOUBLING_LENGTH = 1_000
"""In a program of this length it takes twice as long."""
_EMPTY_COMPILE = 50
"""Compiling any program takes as long as compiling this many instructions more."""
_LONGEST_COMPILED = 8_000


class Engine:
    """`actions` lists the program's actions by number. It is None where they are kept as a diagram."""

    def __init__(self, ground: GroundTask, program: ops.Program, actions: Sequence[Action] | None = None) -> None:
        self.ground, self.program, self.actions = ground, program, actions
        self.numbers = {action: number for number, action in enumerate(self.actions or ())}
        self._local = threading.local()
        self._entries = np.full(len(self.program.code.routes) - 1, interpreter().address)
        self._native: object = None
        self._compiling = threading.Lock()
        self.steps_taken = 0

    @classmethod
    def of_dynamics(cls, ground: GroundTask, listed: bool, useful_only: bool) -> Engine:
        if ground.cpfs and not listed:
            return cls(ground, diagram_program(ground, ground.cpfs))
        options = ground.options(useful_only)
        return cls(ground, listed_program(ground, options), [option.action for option in options])

    def new_world(self, seed: int = 0) -> World:
        program, words = self.program, self.program.frame.copy()
        words[ops.RANDOM] = np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)[0]
        frame = words, words.view(np.float64), np.zeros((_TRAIL_LENGTH, TRAIL_COLUMNS), np.int64)
        code = program.code
        context = pin(
            Context(code.instructions, code.tables, code.tables.view(np.int64), code.routes, code.spans, *frame)
        )
        machine = Machine(*frame, self._entries, context, interpreter().address)
        offered = np.zeros(program.action_count + 1, np.int32)
        offered[: len(program.gate.unconditional)] = program.gate.unconditional
        return World(machine, program.gate, program.diagram, offered, new_census(program.diagram), program.width)

    @cached_property
    def _break_even(self) -> float:
        step, total = size(self.program)
        cost = _STEPS_PER_COMPILE * (total + _EMPTY_COMPILE) * (1 + total / _DOUBLING_LENGTH)
        return cost / (step + 1) if total <= _LONGEST_COMPILED else math.inf

    def expect(self, steps: float) -> None:
        """Compiles the program to machine code, if that pays over this many steps. No result changes."""
        if not self._native and len(self.program.code.instructions) <= _LONGEST_COMPILED and steps >= self._break_even:
            from relrl.simulation.native import NativeCode

            with self._compiling, paused_collector():
                if self._native is None:
                    self._native = NativeCode(self.program)
                    self._entries[:] = self._native.entries

    @property
    def world(self) -> World:
        """This thread's own world, for questions about single states."""
        if not hasattr(self._local, "world"):
            self._local.world, self._local.calls = self.new_world(), {}
        return self._local.world

    def _call(self, kernel: Any, *numbers: int) -> Any:
        """Runs one of `calls` in this thread's world."""
        if kernel not in self._local.calls:
            self._local.calls[kernel] = bound(kernel, self.world)
        return self._local.calls[kernel](*numbers)

    def check(self, world: World) -> None:
        """Raises the fault that a kernel left, if any."""
        if fault := int(world.machine.words[ops.FAULT]):
            world.machine.words[ops.FAULT] = 0
            raise self.ground.faults.error(fault, world.machine.values[ops.CULPRIT])

    def state_words(self, world: World, steps_on: int = 0) -> np.ndarray:
        """The world's state, or with `steps_on=1` its next state, as a view."""
        start = ops.STATE + steps_on * world.width
        return world.machine.words[start : start + world.width]

    def place(self, world: World, action: Action) -> int:
        """The action's number, or -1 if it is never applicable. A diagram's action is written to the frame."""
        if self.actions is not None:
            return self.numbers.get(action, -1)
        self.ground.check_concurrency(action)
        region = self.ground.layout.action
        world.machine.words[region.start : region.stop] = self.ground.action_words(action)
        return 0

    def action_at(self, world: World, number: int) -> Action:
        """The reverse of `place`."""
        if self.actions is not None:
            return self.actions[number]
        assert self.ground.cpfs
        region = self.ground.layout.action
        words = world.machine.words[region.start : region.stop]
        return self.ground.cpfs.action_in(words)

    def visit(self, state: np.ndarray, action: Action | None = None) -> bool:
        """Takes up a state in this thread's world, and tells whether it offers the action."""
        world = self.world
        self.load(state)
        offered = self._call(calls.visit, -1 if action is None else self.place(world, action))
        self.check(world)
        return offered

    def load(self, state: np.ndarray) -> None:
        """Puts a state in this thread's world, without asking anything of it."""
        self.state_words(self.world)[:] = state

    def open_edges(self) -> list[list[bool]]:
        """For each node of the diagram, which of its edges are open in the state that was taken up last."""
        assert self.ground.cpfs
        guards = self.program.diagram.edges["guard"]
        flags = iter((self.world.machine.words[guards >> 6] >> (guards & 63) & 1).astype(bool).tolist())
        return [list(itertools.islice(flags, len(edges))) for edges in self.ground.cpfs.joint.nodes]

    def sample(self, route: int, generator: np.random.Generator) -> float:
        """Computes a random next state from the state that was taken up last, and gives the reward."""
        world = self.world
        world.machine.words[ops.RANDOM] = generator.integers(2**63)
        self._call(calls.sample_successor, route)
        self.check(world)
        return float(world.machine.values[ops.REWARD])

    def random_action(self, generator: np.random.Generator) -> Action:
        """One that is applicable in the state that was taken up last."""
        world = self.world
        world.machine.words[ops.RANDOM] = generator.integers(2**63)
        number = self._call(calls.sample_action)
        self.check(world)
        return self.action_at(world, number)

    def offered(self, world: World) -> list[int]:
        return sorted(world.offered[: world.machine.words[ops.CANDIDATES]].tolist())

    def route(self, state: np.ndarray, action: Action) -> int:
        """Takes up a state, and gives the route of an action that must be applicable there."""
        if not self.visit(state, action):
            raise self.refusal(self.world, action)
        return ops.FIRST_ACTION + self.numbers.get(action, 0)

    def refusal(self, world: World, action: Action) -> PreconditionError:
        if world.machine.words[ops.ENDING]:
            return PreconditionError(f"{action} is not applicable: the episode has ended in this state.")
        return self.ground.violation(self.state_words(world), action)

    def outcomes(self, route: int) -> dict[tuple[float, bytes], float]:
        """The probability of each reward and next state, from the state that was taken up last."""
        merged = dict[tuple[float, bytes], float]()
        for rows in self._outcome_rows(route):
            for (probability, reward), row in zip(rows[:, :2].view(np.float64).tolist(), rows[:, 2:], strict=True):
                key = reward, row.tobytes()
                merged[key] = merged.get(key, 0.0) + probability
        return merged

    def _outcome_rows(self, route: int) -> list[np.ndarray]:
        """All that `calls.list_outcomes` gives, in chunks of doubling size."""
        world, chunks, is_full = self.world, list[np.ndarray](), True
        while is_full:
            rows = np.empty((_FIRST_ROWS << len(chunks), 2 + world.width), np.int64)
            count = calls.list_outcomes(world, route, rows, bool(chunks))
            self.check(world)
            chunks.append(rows[:count])
            is_full, weight = count == len(rows), max(1, world.width / _WORDS_PER_OUTCOME)
            limits.OUTCOMES.check(sum(map(len, chunks)) * weight, "The list of successors")
        return chunks
