"""Anghileri's measures of error (3.5.2) and the gain over a baseline, with 95% intervals."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from levelcast.calibration.scores import bootstrap_tail, mean_interval, paired_gain
from levelcast.core.seeds import generator

LOG, RATE = UNITS = ("log", "rate")
_FEWEST_LEVELS = 2  # for an interval
_RESAMPLES = 2000


def judge(
    rows: pd.DataFrame, method: str, unit: str, predictors: int, baselines: Sequence[str]
) -> dict[str, Any] | None:
    """rows: a column of forecast rates for each method, with `observed` and `log_observed`."""
    rows = rows.dropna(subset=method)
    if len(rows) < _FEWEST_LEVELS:
        return None
    errors = _errors(rows, method, unit)
    return {
        "levels": len(rows),
        "mae": _mean(np.abs(errors)),
        "mse": _mean(errors**2),
        "adjusted_r2": adjusted_r2(_observed(rows, unit), errors, predictors),
        "gain_over": {baseline: _gain(rows, method, baseline, unit) for baseline in baselines},
    }


def adjusted_r2(
    observed: np.ndarray, errors: np.ndarray, predictors: int
) -> dict[str, float] | None:
    """Eq. 3.12 with R² = 1 − MSE ÷ variance, so that a bias counts, as it does in Table 4.7."""
    count = len(observed)
    if count <= predictors + 1 or not np.ptp(observed):
        return None
    penalty = (count - 1) / (count - predictors - 1)
    draws = _resamples(count)
    draws = draws[np.ptp(observed[draws], axis=1) > 0]
    resampled = 1 - penalty * (errors[draws] ** 2).mean(axis=1) / observed[draws].var(axis=1)
    low, high = _interval(resampled, count)
    value = 1 - penalty * np.mean(errors**2) / observed.var()
    return {"value": float(value), "low": low, "high": high}


def _gain(rows: pd.DataFrame, method: str, baseline: str, unit: str) -> dict[str, Any] | None:
    rows = rows.dropna(subset=baseline)
    if len(rows) < _FEWEST_LEVELS:
        return None
    ours, theirs = (np.abs(_errors(rows, name, unit)) for name in (method, baseline))
    gain = paired_gain(ours, theirs)
    if gain.share is None:
        return asdict(gain) | {"share_low": None, "share_high": None}
    draws = _resamples(len(rows))
    draws = draws[theirs[draws].any(axis=1)]
    low, high = _interval(1 - ours[draws].sum(axis=1) / theirs[draws].sum(axis=1), len(rows))
    return asdict(gain) | {"share_low": low, "share_high": high}


def _resamples(count: int) -> np.ndarray:
    return generator("bootstrap").integers(count, size=(_RESAMPLES, count))


def _interval(resampled: np.ndarray, count: int) -> list[float]:
    """For a ratio of means."""
    tail = bootstrap_tail(count)
    return np.quantile(resampled, [tail, 1 - tail]).tolist()


def _mean(losses: np.ndarray) -> dict[str, float]:
    low, high = mean_interval(losses)
    return {"value": float(losses.mean()), "low": low, "high": high}


def _observed(rows: pd.DataFrame, unit: str) -> np.ndarray:
    return rows["log_observed" if unit == LOG else "observed"].to_numpy(float)


def _errors(rows: pd.DataFrame, method: str, unit: str) -> np.ndarray:
    forecast = rows[method].to_numpy(float)
    return (np.log(forecast) if unit == LOG else forecast) - _observed(rows, unit)
