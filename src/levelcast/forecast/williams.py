"""A ridge binomial regression, with leave-one-out overdispersion.

It is Williams's method: a level's effective sample size falls as the dispersion grows, so a million
attempts on one level cannot outvote all the others. No library has that together with a ridge and
the closed form for leaving each level out, which makes hundreds of trial fits affordable.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import betaln

from levelcast.forecast.calibration import Dispersion, beta_shapes, correlation, expit

_ROUNDS = 3  # of fitting the coefficients and the dispersion in turn
_FIRST_GUESS = Dispersion(peak=0.02, taper=0.5)
_TAPERS = (0.5, 0.0, 1.0)
_LOG_PEAKS = (np.log(1e-5), np.log(0.9))


@dataclass(frozen=True)
class Regression:
    coefficients: np.ndarray
    covariance: np.ndarray
    dispersion: Dispersion
    loo_rates: np.ndarray  # (levels,), each as the other levels predict it
    loo_variance: np.ndarray  # (levels,), of their log odds
    loo_log_likelihood: float  # of those predictions, up to a constant


def regress(
    design: np.ndarray,
    prior_sds: np.ndarray,
    wins: np.ndarray,
    attempts: np.ndarray,
    near: Regression | None = None,
) -> Regression:
    """Fits the coefficients and the dispersion in turn.

    Args:
        design: (levels, coefficients).
        prior_sds: (coefficients,), the standard deviation of each one's prior.
        wins, attempts: (levels,), the players'.
        near: A like fit, which makes a quick trial: one round from its dispersion, at its taper.
    """
    observed, ridge = wins / attempts, np.diag(prior_sds**-2.0)
    coefficients, dispersion = np.zeros(design.shape[1]), _FIRST_GUESS
    rates = np.full(len(wins), 0.5)
    if near:
        rates, dispersion = near.loo_rates, near.dispersion
    tapers = [dispersion.taper] if near else _TAPERS
    for _ in range(1 if near else _ROUNDS):
        effective_size = attempts / (1 + (attempts - 1) * dispersion.correlation(rates))
        coefficients = _newton(design, ridge, observed, effective_size, coefficients)
        log_odds = design @ coefficients
        rates = expit(log_odds)
        weights = effective_size * rates * (1 - rates)
        covariance = np.linalg.inv(design.T * weights @ design + ridge)
        variance = np.sum(design @ covariance * design, axis=1)
        loo_variance = variance / np.maximum(1 - weights * variance, 1e-9)
        loo_rates = expit(log_odds - loo_variance * effective_size * (observed - rates))
        likelihood, dispersion = fit_dispersion(loo_rates, loo_variance, wins, attempts, tapers)
    return Regression(coefficients, covariance, dispersion, loo_rates, loo_variance, likelihood)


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


def fit_dispersion(
    rates: np.ndarray,
    variance: np.ndarray,
    wins: np.ndarray,
    attempts: np.ndarray,
    tapers: Sequence[float] = _TAPERS,
) -> tuple[float, Dispersion]:
    def cost(log_peak: float, taper: float) -> float:
        alpha, beta = beta_shapes(rates, correlation(np.exp(log_peak), taper, rates, variance))
        likelihood = np.sum(betaln(wins + alpha, attempts - wins + beta) - betaln(alpha, beta))
        return -likelihood - log_peak / 2  # a few lucky levels must not prove that none strays

    trials = {
        taper: minimize_scalar(cost, bounds=_LOG_PEAKS, args=(taper,), options={"xatol": 0.02})
        for taper in tapers
    }
    taper, best = min(trials.items(), key=lambda trial: trial[1].fun)
    return float(-best.fun - best.x / 2), Dispersion(peak=np.exp(best.x), taper=taper)
