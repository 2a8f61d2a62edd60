"""The search for a move limit, an edit and stars that give a level a target pass rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.design.curves import Stop, at_limit, limit_curve, limit_of, play_limits
from levelcast.forecast.calibration import expit
from levelcast.forecast.causes import faults_of
from levelcast.forecast.forecaster import Estimate, Forecast, Forecaster
from levelcast.games.capabilities import Edit, ExtraMoves, MoveLimit, Stars
from levelcast.games.interface import Game, Level

EARNED_BY = (0.99, 0.5, 0.15)  # of the winners: one star, two and three
FEWEST_WINNERS = 20  # with fewer, a level keeps its stars

NEAR = 0.02  # a rate this close to the target meets it
FINE = 0.015  # and one this close is not worth an edit
REACHES = 0.04  # the same as NEAR for a fitted level, whose confirmation has noise of its own
SCREENING_SHARE = 0.2  # of a forecast's attempts
_SPARE_TRIALS = 3  # for limits or edits that turn out to be wrong
_NEIGHBOURS = 2  # the limits on each side that a trial also judges
_AGREES = 0.06  # two trials of one level seldom differ by more
_MOVE_COST = 0.0005  # so that a limit does not wander along a flat curve
_FIRST_SIZE = 0.15  # of a dial's first trial, whose effect must stand out from the noise
_NEAREST_END = 0.002  # to the rates 0 and 1, which have no log odds


@dataclass
class Trials:
    """What has been seen of one level. Each trial is a forecast on seeds of its own."""

    level: Level
    played: list[float] = field(default_factory=list)  # the rates
    inferred: list[tuple[float, float]] = field(default_factory=list)  # at other limits, weighted
    scores: list[np.ndarray] = field(default_factory=list)  # of the leading agent's wins

    @property
    def rate(self) -> float:
        return sum(rate * weight for rate, weight in self._believed()) / self.weight

    @property
    def weight(self) -> float:
        return sum(weight for _, weight in self._believed())

    def _believed(self) -> list[tuple[float, float]]:
        """Play overrules inference, which fails where the limit changes the way to play."""
        if not self.played:
            return self.inferred
        agreeing = [it for it in self.inferred if abs(it[0] - np.mean(self.played)) < _AGREES]
        return [(rate, 1.0) for rate in self.played] + agreeing


@dataclass(frozen=True)
class Confirmed:
    level: Level
    forecast: Forecast  # from seeds that had no part in choosing the level
    reaches: bool


@dataclass(frozen=True)
class Search:
    """Plays only the forecaster's own team, and no cohort's agents."""

    forecaster: Forecaster
    target: float
    allowed: range
    seed: int
    stop: Stop
    trials: int = 2  # of a level, before its rate is believed

    def miss(self, rate: float) -> float:
        return abs(rate - self.target)

    def likely_miss(self, seen: Trials) -> float:
        """With an allowance for the luck of few trials, so that they can be compared."""
        return self.miss(seen.rate) + FINE / seen.weight

    def is_off(self, seen: Trials, tolerance: float) -> bool:
        """Whether it misses by so much that more trials would be wasted."""
        attempts = seen.weight * self.forecaster.usual_attempts
        noise = math.sqrt(self.target * (1 - self.target) / attempts)
        return self.miss(seen.rate) > tolerance + 2 * noise * (seen.weight < self.trials)

    def nearest(self, rates: np.ndarray, own: int) -> int:
        """The allowed limit whose rate is nearest the target; of equals, the one nearest `own`."""
        return min(self.allowed, key=lambda n: self.miss(rates[n - 1]) + _MOVE_COST * abs(n - own))

    def unwinnable(self, level: Level) -> Confirmed | None:
        """The level as it is, if it has a fault that not even the highest allowed limit mends."""
        game = self.forecaster.game
        longest = at_limit(game, level, max(self.allowed[-1], limit_of(level)))
        if not (faults_of(game, level) and faults_of(game, longest)):
            return None
        forecast = self.confirmation(level)
        return Confirmed(level, forecast, False) if forecast.is_unwinnable else None

    def usual_forecast(self, level: Level) -> Estimate:
        """On the seeds of `Forecaster.forecast`, so that the two agree."""
        found = self.forecaster.conclude(level, self._play(level, {level.id: level}, None, None))
        return Estimate(found.rate, found.low, found.high)

    def rough_curve(self, level: Level) -> np.ndarray:
        """The rate at each limit from 1 to the highest allowed, from few attempts."""
        return limit_curve(
            self.forecaster,
            level,
            seed=self.seed,
            attempts=self._few_attempts,
            longest=max(self.allowed[-1], limit_of(level)),
            stop=self.stop,
            cohorts=False,
            may_fall=not self.forecaster.manifest.calibration,  # which would be extrapolating
        ).rates

    def rough_forecast(self, level: Level) -> tuple[float, float]:
        """The rate from few attempts, and the share of the goals that they leave undone."""
        tables = self._play(level, {level.id: level}, "screening", self._few_attempts)
        leading = next(iter(tables.values()))
        return self._rates({level.id: level}, tables)[0], float(leading["goals_left"].mean())

    def best_limit(self, level: Level, rates: np.ndarray) -> tuple[Trials, np.ndarray]:
        """Tries the limit that the curve `rates` suggests, and corrects it until the two agree.

        Returns:
            The trials at the best limit, and the corrected curve.
        """
        game, own = self.forecaster.game, limit_of(level)
        seen = {n: Trials(at_limit(game, level, n)) for n in self.allowed}
        above = _NEIGHBOURS * isinstance(game, ExtraMoves)
        limit = self.nearest(rates, own)
        for number in range(self.trials + _SPARE_TRIALS):
            near = [n for n in range(limit - _NEIGHBOURS, limit + above + 1) if n in seen]
            self.trial(seen[limit], f"tuning {number}", [seen[n] for n in near if n != limit])
            rates = shifted(rates, limit, seen[limit].rate)
            for n, each in seen.items():
                rates[n - 1] = each.rate if each.weight else rates[n - 1]
            limit = self.nearest(rates, own)
            best = seen[limit]
            if best.played and (best.weight > self.trials - 0.5 or self.is_off(best, NEAR)):
                break
        tried = [each for each in seen.values() if each.played]
        return best if best.played else min(tried, key=lambda each: self.miss(each.rate)), rates

    def best_setting(self, start: Trials, dial: Sequence[Edit]) -> Trials:
        """The edit of `dial` that comes nearest the target, or `start` if that is as near."""
        sizes = np.array([0.0, *(edit.size for edit in dial)])
        seen = {0: start}
        at = min(int(np.searchsorted(sizes, _FIRST_SIZE)), len(dial))
        for number in range(self.trials + _SPARE_TRIALS + 1):
            now = seen.setdefault(at, Trials(dial[at - 1].level))
            self.trial(now, f"editing {number}")
            if self.is_off(now, FINE / 2):
                at = self._next_setting(seen, sizes)
            if at in seen and (seen[at].weight >= self.trials or self.is_off(seen[at], FINE)):
                break
        return min(seen.values(), key=self.likely_miss)

    def _next_setting(self, seen: dict[int, Trials], sizes: np.ndarray) -> int:
        """Interpolates between the settings on each side of the target, or turns further."""
        gaps = {n: float(_log_odds(it.rate) - _log_odds(self.target)) for n, it in seen.items()}
        if not (beyond := [n for n, gap in gaps.items() if gap * gaps[0] < 0]):
            return min(2 * max(seen), len(sizes) - 1)
        far = min(beyond)
        short = max(n for n in gaps if n < far)
        share = gaps[short] / (gaps[short] - gaps[far])
        return int(np.abs(sizes - sizes[short] - share * (sizes[far] - sizes[short])).argmin())

    def trial(self, seen: Trials, purpose: str, neighbours: Sequence[Trials] = ()) -> None:
        """Adds a forecast to `seen`, and to the same level at the `neighbours`' limits."""
        judged = {str(limit_of(each.level)): each for each in (seen, *neighbours)}
        levels = {name: each.level for name, each in judged.items()}
        tables = self._play(seen.level, levels, purpose, None)
        leading = next(iter(tables.values()))
        for (name, each), rate in zip(judged.items(), self._rates(levels, tables), strict=True):
            if distance := abs(limit_of(each.level) - limit_of(seen.level)):
                each.inferred.append((rate, 1 - distance / (_NEIGHBOURS + 1)))
            else:
                each.played.append(rate)
                won = leading["won"] & (leading["level"] == name)
                each.scores.append(leading["score"][won].to_numpy())

    def confirm(self, level: Level, rates: np.ndarray) -> Confirmed:
        """`level` with its best limit and new stars. `rates` is a curve of it `unstarred`."""
        best, rates = self.best_limit(unstarred(self.forecaster.game, level), rates)
        tuned, limit = self.with_stars(best, level), limit_of(best.level)
        forecast = self.confirmation(tuned)
        around = [rates[n - 1] for n in (limit - 1, limit, limit + 1) if n in self.allowed]
        between = min(around) <= self.target <= max(around)
        return Confirmed(tuned, forecast, bool(between or self.miss(forecast.rate) <= NEAR))

    def with_stars(self, seen: Trials, original: Level) -> Level:
        """The level with the stars that its winners earn, or else with those of `original`."""
        game, scores = self.forecaster.game, np.concatenate(seen.scores)
        if not (isinstance(game, MoveLimit) and isinstance(game, Stars)):
            return seen.level
        if len(scores) >= FEWEST_WINNERS:
            return game.with_stars(seen.level, star_thresholds(scores))
        first, second, third = game.stars(original)
        first = min(first, _two_figures(int(scores.min(initial=first))))  # it costs no win
        return game.with_stars(seen.level, (first, second, third))

    def confirmation(self, level: Level) -> Forecast:
        forecaster = self.forecaster
        # A calibration assumes its own number. A reference player's only error is noise.
        attempts = None if forecaster.manifest.calibration else 2 * forecaster.usual_attempts
        return forecaster.conclude(
            level, self._play(level, {level.id: level}, "confirmation", attempts)
        )

    @property
    def _few_attempts(self) -> int:
        return max(1, round(SCREENING_SHARE * self.forecaster.usual_attempts))

    def _rates(self, levels: dict[str, Level], tables: dict[str, pd.DataFrame]) -> list[float]:
        team, _ = self.forecaster.predictors(levels, tables)
        return list(map(float, self.forecaster.model.predict(team).rate))

    def _play(
        self, level: Level, judged: dict[str, Level], purpose: str | None, attempts: int | None
    ) -> dict[str, pd.DataFrame]:
        return play_limits(
            self.forecaster,
            level,
            judged,
            self.forecaster.manifest.agents,
            seed=self.seed,
            attempts=attempts,
            purpose=purpose,
            stop=self.stop,
        )


def require_target(target: float) -> None:
    if not 0 < target < 1:
        raise LevelcastError(
            f"cannot aim at a pass rate of {target:g}",
            place="target",
            remedy="Give one between 0 and 1, such as 0.3",
        )


def shifted(rates: np.ndarray, limit: int, rate: float) -> np.ndarray:
    """The curve, moved in log odds so that it has this rate at this limit."""
    return expit(_log_odds(rates) + _log_odds(rate) - _log_odds(rates[limit - 1]))


def unstarred(game: Game, level: Level) -> Level:
    """The level as it is searched: its stars will be set anew, so the first must cost no win."""
    if isinstance(game, MoveLimit) and isinstance(game, Stars):
        return game.with_stars(level, (0, *game.stars(level)[1:]))
    return level


def changes_between(game: Game, old: Level, new: Level, edits: Sequence[str] = ()) -> list[str]:
    """The `edits`, and any change to the limit and the stars, in a designer's words."""
    changes, moves = list(edits), limit_of(new)
    if moves != limit_of(old):
        changes.append(f"{moves} move{'s' * (moves > 1)} instead of {limit_of(old)}")
    if isinstance(game, MoveLimit) and isinstance(game, Stars):
        was, now = (" / ".join(f"{n:,}" for n in game.stars(each)) for each in (old, new))
        changes += [f"stars at {now} instead of {was}"] * (now != was)
    return changes


def star_thresholds(scores: np.ndarray) -> tuple[int, int, int]:
    """Rounded down to two figures, as a designer would write them."""
    one, two, three = (_two_figures(int(np.quantile(scores, 1 - share))) for share in EARNED_BY)
    return one, two, three


def _two_figures(score: int) -> int:
    return score - score % 10 ** max(0, len(str(score)) - 2)


def _log_odds(rates: np.ndarray | float) -> np.ndarray:
    inside = np.clip(rates, _NEAREST_END, 1 - _NEAREST_END)
    return np.log(inside / (1 - inside))
