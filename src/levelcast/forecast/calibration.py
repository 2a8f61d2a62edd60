"""A fitted calibration and its beta-binomial intervals: plain JSON that predicts with NumPy."""

from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.core.documents import Model, Share
from levelcast.core.errors import LevelcastError
from levelcast.forecast.predictors import ELEMENT, GROUP, LEVEL, PLAY, TABLE, is_unbounded, kind_of

FEWEST_LEVELS = 2  # to have a spread at all

_MOST_ATTEMPTS = 20_000  # more would narrow no interval that anyone could see
_MOST_CORRELATION = 0.95
_RAREST = 1e-9  # of a residual

NEVER_WON = "no agent ever won it: check that it can be won"
UNWINNABLE = "cannot be won: a search of every move found no way"
TOO_LARGE = "no agent won it, and it is too large to search for a win"
_GUESS_VARIANCE = 1.0  # in log odds. It is a judgement, since no such level was there to measure
_MOST_LOG_ODDS = 12


class Prediction(NamedTuple):
    """Players' pass rates and the ends of their prediction intervals, (levels,) each."""

    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Term(Model):
    """A predictor, which enters as (value − centre) ÷ scale."""

    name: str
    centre: float
    scale: PositiveFloat


class Dispersion(Model):
    """The correlation between two attempts at a level: what makes levels stray from the line.

    It is `peak` at a rate of one half. `taper` shrinks it towards rates of 0 and 1: 0 not at all,
    and 1 as if the errors were the same in log odds everywhere.
    """

    peak: Annotated[float, Field(gt=0, lt=1)]
    taper: Annotated[float, Field(ge=0, le=1)]

    def correlation(self, rates: np.ndarray, variance: np.ndarray | float = 0.0) -> np.ndarray:
        return correlation(self.peak, self.taper, rates, variance)


class ExpectedAttempts(Model):
    """The attempts that a new level can expect. Players retry, so a hard one gets more."""

    at_certain_win: PositiveFloat
    slope: float  # of log attempts on log rate
    most: Annotated[float, Field(ge=1)]

    def attempts(self, rates: np.ndarray) -> np.ndarray:
        expected = self.at_certain_win * rates**self.slope
        return np.rint(np.clip(expected, 1, min(self.most, _MOST_ATTEMPTS))).astype(int)


class Calibration(Model):
    """A binomial regression of the players' wins, with overdispersion."""

    terms: tuple[Term, ...]
    coefficients: tuple[float, ...]  # the intercept, then one for each term, in log odds
    covariance: tuple[tuple[float, ...], ...]
    dispersion: Dispersion
    inflation: PositiveFloat  # of the variance, since few levels measure the dispersion roughly
    audience: ExpectedAttempts
    coverage: Share
    seen: dict[str, tuple[float, float]]  # each predictor's range on the levels that it learnt from
    levels: PositiveInt
    group_spread: Annotated[float, Field(ge=0, le=100)] = 0.0  # the groups' effects' deviation
    # The quantile residuals at which an interval ends. None trusts the beta-binomial as it is.
    cuts: tuple[FiniteFloat, FiniteFloat] | None = None

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        sizes = {len(part) for part in (self.coefficients, self.covariance, *self.covariance)}
        if sizes != {len(self.terms) + 1} or any(t.name not in self.seen for t in self.terms):
            raise ValueError("the coefficients do not match the terms. Fit it again")
        return self

    def predict(self, predictors: pd.DataFrame, cuts: np.ndarray | None = None) -> Prediction:
        """The rate and its interval for each row of `predictors`, (levels, predictors).

        cuts: (levels, 2), in place of the calibration's own.
        """
        log_odds, variance = self._log_odds(predictors)
        rates, z = expit(log_odds), NormalDist().inv_cdf((1 + self.coverage) / 2)
        cuts = np.broadcast_to((self.cuts or (-z, z)) if cuts is None else cuts, (len(rates), 2))
        ends = [
            np.interp([NormalDist().cdf(cut) for cut in own], below, edges)
            for own, (edges, below) in zip(cuts, self._spreads(rates, variance), strict=True)
        ]
        low, high = np.reshape(ends, (-1, 2)).T.clip(0, 1)
        # Near 0 and 1 no beta with that mean can hold a large variance, so it counts alone too.
        half_width = z * np.sqrt(np.maximum(variance, 0))
        lowest, highest = expit(log_odds - half_width), expit(log_odds + half_width)
        return Prediction(rates, np.minimum(low, lowest), np.maximum(high, highest))

    def residuals(self, predictors: pd.DataFrame, observed: np.ndarray) -> np.ndarray:
        """Quantile residuals of the `observed` rates: standard normal if the model is true."""
        log_odds, variance = self._log_odds(predictors)
        return self.residuals_at(expit(log_odds), variance, observed)

    def residuals_at(
        self, rates: np.ndarray, variance: np.ndarray, observed: np.ndarray
    ) -> np.ndarray:
        """The same from forecast `rates`, and the `variance` of their log odds."""
        spreads = zip(observed, self._spreads(rates, variance), strict=True)
        shares = np.clip([np.interp(it, *spread) for it, spread in spreads], _RAREST, 1 - _RAREST)
        return np.array([NormalDist().inv_cdf(share) for share in shares])

    def rates(self, predictors: pd.DataFrame) -> np.ndarray:
        """Quicker than `predict`, since it gives no intervals."""
        return expit(self._log_odds(predictors)[0])

    @property
    def groups(self) -> list[str]:
        return self._subjects(GROUP)

    @property
    def table_features(self) -> list[str]:
        return self._subjects(TABLE)

    def warnings(self, predictors: pd.Series) -> list[str]:
        """Why the forecast for one level deserves less trust than most."""
        found, novel, group = [], [], None
        values = predictors.dropna().to_dict()
        rates = {name: rate for name, rate in values.items() if _is_play(name, "rate")}
        if rates and not any(rates.values()):
            found += unwon_warnings(it for name, it in values.items() if _is_play(name, "winnable"))
        for name, value in values.items():
            kind, _, subject = name.partition(":")
            group = subject if kind == GROUP and value else group
            low, high = self.seen.get(name, (0, 0))
            if low <= value <= high:
                continue
            if kind == ELEMENT and value:
                novel.append(subject.replace("_", " "))
            elif kind == LEVEL or (kind == TABLE and name in self.seen):
                value, low, high = np.sinh([value, low, high])
                found.append(
                    f"{subject.replace('_', ' ')} is {value:g}, outside the range that training "
                    f"saw ({low:g} to {high:g})"
                )
            elif name in rates and any(rates.values()):
                found.append(
                    f"{'easier' if value > high else 'harder'} than any training level for a "
                    f"simulated player, who won {value:.1%} here and {low:.1%} to {high:.1%} there"
                )
        if novel:
            found.append(f"no training level had: {', '.join(novel)}")
        if self.group_spread and group not in self.groups:
            why = f"no training level was in the group {group!r}" if group else "it has no group"
            found.append(f"{why}, so the interval is wider")
        if lacking := [it for it in self.table_features if f"{TABLE}:{it}" not in values]:
            found.append(f"taken as average, since no table gives them: {', '.join(lacking)}")
        return found

    def _subjects(self, kind: str) -> list[str]:
        return [term.name.partition(":")[2] for term in self.terms if kind_of(term.name) == kind]

    def _log_odds(self, predictors: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each level's, and their variance. What is not known of a level adds to that."""
        design, coefficients = self._design(predictors), np.array(self.coefficients)
        missing, design = np.isnan(design), np.nan_to_num(design)
        variance = np.sum(design @ np.array(self.covariance) * design, axis=1)
        is_group = np.array([False, *(kind_of(term.name) == GROUP for term in self.terms)])
        has_group = design[:, is_group].any(axis=1)
        variance += missing @ coefficients**2 + self.group_spread**2 * ~has_group
        variance += _GUESS_VARIANCE * self._is_guess(predictors)
        log_odds = design @ coefficients
        # A search has proved these lost, and no training level says that players get round that.
        for name in (it for it in predictors.columns.tolist() if _is_play(it, "winnable")):
            if self.seen.get(name, (0, 0))[0]:
                is_lost = predictors[name].to_numpy() == 0
                log_odds[is_lost], variance[is_lost] = -_MOST_LOG_ODDS, 0
        return log_odds, variance

    def _is_guess(self, predictors: pd.DataFrame) -> np.ndarray:
        """Levels too large for a search to find a win in, unlike all that training saw."""
        is_guess = np.zeros(len(predictors), bool)
        for name, (low, _) in self.seen.items():
            if low > 0.5 and _is_play(name, "winnable"):
                is_guess |= np.asarray(predictors.get(name, 1)) == 0.5
        return is_guess

    def _spreads(
        self, rates: np.ndarray, variance: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        shapes = beta_shapes(rates, self.inflation * self.dispersion.correlation(rates, variance))
        return map(observed_distribution, self.audience.attempts(rates), *shapes)

    def _design(self, predictors: pd.DataFrame) -> np.ndarray:
        """NaN where the studio's table lacks a feature."""
        # As arrays, since pandas takes longer to hand over a column than the sums take.
        given, rows = predictors.to_numpy(), len(predictors)
        columns = {name: index for index, name in enumerate(predictors.columns.tolist())}
        values, bounds = np.zeros((rows, len(self.terms))), []
        for index, term in enumerate(self.terms):
            kind, (low, high) = kind_of(term.name), self.seen[term.name]
            if term.name in columns:
                values[:, index] = given[:, columns[term.name]]
            elif kind == TABLE:
                values[:, index] = np.nan
            elif kind not in (ELEMENT, GROUP):
                raise LevelcastError(
                    f"the calibration needs {term.name!r}, which this levelcast does not measure",
                    remedy="Rebuild the forecaster",
                )
            # An agent that wins more means an easier level, but no other trend need go on.
            slack = np.inf if is_unbounded(term.name) else (high - low) / 4 if kind == PLAY else 0
            bounds.append((low, high, slack, term.centre, term.scale))
        lows, highs, slacks, centres, scales = np.reshape(bounds, (-1, 5)).T
        slacks = np.where(self._is_guess(predictors)[:, None], 0, slacks)
        values = (np.clip(values, lows - slacks, highs + slacks) - centres) / scales
        return np.column_stack([np.ones(rows), values])


def unwon_warnings(winnable: Iterable[float]) -> list[str]:
    """For a level that no attempt won. A search gives 1 for a win, 0.5 if it was cut short, 0 if
    there is none, and -1 if luck kept it from telling."""
    best = max(winnable, default=-1)
    return [] if best > 0.5 else [TOO_LARGE if best > 0 else UNWINNABLE if best == 0 else NEVER_WON]


def require_enough(levels: int) -> None:
    if levels < FEWEST_LEVELS:
        raise LevelcastError(
            f"a calibration needs {FEWEST_LEVELS} levels with enough players, and has {levels}",
            remedy="Add telemetry, hold fewer levels out, or lower forecast.fewest_players",
        )


def correlation(
    peak: float, taper: float, rates: np.ndarray, variance: np.ndarray | float
) -> np.ndarray:
    """Between two attempts at a level. `variance` is that of the forecast's own log odds."""
    binomial = rates * (1 - rates)
    return np.clip(peak * (4 * binomial) ** taper + binomial * variance, 1e-7, _MOST_CORRELATION)


def beta_shapes(rates: np.ndarray, correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = 1 / np.minimum(correlations, _MOST_CORRELATION) - 1
    return rates * size, (1 - rates) * size


def observed_distribution(
    attempts: int, alpha: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Values of wins ÷ attempts, and the chance of less than each. Each count is spread over its
    own width, so the ends of an interval move smoothly and do not overshoot the coverage."""
    wins = np.arange(attempts)
    ratios = (attempts - wins) * (wins + alpha) / ((wins + 1) * (attempts - wins - 1 + beta))
    logs = np.append(0, np.cumsum(np.log(ratios)))
    below = np.append(0, np.cumsum(np.exp(logs - logs.max())))
    return (np.arange(attempts + 2) - 0.5) / attempts, below / below[-1]


def expit(log_odds: np.ndarray) -> np.ndarray:
    """SciPy's, but never 0 or 1. Importing SciPy would slow the start of every forecast."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)))


def _is_play(predictor: str, measure: str) -> bool:
    return predictor.endswith(f":{measure}") and kind_of(predictor) == PLAY
