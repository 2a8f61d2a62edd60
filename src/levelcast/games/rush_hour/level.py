"""A level, and its YAML file."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from levelcast.core.documents import Model, parse_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.core.formats import LEVEL_FORMAT, require_level_format
from levelcast.core.limits import MOST_LEVEL_BYTES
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


def read_level(path: Path) -> Puzzle:
    try:
        return level_from_text(path.stem, read_text(path, MOST_LEVEL_BYTES))
    except LevelcastError as error:
        raise error.in_file(path) from None


def level_from_text(name: str, text: str) -> Puzzle:
    document = parse_yaml(text)
    require_level_format(document)
    level = validate(_LevelFile, document)
    cars = parse_board(level.board)
    graph_of(cars)  # refuses a level that is too large now, before any long work
    return Puzzle(name, cars, level.moves)


def level_text(level: Puzzle) -> str:
    board = textwrap.indent(draw_board(level.cars, [car.start for car in level.cars]), "  ")
    return (
        f"format: {LEVEL_FORMAT}\ngame: rush_hour\nmoves: {level.move_limit}\nboard: |\n{board}\n"
    )
