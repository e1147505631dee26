"""Random problems of Recon."""

from collections.abc import Iterator
from itertools import cycle

from relrl.bundled.arguments import whole_number
from relrl.bundled.draws import Draws
from relrl.bundled.files import DEFAULT_HORIZON, Files, rddl_files

# Both follow the ten instances of the 2011 competition.
_DAMAGE_PROBABILITIES = (0.25, 0.55)
_CELLS_PER_HAZARD = 12


def recon(
    *, size: int = 3, objects: int = 5, hazards: int | None = None, horizon: int = DEFAULT_HORIZON, seed: int = 0
) -> Files:
    """A `size` × `size` grid, numbered row by row from `p1`, with the agent at the base.

    Hazards and objects fall independently on the other cells, and objects share a cell only once cells run out.
    By default one cell in twelve is a hazard, and at least one.
    """
    size = whole_number("size", size, 2)
    objects = whole_number("objects", objects, 1)
    cells = [f"p{number + 1}" for number in range(size * size)]
    if hazards is None:
        hazards = max(1, len(cells) // _CELLS_PER_HAZARD)
    hazards = whole_number("hazards", hazards, 0, len(cells) - 1)

    draws = Draws(seed)
    base, *others = draws.shuffled(cells)
    hazardous, sites = others[:hazards], draws.shuffled(others)
    names = [f"o{number + 1}" for number in range(objects)]
    return rddl_files(
        "recon",
        f"recon_{size}x{size}_{objects}_seed{seed}",
        objects={"agent": ["a1"], "pos": cells, "obj": names, "tool": ["water", "life", "camera"]},
        non_fluents=[
            "WATER_TOOL(water)",
            "LIFE_TOOL(life)",
            "CAMERA_TOOL(camera)",
            *(f"DAMAGE_PROB({tool}) = {draws.uniform(*_DAMAGE_PROBABILITIES):.3f}" for tool in ("water", "life")),
            f"BASE({base})",
            *(f"HAZARD({cell})" for cell in hazardous),
            *(f"OBJECT_AT({name}, {cell})" for name, cell in zip(names, cycle(sites))),
            *(f"ADJACENT({cells[here]}, {cells[there]})" for here, there in _adjacent_cells(size)),
        ],
        initial_state=[f"agentAt(a1, {base})"],
        horizon=horizon,
    )


def _adjacent_cells(size: int) -> Iterator[tuple[int, int]]:
    for cell in range(size * size):
        row, column = divmod(cell, size)
        for to_row, to_column in (row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column):
            if 0 <= to_row < size and 0 <= to_column < size:
                yield cell, to_row * size + to_column
