"""How kernels are declared and compiled."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, sigutils
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc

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


class _CompileNotice(event.Listener):
    told, when = False, "once"

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("relrl."):
            self.told = True
            print(f"relrl: compiling kernels. This happens {self.when}, and takes some seconds.", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
