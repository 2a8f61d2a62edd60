"""Eisen's calibration, which ours is measured against: a log-log line and a constant."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.regression.linear_model import OLS

from levelcast.calibration.prediction import Prediction, require_enough

FEWEST_ON_A_SIDE = 3  # for one side of the cutoff to get a fit of its own


@dataclass(frozen=True)
class LogLog:
    """above, below: statsmodels' fits of the players' natural log rate, by side of the cutoff.

    `above` has a slope unless the levels were too few or too alike. Where `below` is None for
    want of levels, `above` at the cutoff stands in.
    """

    cutoff: float
    coverage: float
    above: Any
    below: Any | None

    @property
    def slope(self) -> float | None:
        return float(self.above.params[1]) if len(self.above.params) > 1 else None

    def predict(self, agent_rates: ArrayLike) -> Prediction:
        rates = np.atleast_1d(np.asarray(agent_rates, float))
        floored = np.maximum(rates, self.cutoff)
        logs = self._logs(self.above, floored)
        if self.below:
            logs = np.where(rates < self.cutoff, self._logs(self.below, floored), logs)
        return Prediction(*np.exp(np.minimum(logs, 0)))

    def _logs(self, fit: Any, rates: np.ndarray) -> np.ndarray:
        if not len(rates):
            return np.empty((3, 0))
        prediction = fit.get_prediction(_design(rates, sloped=len(fit.params) > 1))
        ends = prediction.conf_int(obs=True, alpha=1 - self.coverage)
        return np.vstack([prediction.predicted_mean, ends.T])


def fit_loglog(levels: pd.DataFrame, cutoff: float, coverage: float) -> LogLog:
    """levels: a row for each, with `agent_rate` and the players' `wins` and `attempts`."""
    require_enough(len(levels))
    hard = levels["agent_rate"] < cutoff
    above, below = levels[~hard], levels[hard]
    if len(above) < FEWEST_ON_A_SIDE:
        line = _regress(levels, sloped=False)
    else:
        line = _regress(above, sloped=above["agent_rate"].nunique() > 1)
    constant = _regress(below, sloped=False) if len(below) >= FEWEST_ON_A_SIDE else None
    return LogLog(cutoff, coverage, line, constant)


def positive_rates(levels: pd.DataFrame) -> np.ndarray:
    """The players' rates, with half a win where nobody won: zero has no logarithm."""
    return np.maximum(levels["wins"].to_numpy(float), 0.5) / levels["attempts"].to_numpy(float)


def _design(rates: np.ndarray, *, sloped: bool) -> np.ndarray:
    ones = np.ones(len(rates))
    return np.column_stack([ones, np.log(rates)] if sloped else [ones])


def _regress(levels: pd.DataFrame, *, sloped: bool) -> Any:
    design = _design(levels["agent_rate"].to_numpy(float), sloped=sloped)
    return OLS(np.log(positive_rates(levels)), design).fit()
