"""A level at another move limit, as far as its game allows."""

from dataclasses import dataclass
from typing import Any

from levelcast.games.capabilities import MoveLimit
from levelcast.games.interface import Game, Level


@dataclass(frozen=True)
class StandIn:
    """A level as it is judged: under another id, or at a lower limit. Only `whole` is played."""

    whole: Level
    id: str
    move_limit: int

    @property
    def version(self) -> str:
        return self.whole.version

    def __getattr__(self, name: str) -> Any:
        """So that a game can describe it as it would the level."""
        return getattr(object.__getattribute__(self, "whole"), name)


def at_limit(game: Game, level: Level, limit: int) -> Level:
    if isinstance(game, MoveLimit):
        return game.with_move_limit(level, limit)
    return StandIn(level, level.id, limit)  # whose attempts are cut short


def highest_limit(game: Game, level: Level) -> int:
    return game.most_moves if isinstance(game, MoveLimit) else level.move_limit


def playable(level: Level) -> Level:
    return level.whole if isinstance(level, StandIn) else level
