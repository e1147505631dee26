"""Running one route of a program in a frame."""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from relrl.grounding import instructions as ops
from relrl.simulation.jit import inline


class Machine(NamedTuple):
    """A frame, and the code that runs in it. `words` and `values` are one array, as integers and as reals.

    `entries` holds the address of each route's code: the interpreter, until the route is compiled. Calling by address
    also keeps the interpreter out of every kernel that uses it, and so keeps their compile time short.
    """

    words: np.ndarray
    values: np.ndarray
    trail: np.ndarray
    entries: np.ndarray
    context: np.ndarray
    interpreter: int


@intrinsic
def _call_address(_: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Calls machine code that takes three words and returns nothing."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        function = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 3)
        builder.call(builder.inttoptr(args[0], function.as_pointer()), args[1:])

    return numba.void(*[numba.int64] * 4), emit


@inline
def execute(machine: Machine, route: int) -> None:
    """Runs a route. A fault is left in the frame."""
    words = machine.words
    words[ops.CLOCK] += 1
    words[ops.EPOCH] = words[ops.CLOCK]
    code = machine.interpreter if words[ops.SCRIPTED] else machine.entries[np.uint32(route)]
    _call_address(code, words.ctypes.data, machine.context.ctypes.data, route)


@inline
def holds(machine: Machine, route: int) -> bool:
    execute(machine, route)
    return machine.values[ops.RESULT] != 0
