"""Our YAML level format, read and written."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from levelcast.core.documents import Model, read_yaml, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import LEVEL_FORMAT, require_format
from levelcast.games.match3.elements import COLOURS, Goal, Kind
from levelcast.games.match3.level import Cell, Match3Level
from levelcast.games.match3.notation import read_grid, read_piece, write_grid, write_piece

Amount = Annotated[int, Field(ge=0, le=10**9)]
Board = list[list[Cell]]

_GOALS = {goal.name.lower(): goal for goal in Goal}

# Each is a drawing of the board's shape, under its key: the field that it sets, and its marks.
_OVERLAYS: dict[str, tuple[str, dict[str, int]]] = {
    "jelly": ("jelly", {"1": 1, "2": 2}),
    "spawners": ("spawner", {"v": True}),
}


class LevelFile(Model):
    format: int = LEVEL_FORMAT
    game: Literal["match3"] = "match3"
    moves: Annotated[int, Field(ge=1, le=999)]
    colours: Annotated[int, Field(ge=2, le=len(COLOURS))]
    goals: Annotated[dict[str, Any], Field(min_length=1)]
    stars: tuple[Amount, Amount, Amount] = (0, 0, 0)
    board: str
    jelly: str | None = None
    spawners: str | None = None

    @field_validator("stars")
    @classmethod
    def _rising(cls, stars: tuple[int, int, int]) -> tuple[int, int, int]:
        if list(stars) != sorted(stars):
            raise ValueError("the scores fall. List them from the lowest to the highest")
        return stars


def read_level(path: Path) -> Match3Level:
    document = read_yaml(path)
    require_format(document.get("format", LEVEL_FORMAT), LEVEL_FORMAT, path)
    try:
        return parse_level(path.stem, document)
    except LevelcastError as error:
        raise error.in_file(path) from None


def parse_level(name: str, document: dict[str, Any]) -> Match3Level:
    file = validate(LevelFile, document)
    board = read_grid(file.board, "board", read_piece)
    if file.spawners is None:
        board = with_top_spawners(board)
    for key in _OVERLAYS:
        if (drawing := getattr(file, key)) is not None:
            _lay_over(board, key, drawing)
    jelly = sum(cell.jelly for row in board for cell in row)
    goals = sorted(_read_goal(key, amount, jelly) for key, amount in file.goals.items())
    cells = tuple(map(tuple, board))
    return Match3Level(name, file.moves, file.colours, tuple(goals), file.stars, cells)


def with_top_spawners(board: Board) -> Board:
    """The board with spawners only where they are by default: in each column's top cell."""
    result = [[cell._replace(spawner=False) for cell in row] for row in board]
    for column in range(len(board[0])):
        for row in result:
            if row[column].kind != Kind.HOLE:
                row[column] = row[column]._replace(spawner=True)
                break
    return result


def _lay_over(board: Board, key: str, drawing: str) -> None:
    field, marks = _OVERLAYS[key]

    def read_mark(word: str) -> int:
        if word not in (".", "#", *marks):
            raise ValueError(f"Use {' or '.join(marks)}, or . for none")
        return marks.get(word, 0)

    for row, values in enumerate(read_grid(drawing, key, read_mark, (len(board), len(board[0])))):
        for column, value in enumerate(values):
            if value and board[row][column].kind == Kind.HOLE:
                place = f"{key} row {row + 1}, column {column + 1}"
                raise LevelcastError("the board has no cell here", place=place, remedy="Write #")
            changes: dict[str, Any] = {field: value}
            board[row][column] = board[row][column]._replace(**changes)


def _read_goal(key: str, amount: Any, jelly: int) -> tuple[Goal, int]:
    place = f"goals.{key}"
    if key not in _GOALS:
        raise LevelcastError("unknown goal", place=place, remedy=suggest(key, list(_GOALS)))
    if key == "jelly" and amount == "all":
        if not jelly:
            raise LevelcastError("the board has no jelly", place=place, remedy="Draw it in `jelly`")
        return Goal.JELLY, jelly
    if type(amount) is not int or not 1 <= amount <= 10**9:
        remedy = "Give a whole number above zero" + (", or `all`" if key == "jelly" else "")
        raise LevelcastError(f"found {amount!r:.60}", place=place, remedy=remedy)
    return _GOALS[key], amount


def level_text(level: Match3Level) -> str:
    jelly = sum(cell.jelly for _, cell in level.cells())
    lines = [f"format: {LEVEL_FORMAT}", "game: match3", f"moves: {level.move_limit}"]
    lines += [f"colours: {level.colours}", "goals:"]
    for goal, amount in level.goals:
        shown = "all" if (goal, amount) == (Goal.JELLY, jelly) else amount
        lines.append(f"  {goal.name.lower()}: {shown}")
    lines += [f"stars: {list(level.stars)}", _drawing(level, "board", write_piece)]
    board = [list(row) for row in level.board]
    for key, (field, _) in _OVERLAYS.items():
        if field == "spawner":
            needed = board != with_top_spawners(board)
        else:
            needed = any(getattr(cell, field) for _, cell in level.cells())
        if needed:
            lines.append(_drawing(level, key, _mark_writer(key)))
    return "\n".join(lines) + "\n"


def _mark_writer(key: str) -> Callable[[Cell], str]:
    field, marks = _OVERLAYS[key]
    words = {value: word for word, value in marks.items()}
    return lambda cell: "#" if cell.kind == Kind.HOLE else words.get(getattr(cell, field), ".")


def _drawing(level: Match3Level, key: str, write: Callable[[Cell], str]) -> str:
    grid = write_grid(map(write, row) for row in level.board)
    return f"{key}: |\n{textwrap.indent(grid, '  ')}"
