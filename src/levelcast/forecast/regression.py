"""Fitting a calibration: a ridge binomial regression, with leave-one-out overdispersion.

It is Williams's method: a level's effective sample size falls as the dispersion grows, so a million
attempts on one level cannot outvote all the others. No library has that together with a ridge and
the closed form for leaving each level out, which makes hundreds of trial fits affordable.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import betaln

from levelcast.forecast.calibration import (
    Calibration,
    Dispersion,
    ExpectedAttempts,
    Prediction,
    Term,
    beta_shapes,
    correlation,
    expit,
    require_enough,
)
from levelcast.forecast.predictors import ELEMENT, PLAY, POSITION, is_unbounded
from levelcast.forecast.scores import Task

_ROUNDS = 3  # of fitting the coefficients and the dispersion in turn
_FIRST_GUESS = Dispersion(peak=0.02, taper=0.5)
_TAPERS = (0.5, 0.0, 1.0)
_LOG_PEAKS = (np.log(1e-5), np.log(0.9))

# A strength is the prior's standard deviation: log odds for one standard deviation of a predictor.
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
    loo_log_likelihood: float
    loo_errors: np.ndarray  # (levels,)


def fit_best(predictors: pd.DataFrame, outcomes: pd.DataFrame, coverage: float) -> Fitted:
    """Gives each group of predictors in turn the strength that best predicts left-out levels."""
    best = fit(predictors, outcomes, coverage)
    for group in list(best.strengths):
        trials = [
            fit(predictors, outcomes, coverage, best.strengths | {group: strength})
            for strength in _STRENGTHS
        ]
        rival = max(trials, key=lambda trial: trial.loo_log_likelihood)
        margin = _CLEAR_GAIN * bool(rival.strengths[group])  # leaving a group out needs none
        if rival.loo_log_likelihood > best.loo_log_likelihood + margin:
            best = rival
    return best


def fit(
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    coverage: float,
    strengths: Mapping[str, float] | None = None,
) -> Fitted:
    """Fits one calibration.

    Args:
        predictors: (levels, predictors), indexed by level.
        outcomes: The players' `wins` and `attempts`, by level. Only its levels are learnt from.
        coverage: Of the prediction intervals.
        strengths: The prior's standard deviation for any groups of predictors, in log odds.
    """
    require_enough(len(outcomes))
    columns = predictors.loc[outcomes.index].to_numpy(float).T
    known = dict(zip(predictors.columns, columns, strict=True))
    varying = [name for name, column in known.items() if np.ptp(column) > 1e-9]
    strengths = {group_of(name): USUAL_STRENGTH for name in varying} | dict(strengths or {})
    sds = {n: _WINS_STRENGTH if is_unbounded(n) else strengths[group_of(n)] for n in varying}
    names = [name for name, sd in sds.items() if sd]
    values = np.reshape([known[name] for name in names], (len(names), len(outcomes))).T
    scales = np.array([_scale(name, known[name]) for name in names])
    centres = values.mean(axis=0)
    attempts = outcomes["attempts"].to_numpy(float)
    wins = np.minimum(outcomes["wins"].to_numpy(float), attempts)
    result = regress(
        np.column_stack([np.ones(len(values)), (values - centres) / scales]),
        np.array([_INTERCEPT_STRENGTH, *(sds[name] for name in names)]),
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
        audience=_expected_attempts(wins, attempts, known.get(POSITION)),
        coverage=coverage,
        # What only unseen levels have is left out, so that they leave no trace.
        seen={
            name: (column.min(), column.max())
            for name, column in known.items()
            if column.any() or not name.startswith(ELEMENT)
        },
        levels=len(wins),
    )
    loo_errors = result.loo_rates - wins / attempts
    return Fitted(calibration, strengths, result.loo_log_likelihood, loo_errors)


def group_of(predictor: str) -> str:
    return predictor.rpartition(":")[0] or predictor


def _scale(predictor: str, column: np.ndarray) -> float:
    if predictor.startswith(ELEMENT):
        return 1.0  # or a rare element would count for more than a common one
    # An agent that fares alike on every level varies by luck, which must not be magnified.
    least = 0.5 if is_unbounded(predictor) else 0.03 if predictor.startswith(PLAY) else 0
    return max(float(column.std()), least)


def _expected_attempts(
    wins: np.ndarray, attempts: np.ndarray, positions: np.ndarray | None
) -> ExpectedAttempts:
    """From the latest third of the levels, whose players a new one will inherit."""
    order = np.arange(len(wins)) if positions is None else np.argsort(positions)
    recent = order[-max(_FEWEST_RECENT, len(order) // 3) :]
    log_rates = np.log((wins[recent] + 0.5) / (attempts[recent] + 0.5))
    log_attempts = np.log(attempts[recent])
    varies = np.ptp(log_rates) > 1e-6
    slope = np.clip(np.polyfit(log_rates, log_attempts, 1)[0], -1, 0) if varies else 0.0
    at_certain_win = np.exp(np.mean(log_attempts - slope * log_rates))
    return ExpectedAttempts(at_certain_win=at_certain_win, slope=slope, most=attempts[recent].max())


@dataclass(frozen=True)
class Regression:
    coefficients: np.ndarray
    covariance: np.ndarray
    dispersion: Dispersion
    loo_rates: np.ndarray  # (levels,), each as the other levels predict it
    loo_log_likelihood: float  # of those predictions, up to a constant


def regress(
    design: np.ndarray, prior_sds: np.ndarray, wins: np.ndarray, attempts: np.ndarray
) -> Regression:
    """Fits the coefficients and the dispersion in turn.

    Args:
        design: (levels, coefficients).
        prior_sds: (coefficients,), the standard deviation of each one's prior.
        wins, attempts: (levels,), the players'.
    """
    observed, ridge = wins / attempts, np.diag(prior_sds**-2.0)
    coefficients, dispersion = np.zeros(design.shape[1]), _FIRST_GUESS
    rates = np.full(len(wins), 0.5)
    for _ in range(_ROUNDS):
        effective_size = attempts / (1 + (attempts - 1) * dispersion.correlation(rates))
        coefficients = _newton(design, ridge, observed, effective_size, coefficients)
        log_odds = design @ coefficients
        rates = expit(log_odds)
        weights = effective_size * rates * (1 - rates)
        covariance = np.linalg.inv(design.T * weights @ design + ridge)
        variance = np.sum(design @ covariance * design, axis=1)
        loo_variance = variance / np.maximum(1 - weights * variance, 1e-9)
        loo_rates = expit(log_odds - loo_variance * effective_size * (observed - rates))
        likelihood, dispersion = _fit_dispersion(loo_rates, loo_variance, wins, attempts)
    return Regression(coefficients, covariance, dispersion, loo_rates, likelihood)


def _newton(
    design: np.ndarray,
    ridge: np.ndarray,
    observed: np.ndarray,
    effective_size: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    for _ in range(50):
        rates = expit(design @ coefficients)
        gradient = design.T @ (effective_size * (observed - rates)) - ridge @ coefficients
        hessian = design.T * (effective_size * rates * (1 - rates)) @ design + ridge
        step = np.linalg.solve(hessian, gradient)
        longest = np.abs(design @ step).max()
        coefficients = coefficients + step / max(1, longest / 2)  # a long step can overshoot
        if longest < 1e-6:
            break
    return coefficients


def _fit_dispersion(
    rates: np.ndarray, variance: np.ndarray, wins: np.ndarray, attempts: np.ndarray
) -> tuple[float, Dispersion]:
    def cost(log_peak: float, taper: float) -> float:
        alpha, beta = beta_shapes(rates, correlation(np.exp(log_peak), taper, rates, variance))
        likelihood = np.sum(betaln(wins + alpha, attempts - wins + beta) - betaln(alpha, beta))
        return -likelihood - log_peak / 2  # a few lucky levels must not prove that none strays

    trials = {
        taper: minimize_scalar(cost, bounds=_LOG_PEAKS, args=(taper,), options={"xatol": 0.02})
        for taper in _TAPERS
    }
    taper, best = min(trials.items(), key=lambda trial: trial[1].fun)
    return float(-best.fun - best.x / 2), Dispersion(peak=np.exp(best.x), taper=taper)


def forecast_mean(task: Task, coverage: float) -> pd.DataFrame:
    """The simplest baseline: the training levels' mean rate, for every unseen level."""
    require_enough(len(task.train))
    rates = (task.train["wins"] / task.train["attempts"]).to_numpy(float)
    means = np.full(len(task.unseen), rates.mean())
    return task.rows(with_residual_interval(means, rates - rates.mean(), 1, coverage))


def with_residual_interval(
    rates: np.ndarray, residuals: np.ndarray, coefficients: int, coverage: float
) -> Prediction:
    """Levels differ far more than binomial noise allows, so the residuals set the width."""
    freedom = len(residuals) - coefficients
    variance = np.sum(residuals**2) / freedom * (1 + coefficients / len(residuals))
    half_width = stats.t.ppf((1 + coverage) / 2, freedom) * np.sqrt(variance)
    return Prediction(rates, np.maximum(rates - half_width, 0), np.minimum(rates + half_width, 1))
