"""The operations on words that numba lacks, for kernels and for machine code alike."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic


def _primitive(emit: Callable[..., Any]) -> Any:
    """An operation on words, from a function that emits it with an LLVM builder. `tracing` calls that as `.emit`."""

    def signature(count: int) -> Any:
        return numba.int64(*[numba.int64] * count), lambda _, builder, __, args: emit(builder, *args)

    unary = emit.__code__.co_argcount == 2
    operation = intrinsic((lambda _, x: signature(1)) if unary else (lambda _, x, y: signature(2)))
    operation.emit = emit
    return operation


@_primitive
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_primitive
def lowest_bit(builder: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not 0."""
    return builder.cttz(word, ir.IntType(1)(1))


@_primitive
def shift_right(builder: Any, word: Any, places: Any) -> Any:
    """Shifts zeros in, whatever the sign."""
    return builder.lshr(word, places)


@_primitive
def gather_bits(builder: Any, word: Any, mask: Any) -> Any:
    """The bits of a word that a mask selects, side by side from the lowest place up."""
    if _has_gather_instruction():
        signature = ir.FunctionType(word.type, [word.type] * 2)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, "llvm.x86.bmi.pext.64"), [word, mask]
        )
    gathered, left = (cgutils.alloca_once_value(builder, x) for x in (word.type(0), mask))
    with cgutils.for_range(builder, builder.ctpop(mask)) as loop:
        rest = builder.load(left)
        bit = builder.and_(builder.lshr(word, builder.cttz(rest, ir.IntType(1)(1))), word.type(1))
        builder.store(builder.or_(builder.load(gathered), builder.shl(bit, loop.index)), gathered)
        builder.store(builder.and_(rest, builder.sub(rest, word.type(1))), left)
    return builder.load(gathered)


@cache
def _has_gather_instruction() -> bool:
    """AMD's first two Zen generations have it, but slower than a loop."""
    features = (
        binding.get_host_cpu_features().flatten() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
    )
    return "+bmi2" in features and binding.get_host_cpu_name() not in ("znver1", "znver2")


def _wide_product(builder: Any, one: Any, other: Any) -> tuple[Any, Any]:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(one, wide), builder.zext(other, wide))
    return builder.trunc(builder.lshr(product, wide(64)), one.type), builder.trunc(product, one.type)


@_primitive
def high_product(builder: Any, one: Any, other: Any) -> Any:
    """The upper half of the unsigned 128-bit product."""
    return _wide_product(builder, one, other)[0]


@_primitive
def folded_product(builder: Any, one: Any, other: Any) -> Any:
    """The two halves of that product, joined by exclusive or."""
    return builder.xor(*_wide_product(builder, one, other))
