"""From predictors and the players' outcomes to a calibration."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from levelcast.calibration.model import Calibration, Term
from levelcast.calibration.prediction import require_enough
from levelcast.calibration.predictors import ELEMENT, PLAY, POSITION, is_wins
from levelcast.calibration.regression import regress
from levelcast.calibration.spread import Audience

# How many log odds one standard deviation of a predictor is expected to be worth.
USUAL_STRENGTH = 0.1
_STRENGTHS = (0.0, 0.03, 0.3, 1.0)  # the others that a group of predictors is tried at
_WINS_STRENGTH = 2.0
_INTERCEPT_STRENGTH = 5.0
_CLEAR_GAIN = 0.5  # in log likelihood
_FEWEST_RECENT = 10


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    strengths: dict[str, float]  # by group of predictors; 0 leaves the group out
    merit: float  # the log likelihood of each level, as the others predict it
    left_out_errors: np.ndarray


def group_of(predictor: str) -> str:
    return predictor.rpartition(":")[0] or predictor


def fit(
    predictors: pd.DataFrame,
    outcomes: pd.DataFrame,
    coverage: float,
    strengths: Mapping[str, float] | None = None,
) -> Fitted:
    """outcomes: the players' `wins` and `attempts`, by level. Only its levels are learnt from."""
    require_enough(len(outcomes))
    columns = predictors.loc[outcomes.index].to_numpy(float).T
    known = dict(zip(predictors.columns, columns, strict=True))
    varying = [name for name, column in known.items() if np.ptp(column) > 1e-9]
    strengths = {group_of(name): USUAL_STRENGTH for name in varying} | dict(strengths or {})
    sizes = {n: _WINS_STRENGTH if is_wins(n) else strengths[group_of(n)] for n in varying}
    names = [name for name, size in sizes.items() if size]
    values = np.reshape([known[name] for name in names], (len(names), len(outcomes))).T
    scales = np.array([_scale(name, known[name]) for name in names])
    centres = values.mean(axis=0)
    attempts = outcomes["attempts"].to_numpy(float)
    wins = np.minimum(outcomes["wins"].to_numpy(float), attempts)
    result = regress(
        np.column_stack([np.ones(len(values)), (values - centres) / scales]),
        np.array([_INTERCEPT_STRENGTH, *(sizes[name] for name in names)]),
        wins,
        attempts,
    )
    tail = (1 + coverage) / 2
    calibration = Calibration(
        terms=tuple(
            Term(name=name, centre=centre, scale=scale)
            for name, centre, scale in zip(names, centres, scales, strict=True)
        ),
        coefficients=result.coefficients.tolist(),
        covariance=result.covariance.tolist(),
        dispersion=result.dispersion,
        inflation=(stats.t.ppf(tail, max(len(wins) - 2, 1)) / stats.norm.ppf(tail)) ** 2,
        audience=_audience(wins, attempts, known.get(POSITION)),
        coverage=coverage,
        # What only unseen levels have is left out, so that they leave no trace.
        seen={
            name: (column.min(), column.max())
            for name, column in known.items()
            if column.any() or not name.startswith(ELEMENT)
        },
        levels=len(wins),
    )
    return Fitted(calibration, strengths, result.merit, result.left_out_rates - wins / attempts)


def fit_best(predictors: pd.DataFrame, outcomes: pd.DataFrame, coverage: float) -> Fitted:
    """Give each group of predictors in turn the strength that best predicts left-out levels."""
    best = fit(predictors, outcomes, coverage)
    for group in list(best.strengths):
        trials = [
            fit(predictors, outcomes, coverage, best.strengths | {group: strength})
            for strength in _STRENGTHS
        ]
        rival = max(trials, key=lambda trial: trial.merit)
        if rival.merit > best.merit + _CLEAR_GAIN * bool(rival.strengths[group]):
            best = rival
    return best


def _scale(predictor: str, column: np.ndarray) -> float:
    if predictor.startswith(ELEMENT):
        return 1.0  # or a rare element would count for more than a common one
    # An agent that fares alike on every level varies by luck, which must not be magnified.
    least = 0.5 if is_wins(predictor) else 0.03 if predictor.startswith(PLAY) else 0
    return max(float(column.std()), least)


def _audience(wins: np.ndarray, attempts: np.ndarray, positions: np.ndarray | None) -> Audience:
    """From the latest third of the levels, whose players a new one will inherit."""
    order = np.arange(len(wins)) if positions is None else np.argsort(positions)
    recent = order[-max(_FEWEST_RECENT, len(order) // 3) :]
    log_rates = np.log((wins[recent] + 0.5) / (attempts[recent] + 0.5))
    log_attempts = np.log(attempts[recent])
    varies = np.ptp(log_rates) > 1e-6
    slope = np.clip(np.polyfit(log_rates, log_attempts, 1)[0], -1, 0) if varies else 0.0
    at_certain_win = np.exp(np.mean(log_attempts - slope * log_rates))
    return Audience(at_certain_win=at_certain_win, slope=slope, most=attempts[recent].max())
