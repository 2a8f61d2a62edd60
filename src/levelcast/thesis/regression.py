"""Eisen's regression in his own measure: log10 of the players' scaled rate (his equation 4.1)."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.diagnostic import normal_ad

from levelcast.calibration.loglog import LogLog, fit_loglog, positive_rates

BAND = 0.95
FEWEST_FOR_NORMALITY = 8  # residuals, below which the test's p-value is not to be trusted
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Errors:
    levels: int
    mae: float | None
    rmse: float | None


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float
    r2: float


@dataclass(frozen=True)
class MeanPart:
    """The observed values of the levels under the cutoff."""

    levels: int
    mean: float | None
    deviation: float | None
    standard_error: float | None


@dataclass(frozen=True)
class Regression:
    model: LogLog
    scale: float

    @classmethod
    def fit(cls, levels: pd.DataFrame, cutoff: float, scale: float) -> "Regression":
        """levels: `agent_rate`, and the players' `wins` and `attempts`."""
        return cls(fit_loglog(levels, cutoff, BAND), scale)

    @property
    def line(self) -> Line | None:
        fit = self.model.above
        if self.model.slope is None or np.ptp(fit.model.endog) < _ROUNDING:
            return None
        intercept = fit.params[0] / math.log(10) - math.log10(self.scale)
        return Line(self.model.slope, float(intercept), float(fit.rsquared))

    def predict(self, agent_rates: ArrayLike) -> np.ndarray:
        """The predictions, and the low and the high ends of their bands: (3, n)."""
        return np.log10(np.array(self.model.predict(agent_rates)) / self.scale)

    def score(self, levels: pd.DataFrame) -> pd.DataFrame:
        """`levels` with `observed`, `predicted`, `residual`, and whether each is `linear`."""
        observed = log_scaled(levels, self.scale)
        predicted = self.predict(levels["agent_rate"])[0]
        return levels.assign(
            observed=observed,
            predicted=predicted,
            residual=observed - predicted,
            linear=levels["agent_rate"] >= self.model.cutoff,
        )


def scale_of(rates: pd.DataFrame) -> float:
    """The range of the players' rates, by which Eisen divides them."""
    return float(np.ptp(rates["wins"] / rates["attempts"])) or 1.0


def log_scaled(levels: pd.DataFrame, scale: float) -> np.ndarray:
    return np.log10(positive_rates(levels) / scale)


def errors_by_part(scored: pd.DataFrame) -> dict[str, Errors]:
    residuals, linear = scored["residual"], scored["linear"]
    parts = {"linear": residuals[linear], "mean": residuals[~linear], "total": residuals}
    return {
        name: Errors(len(part), _finite(part.abs().mean()), _finite((part**2).mean() ** 0.5))
        for name, part in parts.items()
    }


def mean_part(scored: pd.DataFrame) -> MeanPart:
    values = scored.loc[~scored["linear"], "observed"]
    return MeanPart(len(values), *map(_finite, (values.mean(), values.std(), values.sem())))


def normality(scored: pd.DataFrame) -> float | None:
    """The Anderson-Darling test's p-value for the residuals of the linear part."""
    residuals = scored.loc[scored["linear"], "residual"].to_numpy()
    if len(residuals) < FEWEST_FOR_NORMALITY or np.ptp(residuals) < _ROUNDING:
        return None
    with np.errstate(divide="ignore"):  # a far outlier's tail rounds to nothing, and p to 0
        return float(normal_ad(residuals)[1])


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
