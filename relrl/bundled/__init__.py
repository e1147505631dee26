"""The bundled tasks, and generators of their domains' problems at any size."""

from collections.abc import Callable

from relrl.bundled.files import Files
from relrl.bundled.reconnaissance import recon

__all__ = ["TASKS", "Files", "recon"]

TASKS: dict[str, Callable[[int], Files]] = {
    "recon-3": lambda seed: recon(size=3, objects=5, seed=seed),
    "recon-6": lambda seed: recon(size=4, objects=6, seed=seed),
}
