"""Relational reinforcement learning on RDDL and PPDDL tasks.

`__init__.pyi` lists the public names. Each is imported at its first use, since numba and gymnasium are slow to import.
"""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "gymnasium" in sys.modules:
    import relrl.environments  # noqa: F401
