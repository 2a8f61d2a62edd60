"""Updating a level's forecast with its first few players."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from levelcast.forecast.calibration import Prediction, expit

# Between two attempts by one player. Players differ, so ten attempts by one tell less than ten's.
_SAME_PLAYER = 0.2
_NEAREST_END = 1e-4  # to 0 or 1, which have no log odds


class FirstPlayers(NamedTuple):
    """So many `players` have made so many `attempts` at a level, and won `wins` of them."""

    wins: int
    attempts: int
    players: int

    @property
    def note(self) -> str:
        return f"updated by {self.players:,} player{'s' * (self.players != 1)} so far"


def updated(
    rate: float, low: float, high: float, coverage: float, seen: FirstPlayers
) -> Prediction:
    """The posterior median and interval, with the forecast as the prior.

    The prior's log odds have logistic tails, so players who contradict it are soon believed.
    """
    prior = _logit(np.clip([rate, low, high], _NEAREST_END, 1 - _NEAREST_END))
    scales = np.abs(prior[1:] - prior[0]) / _logit(np.array((1 + coverage) / 2))
    standard = np.linspace(-40, 40, 8001)
    rates = expit(prior[0] + standard * np.where(standard < 0, *scales))
    effective_size = effective_attempts(np.array(seen.attempts), seen.players)
    observed = min(seen.wins / seen.attempts, 1)
    logs = effective_size * (observed * np.log(rates) + (1 - observed) * np.log1p(-rates))
    logs -= 2 * np.logaddexp(standard / 2, -standard / 2)
    weights = np.exp(logs - logs.max())
    below = (np.cumsum(weights) - weights / 2) / weights.sum()
    return Prediction(*np.interp([0.5, (1 - coverage) / 2, (1 + coverage) / 2], below, rates))


def effective_attempts(attempts: np.ndarray, players: int) -> np.ndarray:
    """As many independent attempts as would tell as much."""
    each = np.maximum(attempts / max(players, 1), 1)
    return attempts / (1 + (each - 1) * _SAME_PLAYER)


def with_first_players(rows: pd.DataFrame, played: pd.DataFrame, coverage: float) -> pd.DataFrame:
    """Updates those forecasts whose level is in `played`, a table of rates by level."""
    rows, ends = rows.copy(), list(Prediction._fields)
    for at in rows.index[rows["level"].isin(played.index)]:
        seen = FirstPlayers(*map(int, played.loc[rows.at[at, "level"], list(FirstPlayers._fields)]))
        rate, low, high = rows.loc[at, ends]
        rows.loc[at, ends] = list(updated(rate, low, high, coverage, seen))
        rows.at[at, "warnings"] = [*rows.at[at, "warnings"], seen.note]
    return rows


def _logit(rates: np.ndarray) -> np.ndarray:
    return np.log(rates / (1 - rates))
