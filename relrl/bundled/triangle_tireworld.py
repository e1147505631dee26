"""The triangular road maps of Tireworld."""

from collections.abc import Iterator

from relrl.bundled.arguments import whole_number
from relrl.bundled.files import DEFAULT_HORIZON, Files, rddl_files


def tireworld(*, size: int = 2, horizon: int = DEFAULT_HORIZON) -> Files:
    """A triangle with 2 × `size` + 1 locations a side, to be crossed along its first row.

    The competition's instances 2n - 1 and 2n have the map of size n. The way with spares takes 4 × `size` moves
    and up to twice as many other steps, so large maps need a longer horizon.
    """
    side = 2 * whole_number("size", size, 1) + 1
    places = [(row, column) for row in range(1, side + 1) for column in range(1, side - row + 2)]
    spares = [(row, column) for row, column in places if row % 2 == 0 or (row > 1 and column in (1, side - row + 1))]
    return rddl_files(
        "tireworld",
        f"tireworld_side{side}",
        objects={"location": [_name(*place) for place in places]},
        non_fluents=[
            f"goal-location({_name(1, side)})",
            *(f"road({here}, {there})" for here, there in _roads(side)),
        ],
        initial_state=[
            f"vehicle-at({_name(1, 1)})",
            "not-flattire",
            *(f"spare-in({_name(*place)})" for place in spares),
        ],
        horizon=horizon,
    )


def _name(row: int, column: int) -> str:
    return f"la{row}a{column}"


def _roads(side: int) -> Iterator[tuple[str, str]]:
    """Each stretch of an odd row has a detour through the next row, and every other detour has one of its own."""
    for row in range(1, side, 2):
        for column in range(1, side - row + 1):
            here, onward, detour = _name(row, column), _name(row, column + 1), _name(row + 1, column)
            yield from ((here, onward), (here, detour), (detour, onward))
            if column % 2 == 1:
                apex = _name(row + 2, column)
                yield from ((detour, apex), (apex, _name(row + 1, column + 1)))
