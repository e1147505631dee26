import re
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from relrl.bundled import TASKS, cell_coordinates, maze, maze_from_map
from relrl.errors import InputError

SMALL = """\
+-+-+-+
|  S  |
+ +-+ +
|G    |
+-+-+-+
"""


def atoms(files, name):
    return [tuple(found.split()) for found in re.findall(rf"\({name} ([^()]*)\)", files.problem)]


def optimum(files):
    """Value iteration over the problem's facts, with the domain's probabilities."""
    (start,), (goal,) = atoms(files, "at")
    walls, moves = set(atoms(files, "wall")), atoms(files, "neighbours")
    index = {cell: number for number, cell in enumerate(dict.fromkeys(move[0] for move in moves))}
    ends = np.array([[index[cell if (cell, to) in walls else to] for to in around] for cell, _, *around in moves])
    probabilities = np.array(re.findall(r"([\d.]+) \(when", files.domain), dtype=float)
    values = np.zeros(len(index))
    for _ in range(500):
        values = (values[ends] @ probabilities - 1).reshape(-1, 4).max(axis=1)
        values[index[goal]] = 0
    return values[index[start]]


@pytest.mark.parametrize(("name", "value"), [("maze-25", -89.5086), ("maze-25-open", -58.7695)])
def test_the_optimal_return_is_made_of_step_costs_alone(name, value):
    files = TASKS[name](0)
    assert optimum(files) == pytest.approx(value, abs=5e-5)
    assert "(:goal-reward 0)" in files.problem


@pytest.mark.parametrize(
    ("facing", "ends"),
    [
        ("north", {"r0c1": 0.8, "r0c0": 0.1, "r0c2": 0.1}),
        ("south", {"r0c1": 0.8, "r0c0": 0.1, "r0c2": 0.1}),
        ("east", {"r0c2": 0.8, "r0c1": 0.2}),
        ("west", {"r0c0": 0.8, "r0c1": 0.2}),
    ],
)
def test_a_move_into_a_wall_or_the_boundary_stays_put(write, facing, ends):
    pytest.importorskip("plado")
    from plado.parser import parse_and_normalize
    from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
    from plado.semantics.successor_generator import SuccessorGenerator
    from plado.semantics.task import Task

    # plado counts a branch twice if it mixes plain and conditional effects, and drops a negated atom whose
    # variables no positive atom joins. Repeating the precondition avoids both and changes no meaning.
    files, holds = maze_from_map(SMALL), "(neighbours ?from ?facing ?ahead ?left ?right)"
    domain = re.sub(r"\(not \(wall .*?\)\)", rf"(and {holds} \g<0>)", files.domain)
    domain = domain.replace("(decrease (reward) 1)", f"(when {holds} (decrease (reward) 1))")

    task = Task(*parse_and_normalize(*write(files._replace(domain=domain))))
    moves = {task.objects[move[1][1]]: move for move in ApplicableActionsGenerator(task)(task.initial_state)}
    assert len(moves) == 4
    reached = Counter()
    for state, probability in SuccessorGenerator(task)(task.initial_state, moves[facing]):
        [(cell,)] = state.atoms[0]
        reached[task.objects[cell]] += float(probability)
        assert state.fluents[0][()] == -1
    assert reached == pytest.approx(ends)


def test_a_map_gives_the_start_the_goal_and_both_sides_of_each_wall():
    files = maze_from_map(SMALL)
    assert atoms(files, "at") == [("r0c1",), ("r1c0",)]
    assert atoms(files, "wall") == [("r0c1", "r1c1"), ("r1c1", "r0c1")]
    assert ("r0c1", "east", "r0c2", "r0c1", "r1c1") in atoms(files, "neighbours")


def test_only_the_wall_facts_tell_two_mazes_apart():
    one, other = (re.sub(r".*\(wall .*\n", "", TASKS[name](0).problem) for name in ("maze-25", "maze-25-open"))
    assert one == other


def test_there_is_one_move_per_cell_and_direction():
    moves = atoms(maze(size=100), "neighbours")
    assert len(moves) == len({move[:2] for move in moves}) == 40_000


@pytest.mark.parametrize(("density", "count"), [(0, 0), (0.5, 18), (1, 36)])
def test_a_random_maze_cuts_off_no_cell(density, count):
    walls = [tuple(map(cell_coordinates, wall)) for wall in atoms(maze(size=7, density=density), "wall")]
    grid = nx.grid_2d_graph(7, 7)
    grid.remove_edges_from(walls)
    assert len(walls) == 2 * count
    assert nx.is_connected(grid)


def test_a_cells_name_gives_its_row_and_column():
    assert cell_coordinates("r3c12") == (3, 12)
    with pytest.raises(InputError, match="not a maze cell"):
        cell_coordinates("north")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "odd number of lines"),
        (SMALL.replace("S", " "), "one S, not 0"),
        (SMALL.replace("|G    |", "|G   G|"), "one G, not 2"),
        (SMALL.replace("|G    |", "|G  |"), "4:6: This line has 5 characters"),
        (SMALL.replace("|G    |", "|G#   |"), "4:3: Expected"),
        (SMALL.replace("|G    |", " G    |"), "4:1: Expected"),
        (SMALL.replace("+ +-+ +", "+-+-+-+"), "no way from S to G"),
    ],
)
def test_a_faulty_map_is_refused_with_the_reason(text, message):
    with pytest.raises(InputError, match=message):
        maze_from_map(text)
