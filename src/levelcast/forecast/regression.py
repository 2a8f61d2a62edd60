"""Fitting a calibration, by ridge binomial regression, and the baselines that it must beat."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import betaln

from levelcast.forecast.calibration import (
    Audience,
    Calibration,
    Dispersion,
    Prediction,
    Term,
    beta_shapes,
    chance,
    correlation,
    require_enough,
)
from levelcast.forecast.predictors import ELEMENT, PLAY, POSITION, is_wins

# A ridge binomial regression whose overdispersion is measured on left-out levels.
#
# It is Williams's method: a level's attempts count for fewer as the dispersion grows, so a million
# attempts on one level cannot outvote all the others. No library has that together with a ridge and
# the closed form for leaving each level out, which makes hundreds of trial fits affordable.


_ROUNDS = 3  # of fitting the coefficients and the dispersion in turn
_FIRST_GUESS = Dispersion(peak=0.02, taper=0.5)
_TAPERS = (0.5, 0.0, 1.0)
_LOG_PEAKS = (np.log(1e-5), np.log(0.9))


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    covariance: np.ndarray
    dispersion: Dispersion
    left_out_rates: np.ndarray  # each level's, as the others predict it
    merit: float  # the log likelihood of those predictions, up to a constant


def regress(
    design: np.ndarray, prior_sizes: np.ndarray, wins: np.ndarray, attempts: np.ndarray
) -> Fit:
    """prior_sizes: the standard deviation that each coefficient is expected to have."""
    observed, ridge = wins / attempts, np.diag(prior_sizes**-2.0)
    coefficients, dispersion = np.zeros(design.shape[1]), _FIRST_GUESS
    rates = np.full(len(wins), 0.5)
    for _ in range(_ROUNDS):
        worth = attempts / (1 + (attempts - 1) * dispersion.correlation(rates))
        coefficients = _newton(design, ridge, observed, worth, coefficients)
        log_odds = design @ coefficients
        rates = chance(log_odds)
        weights = worth * rates * (1 - rates)
        covariance = np.linalg.inv(design.T * weights @ design + ridge)
        doubt = np.sum(design @ covariance * design, axis=1)
        doubt_left_out = doubt / np.maximum(1 - weights * doubt, 1e-9)
        left_out = chance(log_odds - doubt_left_out * worth * (observed - rates))
        merit, dispersion = _likeliest_dispersion(left_out, doubt_left_out, wins, attempts)
    return Fit(coefficients, covariance, dispersion, left_out, merit)


def _newton(
    design: np.ndarray,
    ridge: np.ndarray,
    observed: np.ndarray,
    worth: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    for _ in range(50):
        rates = chance(design @ coefficients)
        slope = design.T @ (worth * (observed - rates)) - ridge @ coefficients
        step = np.linalg.solve(design.T * (worth * rates * (1 - rates)) @ design + ridge, slope)
        reach = np.abs(design @ step).max()
        coefficients = coefficients + step / max(1, reach / 2)  # a long step can overshoot
        if reach < 1e-6:
            break
    return coefficients


def _likeliest_dispersion(
    rates: np.ndarray, doubt: np.ndarray, wins: np.ndarray, attempts: np.ndarray
) -> tuple[float, Dispersion]:
    def cost(log_peak: float, taper: float) -> float:
        alpha, beta = beta_shapes(rates, correlation(np.exp(log_peak), taper, rates, doubt))
        likelihood = np.sum(betaln(wins + alpha, attempts - wins + beta) - betaln(alpha, beta))
        return -likelihood - log_peak / 2  # a few lucky levels must not prove that none strays

    trials = {
        taper: minimize_scalar(cost, bounds=_LOG_PEAKS, args=(taper,), options={"xatol": 0.02})
        for taper in _TAPERS
    }
    taper, best = min(trials.items(), key=lambda trial: trial[1].fun)
    return float(-best.fun - best.x / 2), Dispersion(peak=np.exp(best.x), taper=taper)


# From predictors and the players' outcomes to a calibration.


# How many log odds one standard deviation of a predictor is expected to be worth.
USUAL_STRENGTH = 0.1
_STRENGTHS = (0.0, 0.03, 0.3, 1.0)  # the others that a group of predictors is tried at
_WINS_STRENGTH = 2.0
_INTERCEPT_STRENGTH = 5.0
_CLEAR_GAIN = 0.5  # in log likelihood
_FEWEST_RECENT = 10


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    strengths: dict[str, float]  # by group of predictors; 0 leaves the group out
    merit: float  # the log likelihood of each level, as the others predict it
    left_out_errors: np.ndarray


def group_of(predictor: str) -> str:
    return predictor.rpartition(":")[0] or predictor


def fit(
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    coverage: float,
    strengths: Mapping[str, float] | None = None,
) -> Fitted:
    """outcomes: the players' `wins` and `attempts`, by level. Only its levels are learnt from."""
    require_enough(len(outcomes))
    columns = predictors.loc[outcomes.index].to_numpy(float).T
    known = dict(zip(predictors.columns, columns, strict=True))
    varying = [name for name, column in known.items() if np.ptp(column) > 1e-9]
    strengths = {group_of(name): USUAL_STRENGTH for name in varying} | dict(strengths or {})
    sizes = {n: _WINS_STRENGTH if is_wins(n) else strengths[group_of(n)] for n in varying}
    names = [name for name, size in sizes.items() if size]
    values = np.reshape([known[name] for name in names], (len(names), len(outcomes))).T
    scales = np.array([_scale(name, known[name]) for name in names])
    centres = values.mean(axis=0)
    attempts = outcomes["attempts"].to_numpy(float)
    wins = np.minimum(outcomes["wins"].to_numpy(float), attempts)
    result = regress(
        np.column_stack([np.ones(len(values)), (values - centres) / scales]),
        np.array([_INTERCEPT_STRENGTH, *(sizes[name] for name in names)]),
        wins,
        attempts,
    )
    tail = (1 + coverage) / 2
    calibration = Calibration(
        terms=tuple(
            Term(name=name, centre=centre, scale=scale)
            for name, centre, scale in zip(names, centres, scales, strict=True)
        ),
        coefficients=result.coefficients.tolist(),
        covariance=result.covariance.tolist(),
        dispersion=result.dispersion,
        inflation=(stats.t.ppf(tail, max(len(wins) - 2, 1)) / stats.norm.ppf(tail)) ** 2,
        audience=_audience(wins, attempts, known.get(POSITION)),
        coverage=coverage,
        # What only unseen levels have is left out, so that they leave no trace.
        seen={
            name: (column.min(), column.max())
            for name, column in known.items()
            if column.any() or not name.startswith(ELEMENT)
        },
        levels=len(wins),
    )
    return Fitted(calibration, strengths, result.merit, result.left_out_rates - wins / attempts)


def fit_best(predictors: pd.DataFrame, outcomes: pd.DataFrame, coverage: float) -> Fitted:
    """Give each group of predictors in turn the strength that best predicts left-out levels."""
    best = fit(predictors, outcomes, coverage)
    for group in list(best.strengths):
        trials = [
            fit(predictors, outcomes, coverage, best.strengths | {group: strength})
            for strength in _STRENGTHS
        ]
        rival = max(trials, key=lambda trial: trial.merit)
        if rival.merit > best.merit + _CLEAR_GAIN * bool(rival.strengths[group]):
            best = rival
    return best


def _scale(predictor: str, column: np.ndarray) -> float:
    if predictor.startswith(ELEMENT):
        return 1.0  # or a rare element would count for more than a common one
    # An agent that fares alike on every level varies by luck, which must not be magnified.
    least = 0.5 if is_wins(predictor) else 0.03 if predictor.startswith(PLAY) else 0
    return max(float(column.std()), least)


def _audience(wins: np.ndarray, attempts: np.ndarray, positions: np.ndarray | None) -> Audience:
    """From the latest third of the levels, whose players a new one will inherit."""
    order = np.arange(len(wins)) if positions is None else np.argsort(positions)
    recent = order[-max(_FEWEST_RECENT, len(order) // 3) :]
    log_rates = np.log((wins[recent] + 0.5) / (attempts[recent] + 0.5))
    log_attempts = np.log(attempts[recent])
    varies = np.ptp(log_rates) > 1e-6
    slope = np.clip(np.polyfit(log_rates, log_attempts, 1)[0], -1, 0) if varies else 0.0
    at_certain_win = np.exp(np.mean(log_attempts - slope * log_rates))
    return Audience(at_certain_win=at_certain_win, slope=slope, most=attempts[recent].max())


# The simplest forecasts, made without playing the level.


def predict_mean(train: pd.DataFrame, count: int, coverage: float) -> Prediction:
    """The training levels' mean rate, `count` times. train: `wins` and `attempts` by level."""
    require_enough(len(train))
    rates = _rates(train)
    return _with_interval(np.full(count, rates.mean()), rates - rates.mean(), 1, coverage)


def predict_from_feature(
    train: pd.DataFrame, known: np.ndarray, unseen: np.ndarray, coverage: float
) -> Prediction:
    """A binomial regression on the log of one feature, whose values are `known` for `train`."""
    # Imported here, so that `levelcast calibrate` has the mean without statsmodels.
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

    if len(train) <= 2 or not np.ptp(known):
        return predict_mean(train, len(unseen), coverage)
    outcomes = np.column_stack([train["wins"], train["attempts"] - train["wins"]]).astype(float)
    with warnings.catch_warnings():
        # An exact fit leaves the coefficients unsettled, but not the predictions.
        warnings.simplefilter("ignore", PerfectSeparationWarning)
        fit = GLM(outcomes, _design(known), family=Binomial()).fit()
    residuals = _rates(train) - fit.predict(_design(known))
    return _with_interval(fit.predict(_design(unseen)), residuals, 2, coverage)


def _rates(levels: pd.DataFrame) -> np.ndarray:
    return (levels["wins"] / levels["attempts"]).to_numpy(float)


def _design(values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(values)), np.log(values)])


def _with_interval(
    rates: np.ndarray, residuals: np.ndarray, coefficients: int, coverage: float
) -> Prediction:
    """Levels differ far more than binomial noise allows, so the residuals set the width."""
    freedom = len(residuals) - coefficients
    variance = np.sum(residuals**2) / freedom * (1 + coefficients / len(residuals))
    reach = stats.t.ppf((1 + coverage) / 2, freedom) * np.sqrt(variance)
    return Prediction(rates, np.maximum(rates - reach, 0), np.minimum(rates + reach, 1))
