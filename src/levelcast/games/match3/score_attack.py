"""The setting of Deng's paper: an open board with no goal, where a point is a candy removed."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from levelcast.core.documents import Model, validate
from levelcast.games.match3.elements import COLOURS, MAX_SIDE
from levelcast.games.match3.level import Cell, Match3Level, with_top_spawners
from levelcast.games.match3.level_file import MAX_MOVES


@dataclass(frozen=True)
class ScoreAttackLevel(Match3Level):
    """Its refills come from a table per column, which the attempt's seed fixes."""

    specials: bool = False  # whether a long match leaves a special

    def __hash__(self) -> int:
        return super().__hash__()  # or `dataclass` would write the slow one


class _Setting(Model):
    side: Annotated[int, Field(ge=3, le=MAX_SIDE)]
    colours: Annotated[int, Field(ge=2, le=len(COLOURS))]
    moves: Annotated[int, Field(ge=1, le=MAX_MOVES)]


def score_attack(side: int, colours: int, moves: int, specials: bool) -> ScoreAttackLevel:
    validate(_Setting, {"side": side, "colours": colours, "moves": moves}, file="score attack")
    board = with_top_spawners([[Cell()] * side] * side)
    return ScoreAttackLevel(
        id="score-attack",
        move_limit=moves,
        colours=colours,
        goals=(),
        stars=(0, 0, 0),
        board=tuple(map(tuple, board)),
        specials=specials,
    )
