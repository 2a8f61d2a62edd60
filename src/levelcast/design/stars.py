"""Star thresholds from the winners' scores."""

import numpy as np

from levelcast.games.capabilities import Stars
from levelcast.games.interface import Game, Level

EARNED_BY = (0.99, 0.5, 0.15)  # of the winners: one star, two and three
FEWEST_WINNERS = 20


def star_thresholds(scores: np.ndarray) -> tuple[int, int, int]:
    """Rounded down to two figures, as a designer would write them."""
    one, two, three = (_two_figures(int(np.quantile(scores, 1 - share))) for share in EARNED_BY)
    return one, two, three


def with_earned_stars(game: Game, level: Level, scores: np.ndarray) -> Level:
    """The level as it is, if the game has no stars or too few attempts were won to tell."""
    if not isinstance(game, Stars) or len(scores) < FEWEST_WINNERS:
        return level
    return game.with_stars(level, star_thresholds(scores))


def _two_figures(score: int) -> int:
    return score - score % 10 ** max(0, len(str(score)) - 2)
