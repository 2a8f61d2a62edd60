"""What the game does about its players: nothing, record them, or help them."""

from collections.abc import Sequence

import numpy as np

from levelcast.adapt.skill.help import SkillHelp
from levelcast.games.match3.easing import UNEASED, colour_merits
from levelcast.games.match3.game import Attempts


class Watcher:
    """The plain game."""

    def is_watching(self, player: int) -> bool:
        return False

    def observe(self, player: int, signs: list[float]) -> None:
        """Take in a move of a player who is being watched."""

    def colours(self, batch: Attempts, rows: np.ndarray, players: np.ndarray) -> np.ndarray:
        """The colour to favour in each attempt, of which `rows` are about to move."""
        return np.full(len(players), UNEASED)


class Recorder(Watcher):
    """Keeps each player's first `steps` moves."""

    def __init__(self, players: int, steps: int) -> None:
        self.traces: list[list[list[float]]] = [[] for _ in range(players)]
        self._steps = steps

    def is_watching(self, player: int) -> bool:
        return len(self.traces[player]) < self._steps

    def observe(self, player: int, signs: list[float]) -> None:
        self.traces[player].append(signs)


class Helper(Watcher):
    """Each player has one `SkillHelp`, which lasts from attempt to attempt."""

    def __init__(self, helps: Sequence[SkillHelp]) -> None:
        self.helps = helps
        self.moves_since_verdict = 0

    def is_watching(self, player: int) -> bool:
        return self.helps[player].tier is None

    def observe(self, player: int, signs: list[float]) -> None:
        self.helps[player].observe(signs)

    def colours(self, batch: Attempts, rows: np.ndarray, players: np.ndarray) -> np.ndarray:
        colours = super().colours(batch, rows, players)
        helps = {row: self.helps[players[row]] for row in rows.tolist()}
        self.moves_since_verdict += sum(each.tier is not None for each in helps.values())
        lucky = np.array([row for row, each in helps.items() if each.should_help()], int)
        for row, merits in zip(lucky, colour_merits(batch, lucky).tolist(), strict=True):
            colours[row] = helps[row].pick(merits)
        return colours
