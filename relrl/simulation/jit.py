"""How kernels are compiled, and the bit operations that numba lacks."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, event, sigutils
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from relrl.simulation.kernel_cache import KernelCache, version_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counts, which would cost more than their work.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def _widened(argument: Any) -> Any:
    return numba.int64 if isinstance(argument, numba.types.Integer) else numba.types.unliteral(argument)


def _versioned(function: Function) -> Function:
    """numba names its cache file after the function, and would not notice a change to a callee in another file."""
    function.__qualname__ += "_" + version_of(function.__module__)
    return function


def _cache_for(function: Callable[..., Any]) -> Any:
    """None is kept if neither the installation nor the user's cache can be written. A shared folder is not safe."""
    try:
        return KernelCache(function)
    except RuntimeError:
        _CompileNotice.when = "at each start, unless NUMBA_CACHE_DIR names a writable folder"
        return NullCache()


def _compiled(function: Function, **options: bool | str) -> Function:
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS, **options)(_versioned(function))
    # Left alone, numba compiles a callee again for each constant, and each kind of integer, that it is called with.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, keywords: template(list(map(_widened, types)), keywords)
    return cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """A kernel that Python calls. It is cached on disk, and lets other threads run."""
    dispatcher: Any = _compiled(function, nogil=True)
    dispatcher._cache = _cache_for(function)
    return dispatcher


def kernel(function: Function) -> Function:
    """A kernel that other kernels call."""
    return _compiled(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """A kernel so small or so hot that a call, which copies every array's header, would cost too much."""
    # LLVM does the inlining. numba's own types the body anew at each call site, which compiles a fifth slower.
    return _compiled(function, no_cpython_wrapper=True, forceinline=True)


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """A kernel that machine code calls by its `.address`. It is cached on disk."""
    compiled: Any = CFunc(_versioned(function), sigutils.normalize_signature(signature), {}, dict(_OPTIONS))
    compiled._cache = _cache_for(function)
    compiled.compile()
    return compiled


def primitive(emit: Callable[..., Any]) -> Any:
    """An operation on words, given by a function that emits it with an LLVM builder. That stays as its `.emit`."""

    def signature(count: int) -> Any:
        return numba.int64(*[numba.int64] * count), lambda _, builder, __, args: emit(builder, *args)

    unary = emit.__code__.co_argcount == 2
    operation = intrinsic((lambda _, x: signature(1)) if unary else (lambda _, x, y: signature(2)))
    operation.emit = emit
    return operation


@inline
def choose(condition: Any, then: Any, otherwise: Any) -> Any:
    """A conditional expression that `tracing` can follow."""
    return then if condition else otherwise


@inline
def whole(number: Any) -> Any:
    return np.int64(number)


@inline
def index(number: Any) -> Any:
    """Unsigned, so that numba does not test for a negative index."""
    return np.uint64(number)


@primitive
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@primitive
def lowest_bit(builder: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not 0."""
    return builder.cttz(word, ir.IntType(1)(1))


@primitive
def shift_right(builder: Any, word: Any, places: Any) -> Any:
    """Shifts zeros in, whatever the sign."""
    return builder.lshr(word, places)


@primitive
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


@primitive
def high_product(builder: Any, one: Any, other: Any) -> Any:
    """The upper half of the unsigned 128-bit product."""
    return _wide_product(builder, one, other)[0]


@primitive
def folded_product(builder: Any, one: Any, other: Any) -> Any:
    """The two halves of that product, joined by exclusive or."""
    return builder.xor(*_wide_product(builder, one, other))


@intrinsic
def call_address(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Calls machine code that takes three words and returns nothing."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 3)
        builder.call(builder.inttoptr(args[0], function.as_pointer()), args[1:])

    return numba.void(*[numba.int64] * 4), emit


class _CompileNotice(event.Listener):
    told, when = False, "once"

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("relrl."):
            self.told = True
            print(f"relrl: compiling kernels. This happens {self.when}, and takes some seconds.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
