"""How kernels are compiled and cached, and the bit operations that numba lacks."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (relrl[\w.]*) import (\w*)", re.MULTILINE)


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module's source, and of all that it imports from relrl."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if path.is_file():
        source = path.read_text(encoding="utf-8")
        digest.update(source.encode())
        for package, name in _IMPORT.findall(source):
            digest.update((_fingerprint(package) + _fingerprint(f"{package}.{name}")).encode())
    return digest.hexdigest()[:12]


def _widened(argument: Any) -> Any:
    return numba.int64 if isinstance(argument, numba.types.Integer) else numba.types.unliteral(argument)


def _compiled(function: Function, **options: bool | str) -> Function:
    # numba names its cache file after the function, and would not notice a change to a callee in another file.
    function.__qualname__ += "_" + _fingerprint(function.__module__)
    # Kernels never allocate, so they can do without reference counts, which would cost more than their work.
    dispatcher = numba.njit(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)(function)
    # Left alone, numba compiles a callee again for each constant, and each kind of integer, that it is called with.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, keywords: template(list(map(_widened, types)), keywords)
    return cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """A kernel that Python calls. It is cached on disk, and lets other threads run."""
    return _compiled(function, cache=True, nogil=True)


def kernel(function: Function) -> Function:
    """A kernel that other kernels call."""
    return _compiled(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """A kernel so small or so hot that a call, which copies every array's header, would cost too much."""
    return _compiled(function, no_cpython_wrapper=True, inline="always")


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, args: builder.ctpop(*args)


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word that is not 0."""
    return numba.int64(numba.int64), lambda context, builder, _, args: builder.cttz(
        *args, context.get_constant(numba.boolean, True)
    )


@intrinsic
def shift_right(_: Any, word: Any, places: Any) -> Any:
    """Shifts zeros in, whatever the sign."""
    return numba.int64(numba.int64, numba.int64), lambda _, builder, __, args: builder.lshr(*args)


class _CompileNotice(event.Listener):
    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("relrl."):
            self.told = True
            print("relrl: compiling kernels. This happens once, and takes some seconds.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
