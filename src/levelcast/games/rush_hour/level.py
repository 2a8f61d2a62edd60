"""A level, and its YAML file."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import LEVEL_FORMAT
from levelcast.core.level_files import read_level_file, require_level_format
from levelcast.core.seeds import stable_hash
from levelcast.core.yaml_text import parse_entries
from levelcast.games.rush_hour.board_text import draw_board, parse_board
from levelcast.games.rush_hour.cars import Car
from levelcast.games.rush_hour.graph import UNSOLVABLE, graph_of

MOST_MOVES = 10_000


@dataclass(frozen=True)
class Puzzle:
    id: str
    cars: tuple[Car, ...]
    move_limit: int

    @property
    def version(self) -> str:
        layout = [car.cells(car.start) for car in self.cars]
        return f"{stable_hash(layout, self.move_limit):016x}"

    @property
    def optimal(self) -> int | None:
        """The fewest moves that win, whatever the limit; None if there is no way out."""
        distance = int(graph_of(self.cars).distances[0])
        return None if distance == UNSOLVABLE else distance


class _LevelFile(Model):
    format: int
    game: Literal["rush_hour"]
    moves: int = Field(ge=1, le=MOST_MOVES)
    board: str


def read_level(path: Path) -> Puzzle:
    return read_level_file(path, level_from_text)


def level_from_text(name: str, text: str) -> Puzzle:
    entries = parse_entries(text)
    document = {key: entry.value for key, entry in entries.items()}
    lines = {key: entry.line for key, entry in entries.items()}
    require_level_format(document)
    try:
        level = validate(_LevelFile, document)
    except LevelcastError as error:
        unknown = [key for key in lines if key not in _LevelFile.model_fields]
        key = error.place or next(iter(unknown), "")
        place = f"line {lines[key]} ({key:.60})" if key in lines else key
        raise LevelcastError(error.problem, place=place, remedy=error.remedy) from None
    if not entries["board"].is_block:  # other styles fold the rows, and lose their lines
        raise LevelcastError(
            "the board is not a block of text",
            place=f"line {lines['board']}",
            remedy="Write `board: |`, and the rows indented below it",
        )
    cars = parse_board(level.board, first_line=lines["board"] + 1)
    graph_of(cars)  # refuses a level that is too large now, before any long work
    return Puzzle(name, cars, level.moves)


def level_text(level: Puzzle) -> str:
    board = textwrap.indent(draw_board(level.cars, [car.start for car in level.cars]), "  ")
    return (
        f"format: {LEVEL_FORMAT}\ngame: rush_hour\nmoves: {level.move_limit}\nboard: |\n{board}\n"
    )
