"""A ridge binomial regression whose overdispersion is measured on left-out levels.

It is Williams's method: a level's attempts count for fewer as the dispersion grows, so a million
attempts on one level cannot outvote all the others. No library has that together with a ridge and
the closed form for leaving each level out, which makes hundreds of trial fits affordable.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import betaln

from levelcast.calibration.model import chance
from levelcast.calibration.spread import Dispersion, beta_shapes, correlation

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
