"""The three numbers that describe a player to a network (the thesis's equations 3.2 to 3.6)."""

import pandas as pd

from levelcast.players.histories import (
    Histories,
    per_attempt,
    player_means,
    standardise,
    success_rates,
)


def player_traits(histories: Histories, fewest_levels: int) -> pd.DataFrame:
    """player, success, boosters and levels. The middle two are means of z-scores by level."""
    players = histories.players_with(fewest_levels)
    attempts, passes, boosters = histories.totals(
        players, histories.levels, "attempts", "passes", "boosters+extra_moves"
    )
    return pd.DataFrame(
        {
            "player": players,
            "success": player_means(standardise(success_rates(passes, attempts))),
            "boosters": player_means(standardise(per_attempt(boosters, attempts))),
            "levels": histories.played[players].to_numpy(),
        }
    )
