"""A Sokoban level, and the text that .xsb and .sok files hold it in."""

import functools
import re
from dataclasses import dataclass

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash

Cell = tuple[int, int]

LARGEST_SIDE = 64
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))  # right, down, left, up

_USUAL_MARKS = str.maketrans("pPbB-_\N{NO-BREAK SPACE}", "@+$*   ")
_ROW = re.compile(r"[-_ \xa0\d]*[#*B][-_ \xa0#@+$*.pPbB\d|]*(?<!\d)")
_RUN = re.compile(r"(\d{1,3})(\D)")


@dataclass(frozen=True)
class Warehouse:
    """Cells count from the corner of the walls around the floor, wherever the file drew them."""

    id: str
    floor: tuple[Cell, ...]  # row by row
    goals: frozenset[Cell]
    boxes: frozenset[Cell]
    player: Cell
    move_limit: None = None

    @functools.cached_property
    def version(self) -> str:
        return f"{stable_hash(draw(self, self.boxes, self.player)):016x}"

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        rows, columns = zip(*self.floor, strict=True)
        return max(rows) + 2, max(columns) + 2


def draw(level: Warehouse, boxes: frozenset[Cell], player: Cell) -> list[str]:
    rows, columns = level.shape
    marks = [["#"] * columns for _ in range(rows)]
    for cell in level.floor:
        held = 1 if cell in boxes else 2 if cell == player else 0
        marks[cell[0]][cell[1]] = (".*+" if cell in level.goals else " $@")[held]
    return ["".join(row) for row in marks]


def read_collection(text: str) -> list[tuple[int, list[str]]]:
    """Each board in a file, with the number of its first line. Other lines are notes."""
    blocks: list[tuple[int, list[str]]] = []
    lines = [line.split(";")[0].expandtabs().rstrip(" \x1a\xa0") for line in text.splitlines()]
    is_row = [bool(_ROW.fullmatch(line)) and "#" in line for line in lines]
    for index in range(1, len(lines) - 1):  # a damaged row, which `parse_board` will report
        is_row[index] |= is_row[index - 1] and is_row[index + 1] and lines[index].count("#") > 1
    for index in filter(is_row.__getitem__, range(len(lines))):
        if not (index and is_row[index - 1]):
            blocks.append((index + 1, []))
        rows = _RUN.sub(lambda run: run[2] * int(run[1]), lines[index]).translate(_USUAL_MARKS)
        blocks[-1][1].extend(rows.rstrip("|").split("|"))
    # Walls alone are a rule or a banner.
    return [(line, rows) for line, rows in blocks if set("".join(rows)) & set("@+$*")]


def parse_board(name: str, rows: list[str], line: int = 1) -> Warehouse:
    """`rows` start at that `line` of their file."""

    def fault(problem: str, remedy: str, row: int = 0) -> LevelcastError:
        return LevelcastError(problem, place=f"line {line + row}", remedy=remedy)

    if max(len(rows), *(len(row.strip()) for row in rows)) > LARGEST_SIDE:
        raise fault(f"the board has more than {LARGEST_SIDE} rows or columns", "Make it smaller")
    marks = {(r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row)}
    for (row, _), mark in marks.items():
        if mark not in "# $.@*+":
            remedy = "Use # for a wall, $ a box, . a goal, @ the player, and * or + on a goal"
            raise fault(f"the board has the mark {mark!r}", remedy, row)
    players = [cell for cell, mark in marks.items() if mark in "@+"]
    if len(players) != 1:
        raise fault(f"the board has {len(players)} players", "Draw one, as @ or as + on a goal")
    floor, pending = set(players), players.copy()
    while pending:
        row, column = pending.pop()
        for cell in ((row + down, column + right) for down, right in STEPS):
            if cell not in marks:
                raise fault("the player can walk off the board", "Close the wall with #", row)
            if marks[cell] != "#" and cell not in floor:
                floor.add(cell)
                pending.append(cell)
    # Outside the walls, a box on a goal is decoration.
    for (row, column), mark in marks.items():
        if mark in "$." and (row, column) not in floor:
            raise fault("a box or a goal is walled off", "Open the wall, or remove it", row)
    top, left = (min(axis) - 1 for axis in zip(*floor, strict=True))

    def cells(wanted: str) -> list[Cell]:
        return sorted((r - top, c - left) for r, c in floor if marks[r, c] in wanted)

    boxes, goals = cells("$*"), cells(".*+")
    if len(boxes) != len(goals):
        raise fault(
            f"the board has {len(boxes)} boxes and {len(goals)} goals", "Draw as many of each"
        )
    if boxes == goals:
        raise fault("the board is solved already", "Move a box off its goal")
    (player,) = cells("@+")
    return Warehouse(name, tuple(cells(" $*.@+")), frozenset(goals), frozenset(boxes), player)
