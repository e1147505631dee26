"""Relational reinforcement learning on RDDL and PPDDL tasks.

`__init__.pyi` lists the public names. Each is imported at its first use, since numba is slow to import.
"""

import lazy_loader

from relrl.collector import importing

with importing():
    import relrl.environments  # noqa: F401  (registers the names that gymnasium.make takes)

_imported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    with importing():
        globals()[name] = _imported(name)
    return globals()[name]
