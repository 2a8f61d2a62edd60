"""The pass rate at every move limit, from one simulation."""

from dataclasses import dataclass

import numpy as np

from levelcast.design.histories import play_limits
from levelcast.design.stopping import Stop
from levelcast.forecast.forecaster import Estimate, Forecaster
from levelcast.games.capabilities import ExtraMoves, MoveLimit, require
from levelcast.games.interface import Level

_USER = "the curve of move limits"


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
    played as they would with the level's own limit."""
    game, manifest, own = forecaster.game, forecaster.manifest, level.move_limit
    require(game, ExtraMoves, _USER)
    limited, calibration = require(game, MoveLimit, _USER), forecaster.calibration
    longest = min(longest or max(2 * own, own + 10), limited.most_moves)
    limits = range(1, max(longest, own) + 1)
    levels = {str(limit): limited.with_move_limit(level, limit) for limit in limits}
    agents = manifest.agents + (manifest.cohorts_agents if cohorts else ())
    tables = play_limits(forecaster, level, levels, agents, seed=seed, attempts=attempts, stop=stop)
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
