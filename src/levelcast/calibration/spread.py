"""How far a level's observed rate lies from its forecast: a beta-binomial, on NumPy alone."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from levelcast.core.documents import Model

_MOST_ATTEMPTS = 20_000  # more would narrow no interval that anyone could see
_MOST_CORRELATION = 0.95


class Dispersion(Model):
    """The correlation between two attempts at a level: what makes levels stray from the line.

    It is `peak` at a rate of one half. `taper` shrinks it towards rates of 0 and 1: 0 not at all,
    and 1 as if the errors were the same in log odds everywhere.
    """

    peak: Annotated[float, Field(gt=0, lt=1)]
    taper: Annotated[float, Field(ge=0, le=1)]

    def correlation(self, rates: np.ndarray, doubt: np.ndarray | float = 0.0) -> np.ndarray:
        return correlation(self.peak, self.taper, rates, doubt)


def correlation(
    peak: float, taper: float, rates: np.ndarray, doubt: np.ndarray | float
) -> np.ndarray:
    """`doubt` is the variance of the forecast's own log odds."""
    variance = rates * (1 - rates)
    return np.clip(peak * (4 * variance) ** taper + variance * doubt, 1e-7, _MOST_CORRELATION)


def beta_shapes(rates: np.ndarray, correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = 1 / np.minimum(correlations, _MOST_CORRELATION) - 1
    return rates * size, (1 - rates) * size


class Audience(Model):
    """The attempts that a new level can expect. Players retry, so a hard one gets more."""

    at_certain_win: PositiveFloat
    slope: float  # of log attempts on log rate
    most: Annotated[float, Field(ge=1)]

    def attempts(self, rates: np.ndarray) -> np.ndarray:
        expected = self.at_certain_win * rates**self.slope
        return np.rint(np.clip(expected, 1, min(self.most, _MOST_ATTEMPTS))).astype(int)


def observed_interval(attempts: int, alpha: float, beta: float, coverage: float) -> np.ndarray:
    """The central interval of wins ÷ attempts. Each count is spread over its own width, so the
    ends move smoothly and do not overshoot the coverage."""
    wins = np.arange(attempts)
    ratios = (attempts - wins) * (wins + alpha) / ((wins + 1) * (attempts - wins - 1 + beta))
    logs = np.append(0, np.cumsum(np.log(ratios)))
    below = np.append(0, np.cumsum(np.exp(logs - logs.max())))
    edges = (np.arange(attempts + 2) - 0.5) / attempts
    tails = np.array([1 - coverage, 1 + coverage]) / 2
    return np.clip(np.interp(tails, below / below[-1], edges), 0, 1)
