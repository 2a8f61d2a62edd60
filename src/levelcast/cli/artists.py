"""Who colours a game's boards: the package `games/<name>_terminal` if any, else a plain artist."""

import importlib
import importlib.util
from typing import Protocol

import numpy as np
from rich.text import Text

from levelcast.games.interface import Game, Level

_INKS = ("red1", "dodger_blue1", "green3", "gold1", "medium_orchid", "cyan3", "dark_orange")


class Artist(Protocol):
    def paint(self, word: str, cell: dict[str, int]) -> Text:
        """One word of `Drawable.draw`, given the value of each layer in its cell."""

    def routes(self) -> list[list[Text]]:
        """A map of what never moves, or no rows if the board says it all."""

    def legend(self, seen: dict[str, np.ndarray]) -> dict[str, list[Text]]:
        """Entries under headings, given the values that each layer takes in the pictures."""


class _PlainArtist:
    """Gives each label of the game's interchangeable layer a colour."""

    def __init__(self, game: Game) -> None:
        self._labels = next((layer.name for layer in game.layers if layer.interchangeable), "")

    def paint(self, word: str, cell: dict[str, int]) -> Text:
        label = cell.get(self._labels, 0)
        # The first label, the red car in Rush Hour, shares its colour with no other.
        ink = _INKS[0] if label == 1 else _INKS[1 + label % (len(_INKS) - 1)]
        return Text(f" {word} ", ink if label else "")

    def routes(self) -> list[list[Text]]:
        return []

    def legend(self, seen: dict[str, np.ndarray]) -> dict[str, list[Text]]:
        return {}


def artist_for(game: Game, level: Level) -> Artist:
    package = f"levelcast.games.{game.name}_terminal"
    if importlib.util.find_spec(package) is None:
        return _PlainArtist(game)
    artist: Artist = importlib.import_module(f"{package}.artist").Artist(level)
    return artist
