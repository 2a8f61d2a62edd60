"""From a curve's hint to a move limit and stars whose pass rate has been simulated."""

from dataclasses import dataclass

import numpy as np

from levelcast.calibration.model import chance
from levelcast.design.curves import Curve
from levelcast.design.histories import play_limits
from levelcast.design.relimiting import at_limit
from levelcast.design.stars import with_earned_stars
from levelcast.design.stopping import Stop
from levelcast.forecast.forecaster import Forecast, Forecaster
from levelcast.games.capabilities import MoveLimit
from levelcast.games.interface import Level

NEAR = 0.02  # a rate this close to the target meets it
MOST_TRIALS = 4


@dataclass(frozen=True)
class Settled:
    level: Level
    forecast: Forecast  # from seeds that had no part in choosing the level
    reaches: bool


@dataclass(frozen=True)
class LimitSearch:
    forecaster: Forecaster
    target: float
    allowed: range
    seed: int
    stop: Stop

    def nearest(self, rates: np.ndarray, own: int) -> int:
        """The allowed limit whose rate is nearest the target; of equals, the one nearest `own`."""
        return min(self.allowed, key=lambda n: (abs(rates[n - 1] - self.target), abs(n - own)))

    def settle(self, level: Level, curve: Curve, trials: int = MOST_TRIALS) -> Settled:
        """Try the curve's limit, and shift the curve through each result until the two agree."""
        game, rates = self.forecaster.game, curve.rates
        hint = self.nearest(rates, level.move_limit)
        for _ in range(trials):
            limit = hint
            forecast, scores = self._play(at_limit(game, level, limit), "tuning")
            shift = _log_odds(forecast.rate) - _log_odds(rates[limit - 1])
            rates = chance(_log_odds(rates) + shift)
            hint = self.nearest(rates, limit)
            # The curve is believed for the step to a neighbouring limit, and no further.
            if abs(hint - limit) <= 1:
                limit = hint
                break
        tuned = at_limit(game, level, limit)
        if isinstance(game, MoveLimit):
            tuned = with_earned_stars(game, tuned, scores)
        forecast, _ = self._play(tuned, "confirmation")
        around = [rates[n - 1] for n in (limit - 1, limit, limit + 1) if n in self.allowed]
        between = min(around) <= self.target <= max(around)
        return Settled(tuned, forecast, bool(between or abs(forecast.rate - self.target) <= NEAR))

    def _play(self, level: Level, purpose: str) -> tuple[Forecast, np.ndarray]:
        """The forecast, and the scores with which the most telling agent won."""
        forecaster, team = self.forecaster, self.forecaster.manifest.agents
        tables = play_limits(
            forecaster,
            level,
            {level.id: level},
            team,
            seed=self.seed,
            purpose=purpose,
            stop=self.stop,
        )
        first = tables[team[0].name]
        return forecaster.conclude(level, tables), first["score"][first["won"]].to_numpy()


def _log_odds(rates: np.ndarray | float) -> np.ndarray:
    return np.log(rates / (1 - np.asarray(rates)))
