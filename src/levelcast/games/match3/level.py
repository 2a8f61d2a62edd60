"""A match-3 level, whichever file it came from."""

import functools
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import NamedTuple

from levelcast.core.seeds import stable_hash
from levelcast.games.match3.elements import Goal, Kind

Place = tuple[int, int]
"""Row and column, from zero at the top left."""


class Cell(NamedTuple):
    kind: Kind = Kind.CANDY
    colour: int = 0  # 0 leaves it to the deal
    layers: int = 0
    jelly: int = 0
    spawner: bool = False


@dataclass(frozen=True)
class Match3Level:
    id: str
    move_limit: int
    colours: int
    goals: tuple[tuple[Goal, int], ...]  # in the order of `Goal`
    stars: tuple[int, int, int]
    board: tuple[tuple[Cell, ...], ...]

    @functools.cached_property
    def version(self) -> str:
        return f"{stable_hash(_numbers(astuple(self)[1:])):016x}"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.board), len(self.board[0])

    def cells(self) -> Iterator[tuple[Place, Cell]]:
        """Every cell but the holes, row by row."""
        for row, line in enumerate(self.board):
            for column, cell in enumerate(line):
                if cell.kind != Kind.HOLE:
                    yield (row, column), cell


def _numbers(value: tuple | int) -> list | int:
    """Nested numbers, so that renaming an element or a field changes no version."""
    return [_numbers(part) for part in value] if isinstance(value, tuple) else int(value)
