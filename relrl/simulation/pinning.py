"""Calls a kernel on the same arrays again and again, without unpacking them each time.

Unpacking thirty arrays takes numba ten times as long as a step takes. So they are unpacked once, into a buffer.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from relrl.simulation.jit import entry

_BUFFER_WORDS = 1024


class Pinned(numba.types.Type):
    """The address of an unpacked value of type `content`. From Python it is passed as an integer."""

    def __init__(self, content: Any) -> None:
        self.content = content
        super().__init__(f"Pinned({content})")


register_model(Pinned)(models.OpaqueModel)


@unbox(Pinned)
def _unbox(_: Any, address: Any, context: Any) -> Any:
    return NativeValue(context.pyapi.long_as_voidptr(address))


@intrinsic
def unpin(_: Any, pinned: Any) -> Any:
    def load(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(args[0], context.get_value_type(pinned.content).as_pointer()))

    return pinned.content(pinned), load


@intrinsic
def _store(_: Any, address: Any, value: Any) -> Any:
    def store(context: Any, builder: Any, _: Any, args: Any) -> None:
        assert context.get_abi_sizeof(args[1].type) <= 8 * _BUFFER_WORDS
        builder.store(args[1], builder.inttoptr(args[0], args[1].type.as_pointer()))

    return numba.void(address, value), store


@entry
def _pin(address: int, value: Any) -> None:
    _store(address, value)


def pin(value: Any) -> np.ndarray:
    """A buffer with the value unpacked in it. The caller keeps the value's arrays alive."""
    buffer = np.zeros(_BUFFER_WORDS, np.int64)
    _pin(buffer.ctypes.data, value)
    return buffer


def bound(kernel: Any, value: Any) -> Callable[..., Any]:
    """A call of a kernel that begins with `unpin`. Its other parameters are integers."""
    buffer, integers = pin(value), [numba.int64] * (kernel.py_func.__code__.co_argcount - 1)
    call: Any = partial(kernel.compile((Pinned(numba.typeof(value)), *integers)), buffer.ctypes.data)
    call.keeps_alive = buffer, value
    return call
