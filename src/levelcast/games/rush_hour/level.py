"""A level, and its file."""

import textwrap
from dataclasses import dataclass, replace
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
from levelcast.games.rush_hour.cars import Car, Walls
from levelcast.games.rush_hour.graph import UNSOLVABLE, Graph, graph_of
from levelcast.games.rush_hour.notation import RED_LETTER, read_notation

MOST_MOVES = 10_000


@dataclass(frozen=True)
class Puzzle:
    id: str
    cars: tuple[Car, ...]
    move_limit: int
    walls: Walls = ()

    @property
    def version(self) -> str:
        layout = [car.cells(car.start) for car in self.cars]
        return f"{stable_hash(layout, self.move_limit, *self.walls):016x}"

    @property
    def graph(self) -> Graph:
        return graph_of(self.cars, self.walls)

    @property
    def optimal(self) -> int | None:
        """The fewest moves that win, whatever the limit; None if there is no way out."""
        distance = int(self.graph.distances[0])
        return None if distance == UNSOLVABLE else distance


class _LevelFile(Model):
    format: int
    game: Literal["rush_hour"]
    moves: int = Field(ge=1, le=MOST_MOVES)
    board: str


def read_level(path: Path) -> Puzzle:
    try:
        parse = _level_from_notation if path.suffix.lower() == ".txt" else level_from_text
        return parse(path.stem, read_text(path, MOST_LEVEL_BYTES))
    except LevelcastError as error:
        raise error.in_file(path) from None


def level_from_text(name: str, text: str) -> Puzzle:
    document = parse_yaml(text)
    require_level_format(document)
    level = validate(_LevelFile, document)
    cars, walls = parse_board(level.board)
    graph_of(cars, walls)  # refuses a level that is too large now, before any long work
    return Puzzle(name, cars, level.moves, walls)


def _level_from_notation(name: str, text: str) -> Puzzle:
    board, moves = read_notation(text)
    cars, walls = parse_board(board, RED_LETTER)
    level = Puzzle(name, cars, 1, walls)
    fewest = level.optimal or 1
    if moves is not None and not 1 <= moves <= MOST_MOVES:
        raise LevelcastError(f"found {moves}", place="moves", remedy=f"Give 1 to {MOST_MOVES:,}")
    return replace(level, move_limit=moves or fewest)


def level_text(level: Puzzle) -> str:
    starts = [car.start for car in level.cars]
    board = textwrap.indent(draw_board(level.cars, starts, level.walls), "  ")
    return (
        f"format: {LEVEL_FORMAT}\ngame: rush_hour\nmoves: {level.move_limit}\nboard: |\n{board}\n"
    )
