"""Random curricula for Advising."""

from itertools import pairwise

from relrl.bundled.arguments import whole_number
from relrl.bundled.draws import Draws
from relrl.bundled.files import DEFAULT_HORIZON, Files, rddl_files

_MOST_PREREQUISITES = 3


def advising(
    *,
    levels: int = 5,
    courses_per_level: int = 3,
    required: int | None = None,
    prerequisites: int | None = None,
    horizon: int = DEFAULT_HORIZON,
    seed: int = 0,
) -> Files:
    """A curriculum in which each course above the first level has one to three prerequisites among earlier ones.

    `prerequisites` is their total, by default two a course. The `required` courses, by default a third of all,
    are spread evenly through the curriculum.
    """
    levels = whole_number("levels", levels, 1)
    width = whole_number("courses_per_level", courses_per_level, 1)
    # Padding keeps course 11 of level 1 apart from course 1 of level 11.
    digits = len(str(width))
    courses = [f"CS{level + 1}{number + 1:0{digits}}" for level in range(levels) for number in range(width)]
    if required is None:
        required = max(1, len(courses) // 3)
    required = whole_number("required", required, 1, len(courses))

    draws = Draws(seed)
    bounds = [part * len(courses) // required for part in range(required + 1)]
    program = [draws.choice(courses[start:end]) for start, end in pairwise(bounds)]
    links = _draw_prerequisites(len(courses), width, prerequisites, draws)
    return rddl_files(
        "advising",
        f"advising_{levels}x{width}_seed{seed}",
        objects={"course": courses},
        non_fluents=[
            *(f"PROGRAM_REQUIREMENT({course})" for course in program),
            *(f"PREREQ({courses[earlier]}, {courses[later]})" for earlier, later in links),
        ],
        initial_state=[],
        horizon=horizon,
    )


def _draw_prerequisites(courses: int, introductory: int, total: int | None, draws: Draws) -> list[tuple[int, int]]:
    """Pairs of course numbers. Each points forward, so there is no cycle."""
    essential, optional = [], []
    for later in range(introductory, courses):
        first, *others = draws.shuffled(range(later))[:_MOST_PREREQUISITES]
        essential.append((first, later))
        optional += [(earlier, later) for earlier in others]
    least, most = len(essential), len(essential) + len(optional)
    total = min(2 * least, most) if total is None else whole_number("prerequisites", total, least, most)
    return sorted(essential + draws.shuffled(optional)[: total - least])
