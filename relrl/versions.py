"""The versions that results depend on."""

import platform
from functools import cache
from importlib import metadata


@cache
def versions() -> dict[str, str]:
    packages = {name: _version(name) for name in ("relrl", "numpy", "numba", "clingo")}
    return packages | {"python": platform.python_version()}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
