"""Two levels played on the same seeds, and how far their forecasts differ."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from levelcast.core.progress import progress
from levelcast.design.curves import StandIn
from levelcast.forecast.forecaster import Forecast, Forecaster
from levelcast.forecast.predictors import measures_in
from levelcast.games.interface import Level

COVERAGE = 0.95
_ROUNDS, _RESAMPLES = 4, 100  # in rounds, to bound the memory that many attempts take
_MEASURED = ["won", "goals_left", "goals_met_at"]


@dataclass(frozen=True)
class Comparison:
    """`difference` is B's rate minus A's. Its interval covers the simulation's noise alone."""

    a: Forecast
    b: Forecast
    difference: float
    low: float
    high: float
    coverage: float = COVERAGE


@progress("Comparing")
def compare(
    forecaster: Forecaster, a: Level, b: Level, *, seed: int = 0, attempts: int | None = None
) -> Comparison:
    """B plays on A's seeds, and in A's place: at its position, and in its group."""
    forecaster, forecasts, resampled, wins = forecaster.in_place_of(a), [], [], []
    for level in (a, b):
        tables = forecaster.play(level, seed=seed, attempts=attempts)
        tables = {name: table.assign(level=a.id) for name, table in tables.items()}
        stand_in = StandIn(level, a.id, level.move_limit)
        forecasts.append(replace(forecaster.conclude(stand_in, tables), level=level.id))
        if forecasts[-1].calibrated:
            rates = resampled_rates(forecaster, stand_in, tables)
            resampled.append(np.zeros_like(rates) if forecasts[-1].is_unwinnable else rates)
        else:
            wins.append(tables[forecasts[-1].agent]["won"].to_numpy(bool))
    first, second = forecasts
    if resampled:
        tail = (1 - COVERAGE) / 2
        low, high = np.quantile(resampled[1] - resampled[0], [tail, 1 - tail]).tolist()
    elif a.version == b.version or (first.is_unwinnable and second.is_unwinnable):
        low = high = 0.0
    else:
        low, high = paired_interval(*wins)
    return Comparison(first, second, second.rate - first.rate, low, high)


def paired_interval(a_won: np.ndarray, b_won: np.ndarray) -> tuple[float, float]:
    """Bonett and Price's, for B's share of wins minus A's.

    A bootstrap of wins alone would have no width where every pair of attempts ends alike.
    """
    pairs = len(a_won) + 2
    gained, lost = (int(only.sum() + 1) / pairs for only in (b_won & ~a_won, a_won & ~b_won))
    error = ((gained + lost - (gained - lost) ** 2) / pairs) ** 0.5
    half_width = NormalDist().inv_cdf((1 + COVERAGE) / 2) * error
    return max(gained - lost - half_width, -1.0), min(gained - lost + half_width, 1.0)


def resampled_rates(
    forecaster: Forecaster, level: Level, tables: Mapping[str, pd.DataFrame]
) -> np.ndarray:
    """The forecast rate on each bootstrap sample of the attempts.

    The draws depend only on the number of attempts, so two levels' samples are paired.
    """
    # Each sample poses as a level, so that a round of them is measured at once.
    names = [str(sample) for sample in range(_RESAMPLES)]
    rates = []
    for turn in range(_ROUNDS):
        samples = {
            agent.name: _resample(tables[agent.name], names, turn)
            for agent in forecaster.manifest.agents
        }
        predictors, _ = forecaster.predictors(dict.fromkeys(names, level), samples)
        rates.append(forecaster.model.rates(predictors))
    return np.concatenate(rates)


def _resample(table: pd.DataFrame, names: list[str], seed: int) -> pd.DataFrame:
    drawn = np.random.default_rng(seed).integers(len(table), size=len(names) * len(table))
    columns = [*_MEASURED, *measures_in(table)]
    return table[columns].iloc[drawn].assign(level=pd.Categorical(names).repeat(len(table)))
