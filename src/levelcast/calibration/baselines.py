"""The simplest forecasts, made without playing the level."""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

from levelcast.calibration.prediction import Prediction, require_enough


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
