"""The drawings that a level file lays over its board: jelly, spawners and exits."""

from collections.abc import Callable
from typing import NamedTuple

from levelcast.core.errors import LevelcastError
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.level import Board, Cell
from levelcast.games.match3.notation import read_cannons, read_grid, write_cannons


class Overlay(NamedTuple):
    read: Callable[[str], dict]  # from a mark to the fields of `Cell` that it sets
    write: Callable[[Cell], str]  # empty where the cell has no mark


def _read_jelly(mark: str) -> dict:
    if mark not in ("1", "2"):
        raise ValueError("Use 1 or 2, or . for none")
    return {"jelly": int(mark)}


def _read_spawner(mark: str) -> dict:
    return {"spawner": True, "cannons": () if mark == "v" else read_cannons(mark)}


def _read_exit(mark: str) -> dict:
    if mark != "v":
        raise ValueError("Use v, or . for none")
    return {"exit": True}


OVERLAYS = {
    "jelly": Overlay(_read_jelly, lambda cell: str(cell.jelly or "")),
    "spawners": Overlay(
        _read_spawner, lambda cell: write_cannons(cell.cannons) or "v" * cell.spawner
    ),
    "exits": Overlay(_read_exit, lambda cell: "v" * cell.exit),
}


def lay_over(board: Board, key: str, drawing: str) -> None:
    def read(mark: str) -> dict:
        return {} if mark in (".", "#") else OVERLAYS[key].read(mark)

    for row, marks in enumerate(read_grid(drawing, key, read, (len(board), len(board[0])))):
        for column, changes in enumerate(marks):
            if changes and board[row][column].kind == Kind.HOLE:
                place = f"{key} row {row + 1}, column {column + 1}"
                raise LevelcastError("the board has no cell here", place=place, remedy="Write #")
            board[row][column] = board[row][column]._replace(**changes)


def mark_of(key: str, cell: Cell) -> str:
    return "#" if cell.kind == Kind.HOLE else OVERLAYS[key].write(cell) or "."
