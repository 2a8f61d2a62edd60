"""How far forecasts lie from the rates that players went on to have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_ROUNDING = 1e-12  # exp(log(rate)) may miss the rate by its last digit


@dataclass(frozen=True)
class Scores:
    """In rate units (0 to 1). r2 is None where the observed rate never varies."""

    mae: float
    rmse: float
    r2: float | None
    coverage: float
    interval_width: float
    levels: int


def covered(forecasts: pd.DataFrame) -> pd.Series:
    """Whether each row's observed rate lies in its interval."""
    return forecasts["observed"].between(
        forecasts["low"] - _ROUNDING, forecasts["high"] + _ROUNDING
    )


def score(forecasts: pd.DataFrame) -> Scores:
    """forecasts: `rate`, `low`, `high` and `observed`. Rows that nobody played do not count."""
    played = forecasts.dropna(subset="observed")
    observed = played["observed"].to_numpy(float)
    errors = played["rate"].to_numpy(float) - observed
    return Scores(
        mae=float(np.mean(np.abs(errors))),
        rmse=float(np.sqrt(np.mean(errors**2))),
        r2=float(1 - np.mean(errors**2) / observed.var()) if np.ptp(observed) else None,
        coverage=float(covered(played).mean()),
        interval_width=float((played["high"] - played["low"]).mean()),
        levels=len(played),
    )
