"""The pass rate at every move limit, from one simulation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.design.histories import play_limits
from levelcast.design.relimiting import at_limit, highest_limit
from levelcast.design.stopping import Stop
from levelcast.forecast.forecaster import Estimate, Forecaster
from levelcast.games.capabilities import ExtraMoves
from levelcast.games.interface import Game, Level


@dataclass(frozen=True)
class Curve:
    """Each list has an entry for every limit in `moves`, which counts from 1."""

    moves: list[int]
    overall: list[Estimate]
    cohorts: dict[str, list[float]]

    @property
    def rates(self) -> np.ndarray:
        return np.array([estimate.rate for estimate in self.overall])


def limit_curve(
    forecaster: Forecaster,
    level: Level,
    *,
    seed: int = 0,
    attempts: int | None = None,
    longest: int | None = None,
    stop: Stop = None,
    cohorts: bool = True,
) -> Curve:
    """At the level's own limit this is its forecast. Elsewhere it is a guide, since the agents
    played as they would with the level's own limit. Without `MoveLimit` it ends there."""
    game, manifest, own = forecaster.game, forecaster.manifest, level.move_limit
    calibration = forecaster.calibration
    longest = min(longest or max(2 * own, own + 10), highest_limit(game, level))
    limits = range(1, max(longest, own) + 1)
    levels = {str(limit): at_limit(game, level, limit) for limit in limits}
    agents = manifest.agents + (manifest.cohorts_agents if cohorts else ())
    parts = [
        play_limits(forecaster, played, judged, agents, seed=seed, attempts=attempts, stop=stop)
        for played, judged in _simulations(game, level, levels)
    ]
    tables = {name: pd.concat([part[name] for part in parts]) for name in parts[0]}
    team, everyone = forecaster.predictors(levels, tables)

    def rising(rates: np.ndarray) -> list[float]:
        # Outwards from the level's own limit, where the forecast is surest.
        below = np.minimum.accumulate(rates[own - 1 :: -1])[:0:-1]
        return np.concatenate([below, np.maximum.accumulate(rates[own - 1 :])])[:longest].tolist()

    return Curve(
        moves=list(limits[:longest]),
        overall=list(map(Estimate, *map(rising, calibration.predict(team)))),
        cohorts={
            name: rising(cohort.calibration.rates(everyone))
            for name, cohort in manifest.cohorts.items()
            if cohorts
        },
    )


def _simulations(
    game: Game, level: Level, levels: dict[str, Level]
) -> list[tuple[Level, dict[str, Level]]]:
    """The levels to play, each with those to judge from it."""
    higher = {name: each for name, each in levels.items() if each.move_limit > level.move_limit}
    if isinstance(game, ExtraMoves) or not higher:
        return [(level, levels)]
    # Attempts cannot play on, so a second simulation starts with the highest limit.
    lower = {name: each for name, each in levels.items() if name not in higher}
    return [(level, lower), (list(higher.values())[-1], higher)]
