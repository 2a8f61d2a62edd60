"""Whether players differ in skill at all: a score test for a random effect of the player.

If all have one skill, a player's residual at a level, wins less attempts × the level's rate, is a
martingale. The product of their residuals at two levels then has a mean of zero, however they
decide to retry, skip or leave, and in whatever order they play. Skill makes it positive.
"""

import numpy as np
from scipy import sparse, stats

from levelcast.core.seeds import generator
from levelcast.players.histories import Histories

_MOST_CELLS = 5_000_000  # of players × levels tried, beyond which the players are sampled
_TREND_SHARE = 0.2  # of the false alarms allowed: players mostly differ in skill itself


def heterogeneity_p_value(histories: Histories, fewest_levels: int, seed: int) -> float:
    """The larger of two p-values: of all players, and of those who tried `fewest_levels`.

    To have tried many levels is partly to have been lucky, so the second is not safe alone. And
    the first alone would pass if only the players who left early were different.
    """
    played = histories.played
    drawn = generator(seed, "heterogeneity").random(len(played)) < _MOST_CELLS / played.sum()
    attempts, passes = histories.sparse_totals(played.index[drawn], "attempts", "passes")
    passes = passes.minimum(attempts)  # a table of sums may hold a win without its attempt
    stayed = np.flatnonzero(played[drawn] >= fewest_levels)
    return max(_p_value(attempts, passes), _p_value(attempts[stayed], passes[stayed]))


def _p_value(attempts: sparse.csr_array, passes: sparse.csr_array) -> float:
    """Of a difference in skill or in its trend over the levels, by weighted Bonferroni."""
    tried = np.maximum(attempts.sum(axis=0), 1)
    residuals = passes - attempts @ sparse.diags_array(passes.sum(axis=0) / tried)
    shares = attempts @ sparse.diags_array(1 / tried)
    slope = sparse.diags_array(np.linspace(-1, 1, len(tried)))
    skill, trend = _test_products(residuals, shares), _test_products(residuals @ slope, shares)
    return min(1.0, skill / (1 - _TREND_SHARE), trend / _TREND_SHARE)


def _test_products(residuals: sparse.csr_array, shares: sparse.csr_array) -> float:
    """A one-sided p-value. Both are (players, levels); `shares` are of each level's attempts."""
    sums = residuals.sum(axis=1)
    products = sums**2 - (residuals * residuals).sum(axis=1)  # over pairs of different levels
    # The sandwich variance: a player also moves the total by moving the levels' estimated rates.
    gradient = 2 * (sums @ shares - (residuals * shares).sum(axis=0))
    influence = products - residuals @ gradient
    influence -= influence.sum() / max(len(influence), 1)
    if (error := np.linalg.norm(influence)) < 1e-9:
        return 1.0
    # Hall's transformation: skewed products would otherwise hide a difference among few players.
    t, skew = products.sum() / error, np.sum((influence / error) ** 3)
    t += skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6
    # As many degrees of freedom as players if these were normal, and fewer for heavy tails.
    return float(stats.t.sf(t, 3 / np.sum((influence / error) ** 4)))
