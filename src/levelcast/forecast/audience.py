"""Who met each level: how able its players are, by how they fared on the other levels."""

import numpy as np
import pandas as pd

from levelcast.forecast.calibration import expit
from levelcast.forecast.first_players import effective_attempts

ABILITY = "ability"  # its column among the training levels' outcomes
_ROUNDS = 20
_LEVEL_PRECISION, _PLAYER_PRECISION = 0.04, 1.0  # of their priors, in log odds


def with_abilities(outcomes: pd.DataFrame, by_player: pd.DataFrame | None) -> pd.DataFrame:
    """Adds the mean ability of each level's players, from a Rasch model of these levels alone.

    A level's own attempts are taken out of its players' abilities, or luck would pass for skill.

    Args:
        outcomes: By level.
        by_player: `level`, `player`, `attempts` and `wins`, a row for each pair that met.
    """
    if by_player is None or (met := by_player[by_player["level"].isin(outcomes.index)]).empty:
        return outcomes
    (level, levels), (player, players) = pd.factorize(met["level"]), pd.factorize(met["player"])
    attempts = met["attempts"].to_numpy(float)
    observed, size = (
        (met["wins"].to_numpy(float) / attempts).clip(0, 1),
        effective_attempts(attempts, 1),
    )
    ease, ability = np.zeros(len(levels)), np.zeros(len(players))
    for _ in range(_ROUNDS):
        for effects, of, precision in (
            (ease, level, _LEVEL_PRECISION),
            (ability, player, _PLAYER_PRECISION),
        ):
            rates = expit(ease[level] + ability[player])
            gradient, hessian = size * (observed - rates), size * rates * (1 - rates)
            curvature = np.bincount(of, hessian) + precision
            effects += ((np.bincount(of, gradient) - precision * effects) / curvature).clip(-1, 1)
    elsewhere = ability[player] - gradient / (curvature[player] - hessian)
    means = pd.Series(np.bincount(level, elsewhere) / np.bincount(level), levels)
    return outcomes.assign(**{ABILITY: means})
