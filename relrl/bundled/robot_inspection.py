"""Random problems of Robot Inspection."""

from relrl.bundled.arguments import whole_number
from relrl.bundled.draws import Draws
from relrl.bundled.files import DEFAULT_HORIZON, Files, rddl_files


def inspection(*, locations: int = 5, objects: int = 6, horizon: int = DEFAULT_HORIZON, seed: int = 0) -> Files:
    """The robot starts calibrated at the dock, and the tower is elsewhere. An object may lie at any location."""
    places = [f"p{number + 1}" for number in range(whole_number("locations", locations, 2))]
    names = [f"o{number + 1}" for number in range(whole_number("objects", objects, 1))]
    draws = Draws(seed)
    dock, tower = draws.shuffled(places)[:2]
    return rddl_files(
        "inspection",
        f"inspection_{locations}_{objects}_seed{seed}",
        objects={"pos": places, "obj": names},
        non_fluents=[
            f"DOCK({dock})",
            f"TOWER({tower})",
            *(f"OBJECT_AT({name}, {draws.choice(places)})" for name in names),
        ],
        initial_state=[f"robotAt({dock})", "calibrated"],
        horizon=horizon,
    )
