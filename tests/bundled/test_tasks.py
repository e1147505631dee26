import re

import numpy as np
import pytest

from relrl.bundled import TASKS, advising, inspection, maze, recon, tireworld
from relrl.errors import InputError

PAPER_SIZES = {
    "tireworld-3": (33, 242),
    "tireworld-6": (59, 814),
    "advising-3": (30, 16),
    "advising-5": (40, 21),
    "recon-3": (42, 28),
    "recon-6": (55, 38),
    "inspection-small": (23, 27),
    "inspection-large": (29, 36),
}


def body(files):
    """The problem without its name, which holds the seed."""
    return re.sub(r"seed\d+", "", files.problem)


def test_the_bundled_tasks_are_those_of_both_papers():
    assert set(TASKS) == {*PAPER_SIZES, "maze-25", "maze-25-open"}


@pytest.mark.parametrize("name", PAPER_SIZES)
def test_a_task_has_the_papers_numbers_of_fluents_and_actions(peer, name):
    task = peer(TASKS[name](0))
    assert (len(task.fluents), len(task.actions)) == PAPER_SIZES[name]
    assert (task.env.horizon, task.env.discount, task.env.max_allowed_actions) == (40, 1, 1)
    assert task.step(task.start, "noop")[::2] == (task.start, False)


@pytest.mark.parametrize("name", TASKS)
def test_only_recon_and_inspection_follow_the_seed(name):
    problems = {body(TASKS[name](seed)) for seed in range(4)}
    assert len(problems) == (4 if name.startswith(("recon", "inspection")) else 1)


@pytest.mark.parametrize("generator", [recon, advising, inspection, maze])
def test_a_generators_seed_decides_its_problem(generator):
    assert generator(seed=7) == generator(seed=np.int64(7))
    assert body(generator(seed=7)) != body(generator(seed=8))


def test_a_seed_gives_the_same_problem_in_every_version_of_python(facts):
    # Random(0).random() begins 0.84, 0.76, 0.42, 0.26, 0.51, 0.40: the places sort to p3, p2, p1.
    files = inspection(locations=3, objects=3, seed=0)
    assert (facts(files, "DOCK"), facts(files, "TOWER")) == ([("p3",)], [("p2",)])
    assert facts(files, "OBJECT_AT") == [("o1", "p1"), ("o2", "p2"), ("o3", "p2")]


@pytest.mark.parametrize(
    ("generator", "sizes", "fluents"),
    [
        (recon, {"size": 2, "objects": 1, "hazards": 0}, 13),
        (recon, {"size": 5, "objects": 8}, 76),
        (tireworld, {"size": 1}, 15),
        (advising, {"levels": 1, "courses_per_level": 1}, 2),
        (advising, {"levels": 3, "courses_per_level": 1}, 6),
        (advising, {"levels": 11, "courses_per_level": 11}, 242),
        (inspection, {"locations": 2, "objects": 1}, 7),
    ],
)
def test_other_sizes_run(peer, generator, sizes, fluents):
    task = peer(generator(**sizes, horizon=7))
    assert (len(task.fluents), task.env.horizon) == (fluents, 7)
    assert not task.step(task.start, "noop")[2]


@pytest.mark.parametrize(
    ("generator", "name", "value"),
    [
        (recon, "size", 1),
        (recon, "size", 2.5),
        (recon, "size", "3"),
        (recon, "objects", 0),
        (recon, "objects", True),
        (recon, "hazards", 9),
        (recon, "seed", -1),
        (recon, "seed", None),
        (tireworld, "size", 0),
        (tireworld, "horizon", 0),
        (advising, "levels", 0),
        (advising, "courses_per_level", 0),
        (advising, "required", 16),
        (advising, "prerequisites", 11),
        (advising, "prerequisites", 37),
        (inspection, "locations", 1),
        (inspection, "objects", 0),
        (maze, "size", 1),
        (maze, "density", 1.5),
        (maze, "density", float("nan")),
    ],
)
def test_a_bad_argument_is_named(generator, name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        generator(**{name: value})
