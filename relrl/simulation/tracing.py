"""Runs the interpreter's own Python source on symbols that emit LLVM IR, so that its semantics is written once.

With the instruction known, every test in `perform` is decided at once, and what is left to emit is the work on data.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from relrl.grounding import instructions as ops

WORD, REAL, TRUTH = ir.IntType(64), ir.DoubleType(), ir.IntType(1)

_ON_WORDS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "and": "and_",
    "or": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "ashr",
}
_ON_REALS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_NEUTRAL = {("mul", 1), ("xor", 0), ("or", 0)}


class Symbol:
    """A value that only the running program will know. `cases` records one that `choose` made of two numbers."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value, cases: tuple[Symbol, Any, Any] | None = None) -> None:
        self.builder, self.value, self.cases = builder, value, cases

    def __neg__(self) -> Symbol:
        return _arithmetic("sub", 0, self)

    def __abs__(self) -> Symbol:
        return intrinsic(self.builder, "fabs", self)

    def __invert__(self) -> Symbol:
        return _arithmetic("xor", self, -1)

    def __bool__(self) -> bool:
        raise TypeError("a traced function must test data with choose()")


def convert(builder: ir.IRBuilder, number: Any, wanted: ir.Type) -> ir.Value:
    """A symbol or a plain number as a word or as a real, by numba's rules."""
    if not isinstance(number, Symbol):
        return wanted(float(number) if wanted == REAL else int(number))
    value = builder.zext(number.value, WORD) if number.value.type == TRUTH else number.value
    if value.type == wanted:
        return value
    return builder.sitofp(value, REAL) if wanted == REAL else builder.fptosi(value, WORD)


def intrinsic(builder: ir.IRBuilder, name: str, number: Any) -> Symbol:
    """One of LLVM's functions of a real."""
    function = builder.module.declare_intrinsic(f"llvm.{name}", [REAL], ir.FunctionType(REAL, [REAL]))
    return Symbol(builder, builder.call(function, [convert(builder, number, REAL)]))


def _unified(builder: ir.IRBuilder, *numbers: Any) -> list[ir.Value]:
    real = any(x.value.type == REAL if isinstance(x, Symbol) else isinstance(x, float) for x in numbers)
    return [convert(builder, x, REAL if real else WORD) for x in numbers]


def _operands(*numbers: Any) -> tuple[ir.IRBuilder, list[ir.Value]]:
    builder = next(x.builder for x in numbers if isinstance(x, Symbol))
    return builder, _unified(builder, *numbers)


def _arithmetic(name: str, left: Any, right: Any) -> Symbol:
    builder, (x, y) = _operands(left, right)
    for number, other in ((right, x), (left, y)):
        if not isinstance(number, Symbol) and (name, number) in _NEUTRAL:
            return Symbol(builder, other)
    return Symbol(builder, getattr(builder, (_ON_REALS if x.type == REAL else _ON_WORDS)[name])(x, y))


def _comparison(relation: str, left: Any, right: Any) -> Symbol:
    builder, (x, y) = _operands(left, right)
    on_reals = builder.fcmp_unordered if relation == "!=" else builder.fcmp_ordered  # NaN is unequal to everything.
    compare = builder.icmp_signed if x.type == WORD else on_reals
    return Symbol(builder, compare(relation, x, y))


for _name in {*_ON_WORDS, *_ON_REALS}:
    setattr(Symbol, f"__{_name}__", lambda self, other, name=_name: _arithmetic(name, self, other))
    setattr(Symbol, f"__r{_name}__", lambda self, other, name=_name: _arithmetic(name, other, self))
for _name, _relation in _COMPARISONS.items():
    setattr(Symbol, f"__{_name}__", lambda self, other, relation=_relation: _comparison(relation, self, other))


def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    if not isinstance(condition, Symbol):
        return then if condition else otherwise
    builder = condition.builder
    chosen = builder.select(condition.value, *_unified(builder, then, otherwise))
    return Symbol(builder, chosen, (condition, then, otherwise))


def _whole(number: Any) -> Any:
    return Symbol(number.builder, convert(number.builder, number, WORD)) if isinstance(number, Symbol) else int(number)


def _primitive(emit: Callable[..., ir.Value], *words: Any) -> Symbol:
    builder, operands = _operands(*words)
    return Symbol(builder, emit(builder, *operands))


def traced(kernel: Any, calls: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    """A kernel's source, with the kernels that it calls traced in turn, or replaced by those of `calls`."""
    source, replaced = kernel.py_func, {"choose": _choose, "whole": _whole, "index": _whole, **calls}
    scope = dict(source.__globals__)
    for name in set(source.__code__.co_names) & set(scope):
        if name in replaced:
            scope[name] = replaced[name]
        elif isinstance(scope[name], np.ndarray):
            scope[name] = Array(Table(scope[name]), REAL)
        elif hasattr(scope[name], "emit"):
            scope[name] = partial(_primitive, scope[name].emit)
        elif hasattr(scope[name], "py_func"):
            scope[name] = traced(scope[name], calls)
    return types.FunctionType(source.__code__, scope)


class Frame:
    """The frame while tracing. It keeps what it has read, and delays what is written until `flush`.

    A word that `is_local` becomes a variable of the function, which LLVM can keep in a register.
    """

    def __init__(self, builder: ir.IRBuilder, constants: dict[int, float], is_local: Callable[[int], bool]) -> None:
        self._builder, self._constants, self._is_local = builder, constants, is_local
        self._variables: dict[int, ir.Value] = {}
        self.known: dict[int, ir.Value] = {}
        self._unwritten: dict[int, None] = {}

    def read(self, address: Any, kind: ir.Type) -> Any:
        if isinstance(address, Symbol):
            self.flush()
            return Symbol(self._builder, self._builder.load(self._at(address, kind)))
        if address == ops.SCRIPTED:  # Machine code only ever samples.
            return 0
        if address in self._constants:
            number = self._constants[address]
            return number if kind == REAL else Symbol(self._builder, self._builder.bitcast(REAL(number), WORD))
        if address not in self.known:
            self.known[address] = self._builder.load(self._at(address, kind))
        return Symbol(self._builder, self._builder.bitcast(self.known[address], kind))

    def write(self, address: Any, kind: ir.Type, number: Any) -> None:
        value = convert(self._builder, number, kind)
        if isinstance(address, Symbol):
            self.forget()
            self._builder.store(value, self._at(address, kind))
        else:
            self.known[address], self._unwritten[address] = value, None

    def flush(self) -> None:
        for address in self._unwritten:
            self._builder.store(self.known[address], self._at(address, self.known[address].type))
        self._unwritten.clear()

    def forget(self) -> None:
        self.flush()
        self.known = {}

    def _at(self, address: Any, kind: ir.Type) -> ir.Value:
        builder = self._builder
        if isinstance(address, Symbol) or not self._is_local(address):
            return _element(builder, builder.function.args[0], address, kind)
        if address not in self._variables:
            with builder.goto_entry_block():
                self._variables[address] = builder.alloca(kind)
        return builder.bitcast(self._variables[address], kind.as_pointer())


def _element(builder: ir.IRBuilder, pointer: ir.Value, place: Any, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(pointer, [convert(builder, place, WORD)]), kind.as_pointer())


class Table:
    """An array that never changes, at a fixed address."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array

    def read(self, place: Any, kind: ir.Type) -> Any:
        if not isinstance(place, Symbol):
            return self._array.view(np.float64 if kind == REAL else np.int64)[place].item()
        pointer = WORD(self._array.ctypes.data).inttoptr(WORD.as_pointer())
        return Symbol(place.builder, place.builder.load(_element(place.builder, pointer, place, kind)))


class Array:
    """What a traced kernel sees in place of an array."""

    def __init__(self, memory: Frame | Table, kind: ir.Type) -> None:
        self._memory, self._kind = memory, kind

    def __getitem__(self, place: Any) -> Any:
        return self._memory.read(place, self._kind)

    def __setitem__(self, place: Any, number: Any) -> None:
        assert isinstance(self._memory, Frame)
        self._memory.write(place, self._kind, number)
