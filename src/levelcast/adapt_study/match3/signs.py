"""What a move shows of its player's skill, in terms that mean the same at any level."""

import numpy as np

from levelcast.games.interface import Moves
from levelcast.games.match3.engine.move_features import Feature
from levelcast.games.match3.game import Attempts, Match3

SIGNS = ("gain",)

# A designer's rough guess. The synthetic players' own tastes are not looked at.
_FOR_SPECIALS = [
    *(Feature.MAKES_STRIPED, Feature.MAKES_WRAPPED, Feature.MAKES_COLOUR_BOMB),
    *(Feature.FIRES_SPECIALS, Feature.COMBINES_SPECIALS, Feature.USES_WILD),
]
_FOR_GOALS = [
    *(Feature.JELLY, Feature.BLOCKERS, Feature.WANTED, Feature.FREES, Feature.CHOCOLATE),
    *(Feature.MACHINES, Feature.BOMB_URGENCY, Feature.KEYS, Feature.LOWERS_INGREDIENTS),
]
_WORTH = np.zeros(len(Feature))
_WORTH[_FOR_SPECIALS], _WORTH[_FOR_GOALS] = 3, 1


def signs_of(game: Match3, batch: Attempts, moves: Moves, codes: np.ndarray) -> np.ndarray:
    """(attempts, signs): where the chosen move lies from the worst on offer, 0, to the best, 1.

    NaN where there was no move, or nothing to choose between.
    """
    worth, moving = game.describe_moves(batch, moves) @ _WORTH, moves.counts > 0
    starts = moves.offsets[:-1][moving]
    worst, best = np.minimum.reduceat(worth, starts), np.maximum.reduceat(worth, starts)
    chosen = worth[moves.codes == codes[moves.owners]]
    gains = np.full(len(codes), np.nan)
    gains[moving] = (chosen - worst) / np.where(best > worst, best - worst, np.nan)
    return gains[:, None]
