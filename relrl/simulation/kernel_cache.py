"""numba's cache of compiled kernels, made safe against edits to a callee and against other processes."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (relrl[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def version_of(module: str) -> str:
    """Goes into the name of each of a module's kernels, which numba names their files after."""
    return _fingerprint(module) + ("checked" if numba.config.BOUNDSCHECK else "")


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module's source, and of all that it imports from relrl."""
    digest = hashlib.sha256(numba.__version__.encode())
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if path.is_file():
        source = path.read_text(encoding="utf-8")
        digest.update(source.encode())
        for package, names in _IMPORT.findall(source):
            for imported in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))):
                digest.update(_fingerprint(imported).encode())
    return digest.hexdigest()[:12]


class KernelCache(FunctionCache):
    """It replaces two of numba's private parts. Where a later numba has neither, it is numba's own cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba prepares its whole compiler before it looks in its cache, which would add half to a warm start."""
        load: Any = getattr(self, "_load_overload", super().load_overload)
        return load(sig, target_context)


class _Files:
    """An index for each signature and processor.

    With one for all, two processes could give one data file to different signatures, and later run the wrong code.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._fingerprint = folder, _fingerprint(function.__module__)
        self._module, self._name = function.__module__.rpartition(".")[2], function.__qualname__

    def _of(self, key: Any) -> IndexDataCacheFile:
        digest = hashlib.sha256(repr((key, sys.implementation.cache_tag)).encode()).hexdigest()[:12]
        return IndexDataCacheFile(str(self._folder), f"{self._module}.{self._name}-{digest}", self._fingerprint)

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # A damaged file can raise anything, and is only a miss.
            return self._of(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        """Removes what older versions of the module left. A full disk costs only a compile at the next start."""
        with suppress(OSError):
            for path in self._folder.glob(f"{self._module}.*.nb[ic]*"):
                if self._fingerprint not in path.name:
                    path.unlink(missing_ok=True)
            (files := self._of(key)).flush()
            files.save(key, data)
