"""A program as machine code, for long runs. It gives the interpreter's results, bit for bit."""

from __future__ import annotations

import itertools
from collections import Counter, namedtuple
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from relrl.grounding import instructions as ops
from relrl.simulation import tracing
from relrl.simulation.interpreter import function_caller, perform, sample_caller
from relrl.simulation.tracing import REAL, WORD, Array, Frame, Symbol, Table, traced

_Instruction = namedtuple("_Instruction", ["op", "a", "b", "c", "mask", "want"])
_Span = tuple[int, int]

_ENTRY = ir.FunctionType(ir.VoidType(), [WORD.as_pointer(), WORD, WORD])
_SUBROUTINE = ir.FunctionType(tracing.TRUTH, [WORD.as_pointer()])
"""It tells whether it failed."""
_JUMPS = range(ops.JUMP_IF_MATCH, ops.GAUSS + 1)
_INTRINSICS = {"sqrt": "sqrt", "floor": "floor", "ceil": "ceil", "round": "rint"}
"""The functions that the processor has an instruction for."""


class NativeCode:
    """`entries` holds the address of each route's code, which lasts as long as this object."""

    def __init__(self, program: ops.Program) -> None:
        code, unit = program.code, _Unit(program)
        routes = [tuple(map(tuple, code.spans[x:y].tolist())) for x, y in itertools.pairwise(code.routes.tolist())]
        names = {spans: f"route{number}" for number, spans in enumerate(dict.fromkeys(routes))}
        for spans, name in names.items():
            _Function(unit, ir.Function(unit.module, _ENTRY, name)).write(spans)
        while unit.unwritten:
            start = unit.unwritten.pop()
            stop = next(n for n in itertools.count(start) if unit.instructions[n].op == ops.RETURN)
            _Function(unit, unit.subroutines[start]).write([(start, stop)])
        with global_compiler_lock:
            self._engine = _compiled(unit.module)
            self.entries = [self._engine.get_function_address(names[spans]) for spans in routes]


def _compiled(source: ir.Module) -> Any:
    host = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    module = binding.parse_assembly(str(source))
    passes = binding.create_pass_builder(host, binding.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    engine = binding.create_mcjit_compiler(module, host)
    engine.finalize_object()
    return engine


class _Unit:
    """What the functions of one program share."""

    def __init__(self, program: ops.Program) -> None:
        self.module = ir.Module()
        self.module.triple = binding.get_process_triple()
        self.instructions = list(map(_Instruction._make, program.code.instructions.tolist()))
        addresses = program.code.constants
        self.constants = dict(zip(addresses.tolist(), program.frame.view(np.float64)[addresses].tolist(), strict=True))
        self.tables = program.code.tables
        self.jumps_to = Counter(x.c for x in self.instructions if x.op in _JUMPS)
        self._scratch = program.scratch
        self._cells = {x.a + n for x in self.instructions if x.op == ops.CALL for n in range(ops.CELL_WORDS)}
        self.subroutines: dict[int, ir.Function] = {}
        self.unwritten: list[int] = []

    def is_local(self, address: int) -> bool:
        return address >= self._scratch and address not in self._cells

    def subroutine(self, start: int) -> ir.Function:
        if start not in self.subroutines:
            self.subroutines[start] = ir.Function(self.module, _SUBROUTINE, f"subroutine{start}")
            self.subroutines[start].linkage = "internal"
            self.unwritten.append(start)
        return self.subroutines[start]


class _Function:
    def __init__(self, unit: _Unit, function: ir.Function) -> None:
        function.attributes.add("nounwind")
        function.args[0].add_attribute("noalias")
        self._unit, self._function = unit, function
        self._builder = builder = ir.IRBuilder(function.append_basic_block())
        self._frame = frame = Frame(builder, unit.constants, unit.is_local)
        self._labels: dict[int, ir.Block] = {}
        tables = Table(unit.tables)
        self._context = SimpleNamespace(
            instructions=unit.instructions,
            tables=Array(tables, REAL),
            table_words=Array(tables, WORD),
            words=Array(frame, WORD),
            values=Array(frame, REAL),
            trail=None,
        )
        self._perform = traced(perform, {"apply_function": self._apply_function, "draw": self._draw})

    def _apply_function(self, function: int, x: Any, y: Any) -> Symbol:
        if name := _INTRINSICS.get(ops.FUNCTIONS[function]):
            return tracing.intrinsic(self._builder, name, x)
        return self._call_out(function_caller().address, [WORD(function)], x, y)

    def _draw(self, _words: Any, _values: Any, _trail: Any, sampler: int, x: Any, y: Any) -> Symbol:
        """A sampler reads only the first word of its frame, so it is lent a frame of one word."""
        builder, words = self._builder, self._context.words
        lent = cgutils.alloca_once_value(builder, words[ops.RANDOM].value)
        sample = self._call_out(sample_caller().address, [lent, WORD(sampler)], x, y)
        words[ops.RANDOM] = Symbol(builder, builder.load(lent))
        return sample

    def _call_out(self, address: int, leading: list[ir.Value], *numbers: Any) -> Symbol:
        """Calls a kernel that loops or branches on data, and so cannot be traced."""
        builder = self._builder
        args = [*leading, *(tracing.convert(builder, number, REAL) for number in numbers)]
        function = builder.inttoptr(WORD(address), ir.FunctionType(REAL, [arg.type for arg in args]).as_pointer())
        return Symbol(builder, builder.call(function, args))

    def write(self, spans: Sequence[_Span]) -> None:
        for counter, stop in spans:
            self._labels = {}
            while counter != stop:
                if counter in self._labels or self._unit.jumps_to[counter]:
                    self._enter(counter)
                counter = self._translate(counter)
            if stop in self._labels:
                self._enter(stop)
        self._leave(False)

    def _label(self, address: int) -> ir.Block:
        if address not in self._labels:
            self._labels[address] = self._function.append_basic_block()
        return self._labels[address]

    def _enter(self, address: int) -> None:
        """Begins a block that other blocks jump to, so nothing is known of the frame."""
        self._frame.forget()
        self._builder.branch(self._label(address))
        self._builder.position_at_end(self._label(address))

    def _go_on(self, block: ir.Block | None = None) -> None:
        self._builder.position_at_end(block or self._function.append_basic_block())

    def _leave(self, failed: bool) -> None:
        self._frame.flush()
        if self._function.ftype is _ENTRY:
            self._builder.ret_void()
        else:
            self._builder.ret(tracing.TRUTH(failed))

    def _translate(self, counter: int) -> int:
        """Emits one instruction, and gives the address of the one below it."""
        now, builder = self._unit.instructions[counter], self._builder
        following = self._perform(self._context, counter)
        if now.op == ops.FAIL:
            self._leave(True)
            self._go_on()
            return counter + 1
        if isinstance(following, int) and now.op != ops.JUMP:
            return following
        self._frame.flush()
        if now.op == ops.CALL:
            self._call(following.cases[0], now.c)
        elif now.op == ops.SKIP:
            switch = builder.switch(following.value, self._label(counter + 1))
            for address in range(counter + 2, counter + 1 + now.c):
                switch.add_case(WORD(address), self._label(address))
            self._go_on()
        else:
            self._jump(following, counter + 1)
        return counter + 1

    def _jump(self, following: Any, below: int) -> None:
        onwards = self._function.append_basic_block()
        if isinstance(following, int):
            self._builder.branch(self._label(following))
        else:
            condition, *targets = following.cases
            self._builder.cbranch(condition.value, *(onwards if x == below else self._label(x) for x in targets))
        self._go_on(onwards)

    def _call(self, is_fresh: Symbol, start: int) -> None:
        builder = self._builder
        call, failure, onwards = (self._function.append_basic_block() for _ in range(3))
        builder.cbranch(is_fresh.value, onwards, call)
        self._go_on(call)
        builder.cbranch(builder.call(self._unit.subroutine(start), self._function.args[:1]), failure, onwards)
        self._go_on(failure)
        self._leave(True)
        self._go_on(onwards)
        self._frame.forget()
