"""The bundled tasks, and generators of their domains' problems at any size."""

from collections.abc import Callable

from relrl.bundled.academic_advising import advising
from relrl.bundled.files import Files, packaged_text
from relrl.bundled.mazes import cell_coordinates, maze, maze_from_map
from relrl.bundled.reconnaissance import recon
from relrl.bundled.robot_inspection import inspection
from relrl.bundled.triangle_tireworld import tireworld

__all__ = [
    "TASKS",
    "Files",
    "advising",
    "cell_coordinates",
    "inspection",
    "maze",
    "maze_from_map",
    "recon",
    "tireworld",
]

# The paper draws a problem for each run in Recon and Inspection only, so the others ignore the seed.
TASKS: dict[str, Callable[[int], Files]] = {
    "tireworld-3": lambda seed: tireworld(size=2),
    "tireworld-6": lambda seed: tireworld(size=3),
    "advising-3": lambda seed: advising(levels=5, courses_per_level=3, required=4, prerequisites=23),
    "advising-5": lambda seed: advising(levels=5, courses_per_level=4, required=8, prerequisites=33),
    "recon-3": lambda seed: recon(size=3, objects=5, seed=seed),
    "recon-6": lambda seed: recon(size=4, objects=6, seed=seed),
    "inspection-small": lambda seed: inspection(locations=5, objects=6, seed=seed),
    "inspection-large": lambda seed: inspection(locations=7, objects=7, seed=seed),
    "maze-25": lambda seed: maze_from_map(packaged_text("maze-25.txt")),
    "maze-25-open": lambda seed: maze_from_map(packaged_text("maze-25-open.txt")),
}
