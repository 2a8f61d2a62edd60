"""A level, and its YAML file."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field, field_validator

from levelcast.core.documents import Model, parse_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.core.formats import LEVEL_FORMAT, require_format
from levelcast.core.seeds import stable_hash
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

    @field_validator("moves", mode="before")
    @classmethod
    def _refuse_yes_as_one(cls, moves: object) -> object:
        if isinstance(moves, bool):
            raise ValueError("found a yes or a no. Give the number of moves")
        return moves


def read_level(path: Path) -> Puzzle:
    try:
        return level_from_text(path.stem, read_text(path))
    except LevelcastError as error:
        raise error.in_file(path) from None


def level_from_text(name: str, text: str) -> Puzzle:
    document = parse_yaml(text)
    if str(document.get("format", LEVEL_FORMAT)) != str(LEVEL_FORMAT):  # quoted or not
        require_format(document["format"], LEVEL_FORMAT, None)
    root = yaml.compose(text, yaml.SafeLoader)
    assert root is not None  # parse_yaml found keys
    lines = {key.value: key.start_mark.line + 1 for key, _ in root.value}
    try:
        level = validate(_LevelFile, document)
    except LevelcastError as error:
        unknown = [key for key in lines if key not in _LevelFile.model_fields]
        key = error.place or next(iter(unknown), "")
        place = f"line {lines[key]} ({key})" if key in lines else key
        raise LevelcastError(error.problem, place=place, remedy=error.remedy) from None
    drawing = next((value for key, value in root.value if key.value == "board"), None)
    if getattr(drawing, "style", None) != "|":  # other styles fold the rows, and lose their lines
        raise LevelcastError(
            "the board is not a block of text",
            place=f"line {lines.get('board', 1)}",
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
