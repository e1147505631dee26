"""Maze problems, random or from a map drawn in text."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

from relrl.bundled.arguments import share, whole_number
from relrl.bundled.draws import Draws
from relrl.bundled.files import Files, packaged_text
from relrl.errors import InputError, Position

Cell: TypeAlias = tuple[int, int]
Border: TypeAlias = tuple[Cell, Cell]

# Clockwise, so that a turn is a shift by one.
_STEPS = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}


class _Layout(NamedTuple):
    rows: int
    columns: int
    walls: list[Border]
    start: Cell
    goal: Cell


def maze(*, size: int = 25, density: float = 0.5, seed: int = 0) -> Files:
    """A random `size` × `size` maze from the top left to the bottom right, with every cell reachable.

    At `density` 0 it has no inner walls, and at 1 exactly one path joins any two cells.
    """
    size = whole_number("size", size, 2)
    density = share("density", density)
    # A border outside a spanning tree can be walled without cutting a cell off.
    regions = _Regions()
    spare = [border for border in Draws(seed).shuffled(_borders(size, size)) if not regions.join(*border)]
    walls = sorted(spare[: round(density * len(spare))])
    return _files(f"maze-{size}-seed{seed}", _Layout(size, size, walls, (0, 0), (size - 1, size - 1)))


def maze_from_map(text: str) -> Files:
    """The maze in which cell (r, c) is character 2c + 1 of line 2r + 1, counting from 0.

    `S` and `G` mark the start and the goal, `|` and `-` are walls, and `+` fills the corners.
    """
    layout = _read_map(text)
    regions = _Regions()
    for border in set(_borders(layout.rows, layout.columns)).difference(layout.walls):
        regions.join(*border)
    if regions.find(layout.start) != regions.find(layout.goal):
        raise InputError("The map's walls leave no way from S to G.")
    return _files(f"maze-{layout.rows}x{layout.columns}", layout)


def cell_coordinates(name: str) -> Cell:
    """The row and column of a maze's cell, counted from 0 at the top left."""
    match = re.fullmatch(r"r([0-9]+)c([0-9]+)", name)
    if match is None:
        raise InputError(f"'{name}' is not a maze cell. Cells have names such as 'r3c12'.")
    return int(match[1]), int(match[2])


def _name(cell: Cell) -> str:
    return f"r{cell[0]}c{cell[1]}"


def _borders(rows: int, columns: int) -> Iterator[Border]:
    for row, column in product(range(rows), range(columns)):
        if column + 1 < columns:
            yield (row, column), (row, column + 1)
        if row + 1 < rows:
            yield (row, column), (row + 1, column)


class _Regions:
    """Union-find over cells."""

    def __init__(self) -> None:
        self._parents: dict[Cell, Cell] = {}

    def find(self, cell: Cell) -> Cell:
        while (parent := self._parents.get(cell, cell)) != cell:
            self._parents[cell] = self._parents.get(parent, parent)
            cell = parent
        return cell

    def join(self, one: Cell, other: Cell) -> bool:
        """Whether the two were apart."""
        one, other = self.find(one), self.find(other)
        self._parents[one] = other
        return one != other


def _read_map(text: str) -> _Layout:
    lines = text.rstrip().splitlines()
    width = len(lines[0].rstrip()) if lines else 0
    if min(len(lines), width) < 3 or len(lines) % 2 == 0 or width % 2 == 0:
        raise InputError(
            f"A map needs an odd number of lines and of columns, at least 3, not {len(lines)} and {width}."
        )
    _check_characters([line.rstrip() for line in lines], width)
    rows, columns = len(lines) // 2, width // 2

    def marked(letter: str) -> Cell:
        cells = [(r, c) for r, c in product(range(rows), range(columns)) if lines[2 * r + 1][2 * c + 1] == letter]
        if len(cells) != 1:
            raise InputError(f"A map needs exactly one {letter}, not {len(cells)}.")
        return cells[0]

    walls = [(a, b) for a, b in _borders(rows, columns) if lines[a[0] + b[0] + 1][a[1] + b[1] + 1] != " "]
    return _Layout(rows, columns, walls, marked("S"), marked("G"))


def _check_characters(lines: list[str], width: int) -> None:
    for y, line in enumerate(lines):
        if len(line) != width:
            message = f"This line has {len(line)} characters, but the first has {width}."
            raise InputError(message, Position("<map>", y + 1, min(len(line), width) + 1, source_line=line))
        for x, character in enumerate(line):
            allowed = (("+", "- "), ("| ", "SG "))[y % 2][x % 2]
            if y in (0, len(lines) - 1) or x in (0, width - 1):
                allowed = allowed.strip()
            if character not in allowed:
                message = f"Expected {' or '.join(map(repr, allowed))}, not {character!r}."
                raise InputError(message, Position("<map>", y + 1, x + 1, source_line=line))


def _neighbour_facts(names: dict[Cell, str]) -> Iterator[str]:
    for (row, column), name in names.items():
        around = [names.get((row + down, column + across), name) for down, across in _STEPS.values()]
        for turn, facing in enumerate(_STEPS):
            ahead, left, right = around[turn], around[turn - 1], around[(turn + 1) % len(around)]
            yield f"(neighbours {name} {facing} {ahead} {left} {right})"


def _files(problem: str, layout: _Layout) -> Files:
    names = {cell: _name(cell) for cell in product(range(layout.rows), range(layout.columns))}
    rows = (" ".join(names[row, column] for column in range(layout.columns)) for row in range(layout.rows))
    lines = [
        f"(define (problem {problem})",
        "  (:domain maze)",
        "  (:objects",
        *(f"    {row} - cell" for row in rows),
        "  )",
        "  (:init",
        f"    (at {names[layout.start]})",
        *(f"    (wall {names[a]} {names[b]}) (wall {names[b]} {names[a]})" for a, b in layout.walls),
        *(f"    {fact}" for fact in _neighbour_facts(names)),
        "  )",
        f"  (:goal (at {names[layout.goal]}))",
        "  (:goal-reward 0)",
        "  (:metric maximize (reward)))",
    ]
    return Files(packaged_text("maze.pddl"), "\n".join(lines) + "\n")
