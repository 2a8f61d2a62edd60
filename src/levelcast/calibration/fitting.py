"""Fitting a calibration with statsmodels."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from levelcast.calibration.model import (
    INTERCEPT,
    LOG_AGENT_RATE,
    Calibration,
    Regression,
    design_matrix,
)
from levelcast.calibration.params import CalibrationParams
from levelcast.core.errors import LevelcastError

FEWEST_LEVELS = 2  # to have a spread at all
FEWEST_ON_A_SIDE = 3  # for one side of the cutoff to get a fit of its own


def calibrate(agent: str, levels: pd.DataFrame, params: CalibrationParams) -> Calibration:
    """levels: a row for each, with `agent_rate` and the players' `wins` and `attempts`."""
    require_enough(levels)
    hard = levels["agent_rate"] < params.cutoff
    above, below = levels[~hard], levels[hard]
    if len(above) < FEWEST_ON_A_SIDE:
        above_fit = _regress(levels, (INTERCEPT,), params.coverage)
    elif above["agent_rate"].nunique() == 1:
        above_fit = _regress(above, (INTERCEPT,), params.coverage)
    else:
        above_fit = _regress(above, (INTERCEPT, LOG_AGENT_RATE), params.coverage)
    fits_below = len(below) >= FEWEST_ON_A_SIDE
    return Calibration(
        agent=agent,
        cutoff=params.cutoff,
        coverage=params.coverage,
        above=above_fit,
        below=_regress(below, (INTERCEPT,), params.coverage) if fits_below else None,
        agent_range=(levels["agent_rate"].min(), levels["agent_rate"].max()),
    )


def require_enough(levels: pd.DataFrame) -> None:
    if len(levels) < FEWEST_LEVELS:
        raise LevelcastError(
            f"a calibration needs {FEWEST_LEVELS} played levels or more, and has {len(levels)}",
            remedy="Add telemetry for more levels, or hold fewer of them out",
        )


def positive_rates(levels: pd.DataFrame) -> np.ndarray:
    """The players' rates, with half a win where nobody won: zero has no logarithm."""
    return np.maximum(levels["wins"].to_numpy(float), 0.5) / levels["attempts"].to_numpy(float)


def t_quantile(coverage: float, degrees_of_freedom: float) -> float:
    return float(stats.t.ppf((1 + coverage) / 2, degrees_of_freedom))


def _regress(levels: pd.DataFrame, features: tuple[str, ...], coverage: float) -> Regression:
    logs = np.log(positive_rates(levels))
    fit = OLS(logs, design_matrix(features, levels["agent_rate"].to_numpy(float))).fit()
    return Regression(
        features=features,
        coefficients=fit.params.tolist(),
        covariance=fit.cov_params().tolist(),
        residual_variance=fit.scale,
        t_quantile=t_quantile(coverage, fit.df_resid),
        levels=len(levels),
        r2=fit.rsquared if np.ptp(logs) else None,
    )
