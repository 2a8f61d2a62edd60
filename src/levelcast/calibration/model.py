"""A fitted calibration: plain JSON that predicts with NumPy alone."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.calibration.params import Share
from levelcast.core.documents import Model

INTERCEPT = "intercept"
LOG_AGENT_RATE = "log_agent_rate"


class Prediction(NamedTuple):
    """Players' pass rates and the ends of their prediction intervals, (levels,) each."""

    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Regression(Model):
    """Least squares of the players' log rate on named features."""

    features: tuple[str, ...]
    coefficients: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]  # of the coefficients
    residual_variance: NonNegativeFloat
    t_quantile: PositiveFloat  # stored, so that predicting needs no SciPy
    levels: PositiveInt
    r2: float | None  # None where the players' rate never varies

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.features not in ((INTERCEPT,), (INTERCEPT, LOG_AGENT_RATE)):
            raise ValueError(f"unknown features {list(self.features)}. Upgrade levelcast")
        sizes = {len(part) for part in (self.coefficients, self.covariance, *self.covariance)}
        if sizes != {len(self.features)}:
            raise ValueError("the coefficients do not match the features. Fit it again")
        return self

    @property
    def slope(self) -> float | None:
        return dict(zip(self.features, self.coefficients, strict=True)).get(LOG_AGENT_RATE)

    def predict_logs(self, agent_rates: np.ndarray) -> np.ndarray:
        """The mean and the interval's ends on the log scale, (3, levels)."""
        design = design_matrix(self.features, agent_rates)
        mean = design @ np.array(self.coefficients)
        variance_of_mean = np.einsum("li,ij,lj->l", design, np.array(self.covariance), design)
        reach = self.t_quantile * np.sqrt(np.maximum(variance_of_mean, 0) + self.residual_variance)
        return np.stack([mean, mean - reach, mean + reach])


def design_matrix(features: tuple[str, ...], agent_rates: np.ndarray) -> np.ndarray:
    columns = [
        np.ones(len(agent_rates)) if feature == INTERCEPT else np.log(agent_rates)
        for feature in features
    ]
    return np.column_stack(columns)


class Calibration(Model):
    """Eisen's model: a log-log line from the cutoff up, and a constant below it."""

    agent: str
    cutoff: Share
    coverage: Share
    above: Regression
    below: Regression | None  # None for want of such levels: `above` at the cutoff stands in
    agent_range: tuple[float, float]  # the lowest and highest agent rate that it was fitted on

    def predict(self, agent_rates: ArrayLike) -> Prediction:
        rates = np.atleast_1d(np.asarray(agent_rates, float))
        floored = np.maximum(rates, self.cutoff)
        logs = self.above.predict_logs(floored)
        if self.below:
            logs = np.where(rates < self.cutoff, self.below.predict_logs(floored), logs)
        return Prediction(*np.exp(np.minimum(logs, 0)))

    def warnings(self, agent_rate: float) -> list[str]:
        """Why the forecast for a level with this agent rate deserves less trust than most."""
        found = []
        lowest, highest = self.agent_range
        if agent_rate < self.cutoff:
            found.append(
                f"the agent won under {self.cutoff * 100:g}% of its attempts, so the level gets "
                "the same forecast as any such level: check that it can be won"
            )
        elif self.above.slope is None:
            found.append(
                "the calibration has no slope (too few levels, or the agent's rate never varied), "
                "so this is only an average of other levels"
            )
        if not lowest <= agent_rate <= highest and max(agent_rate, lowest) >= self.cutoff:
            found.append(
                f"the agent's rate of {agent_rate:.1%} is outside the calibrated range "
                f"({lowest:.1%} to {highest:.1%})"
            )
        return found
