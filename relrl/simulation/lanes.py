"""A row of float32 numbers that kernels compute with as one value, in the processor's vector registers.

Rows add, subtract, multiply and divide, with each other and with numbers. A table of rows is a 2-D array.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ALIGNMENT = 64


class _RowType(types.Type):
    pass


_ROW = _RowType("Row")
register_model(_RowType)(lambda manager, row: models.PrimitiveModel(manager, row, _VECTOR))


def new_table(rows: int) -> np.ndarray:
    """Zeros, with no row across two cache lines."""
    spare = np.zeros(rows * LANES + _ALIGNMENT, np.float32)
    start = -spare.ctypes.data % _ALIGNMENT // spare.itemsize
    return spare[start : start + rows * LANES].reshape(rows, LANES)


def _as_rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """A number fills every lane."""

    def as_row(value: Any, given: Any) -> Any:
        if given == _ROW:
            return value
        first = builder.insert_element(_VECTOR(None), context.cast(builder, value, given, types.float32), _lane(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return list(map(as_row, arguments, signature.args))


def _lane(number: int) -> Any:
    return ir.IntType(32)(number)


def _define_operator(instruction: str, *functions: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*_as_rows(context, builder, signature, arguments), flags=["contract"])

    for function in functions:
        type_callable(function)(lambda _: lambda one, other: _ROW if _ROW in (one, other) else None)
        for operands in ((_RowType, _RowType), (_RowType, types.Number), (types.Number, _RowType)):
            lower_builtin(function, *operands)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul)
_define_operator("fdiv", operator.truediv)


def _lanewise(result: Any, emit: Callable[..., Any], *operands: Any) -> Any:
    return result(*operands), lambda context, builder, *call: emit(builder, *_as_rows(context, builder, *call))


@intrinsic
def filled(_: Any, number: Any) -> Any:
    return _lanewise(_ROW, lambda _, row: row, number)


@intrinsic
def if_greater(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", one, other), then, otherwise)

    return _lanewise(_ROW, emit, one, other, then, otherwise)


@intrinsic
def any_greater(_: Any, one: Any, other: Any) -> Any:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", one, other), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return _lanewise(types.boolean, emit, one, other)


@intrinsic
def total(_: Any, row: Any) -> Any:
    def emit(builder: Any, row: Any) -> Any:
        for half in (LANES >> n for n in range(1, LANES.bit_length())):
            partners = ir.VectorType(ir.IntType(32), LANES)([lane ^ half for lane in range(LANES)])
            row = builder.fadd(row, builder.shuffle_vector(row, row, partners))
        return builder.extract_element(row, _lane(0))

    return _lanewise(types.float32, emit, row)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(table.shape, 0))
    return builder.bitcast(builder.gep(table.data, [builder.mul(row, row.type(LANES))]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    return _ROW(table, row), lambda context, builder, *call: builder.load(_pointer(context, builder, *call), align=4)


@intrinsic
def store(_: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=4)

    return types.void(table, row, _ROW), emit


@intrinsic
def add_to(_: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments)
        builder.store(builder.fadd(builder.load(pointer, align=4), arguments[2], flags=["contract"]), pointer, align=4)

    return types.void(table, row, _ROW), emit
