"""Relational reinforcement learning on RDDL and PPDDL tasks.

`__init__.pyi` lists the public names. Each is imported at its first use, since numba is slow to import.
"""

import lazy_loader

from relrl.collector import paused_collector

with paused_collector():
    import relrl.environments  # noqa: F401  (registers the names that gymnasium.make takes)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = paused_collector()(__getattr__)
