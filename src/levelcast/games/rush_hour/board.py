"""The board and its cars, and the two ways to write them as text.

A car never leaves its lane, so one number places it: its stop, the row or column of its top or
left cell. A move's code is `car * STOPS + stop`, and a set of cells is one bit per cell.
"""

import re
import string
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from levelcast.core.errors import LevelcastError

SIDE = 6
STOPS = SIDE - 1
EXIT_STOP = STOPS - 1
MOST_CARS = SIDE * SIDE // 2
RED = 0  # the red car comes first

EMPTY = "."
WALL = "x"
RED_LABEL = "R"  # in our drawings
RED_LETTER = "A"  # in the published notation
_CELLS = SIDE * SIDE
_LINE = re.compile(r"([0-9]{0,9})([A-Zox.]+)[0-9]*")

Walls = tuple[tuple[int, int], ...]  # rows and columns, in reading order


@dataclass(frozen=True)
class Car:
    label: str = field(compare=False)
    vertical: bool
    lane: int
    length: int
    start: int

    @property
    def stops(self) -> range:
        return range(SIDE - self.length + 1)

    def stops_within(self, walls: Walls) -> range:
        """The stops that no wall cuts off from the start."""
        blocked = [stop for stop in self.stops if set(self.cells(stop)) & set(walls)]
        before = max((stop for stop in blocked if stop < self.start), default=-1)
        after = min((stop for stop in blocked if stop > self.start), default=len(self.stops))
        return range(before + 1, after)

    def cells(self, stop: int) -> list[tuple[int, int]]:
        """The rows and columns covered at a stop, from the top or left."""
        along = range(stop, stop + self.length)
        return [(place, self.lane) if self.vertical else (self.lane, place) for place in along]


def draw_board(cars: Sequence[Car], stops: Iterable[int], walls: Walls = ()) -> str:
    """A letter for each car, `x` for a wall and a dot for an empty cell."""
    rows = [[EMPTY] * SIDE for _ in range(SIDE)]
    for row, column in walls:
        rows[row][column] = WALL
    for car, stop in zip(cars, stops, strict=True):
        for row, column in car.cells(stop):
            rows[row][column] = car.label
    return "\n".join(" ".join(row) for row in rows)


def parse_board(text: str, red_letter: str = RED_LABEL) -> tuple[tuple[Car, ...], Walls]:
    """The red car, then the others in reading order, and the walls."""
    rows = ["".join(row.split()) for row in text.split("\n") if row.strip()]
    if len(rows) != SIDE:
        remedy = f"Write `board: |`, and {SIDE} rows indented below it"
        problem = f"has {len(rows)} {'row' if len(rows) == 1 else 'rows'}"
        raise LevelcastError(problem, place="board", remedy=remedy)
    cells: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for row, symbols in enumerate(rows):
        _check_row(symbols, _place(row))
        for column, symbol in enumerate(symbols):
            cells[symbol if symbol == WALL else symbol.upper()].append((row, column))
    cells.pop(EMPTY, None)
    walls = tuple(cells.pop(WALL, ()))
    if red_letter not in cells:
        raise LevelcastError("has no red car", place="board", remedy=f"Draw it as {red_letter * 2}")
    red = _car(red_letter, cells.pop(red_letter))
    if red.vertical or red.length != 2 or red.start == EXIT_STOP:
        raise LevelcastError(
            "the red car must be two cells of one row, short of the exit on the right",
            place=_place(red.cells(red.start)[0][0]),
            remedy=f"Redraw {red_letter}",
        )
    cars = red, *(_car(label, covered) for label, covered in cells.items())
    swap = {red_letter: RED_LABEL, RED_LABEL: red_letter}  # the red car is always drawn as R
    return tuple(replace(car, label=swap.get(car.label, car.label)) for car in cars), walls


def read_notation(text: str) -> tuple[str, int | None]:
    """The board's rows, and the number of moves if given, from the usual published notation.

    That is 36 characters, row by row: `A` is the red car, `o` or `.` an empty cell and `x` a wall.
    The fewest moves may stand before the board, and the number of its states after it.
    """
    words = re.split(r"[\s,;]+", re.sub("#[^\r\n]*", "", text))
    if (boards := sum(len(word) == _CELLS for word in words)) > 1:
        problem = f"is a pack of {boards:,} Rush Hour levels"
        raise LevelcastError(problem, remedy="Save each line as a file of its own")
    found = _LINE.fullmatch("".join(words))
    if not found or RED_LETTER not in found[2]:
        raise LevelcastError(
            "is not a Rush Hour board",
            remedy=f"Write {_CELLS} cells: A for the red car, B to Z for the others, "
            "o for an empty cell and x for a wall",
        )
    if len(found[2]) != _CELLS:
        problem = f"has {len(found[2])} cells"
        raise LevelcastError(problem, place="board", remedy=f"Write {_CELLS}, row by row")
    rows = textwrap.wrap(found[2].replace("o", EMPTY), SIDE)
    return "\n".join(rows), int(found[1]) if found[1] else None


def _place(row: int) -> str:
    return f"board row {row + 1}"


def _check_row(symbols: str, place: str) -> None:
    for symbol in symbols:
        if symbol not in string.ascii_letters + EMPTY:
            raise LevelcastError(
                f"{symbol!r} is not a cell",
                place=place,
                remedy=f"Use A to Z for a car, {WALL!r} for a wall and {EMPTY!r} for an empty cell",
            )
    if len(symbols) != SIDE:
        raise LevelcastError(
            f"the row has {len(symbols)} cells", place=place, remedy=f"Draw {SIDE}"
        )


def _car(label: str, cells: list[tuple[int, int]]) -> Car:
    row, column = cells[0]
    vertical = len(cells) > 1 and cells[1][0] != row
    lane, start = (column, row) if vertical else (row, column)
    car = Car(label, vertical, lane, min(len(cells), 3), start)
    strays = [cell for cell in cells if cell not in car.cells(start)]
    if strays or car.length == 1:
        row, column = (strays or cells)[0]
        raise LevelcastError(
            f"car {label} is not a straight line of 2 or 3 cells (see column {column + 1})",
            place=_place(row),
            remedy=f"Give each car a letter of its own, and draw a wall as a small {WALL}",
        )
    return car
