"""Which games may be played in several threads at once."""

from levelcast.games.interface import Game
from levelcast.games.registry import GAMES


def thread_safe(game: Game) -> bool:
    """A studio's own class may keep state outside its batches, so it has to say that it is."""
    return game.name in GAMES or getattr(game, "thread_safe", False) is True
