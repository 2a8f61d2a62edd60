"""Forecasts that need no simulation, which ours must beat to be worth its cost.

They are fitted as the forecaster is, with the same group effects.
"""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.forecast.calibration import Prediction, require_enough
from levelcast.forecast.predictors import GROUP, MEASURE, SOLE, LevelFacts, kind_of
from levelcast.forecast.regression import fit_best
from levelcast.forecast.scores import Outcomes, Result, Task
from levelcast.forecast.selection import Simulations, held_out_cuts
from levelcast.telemetry.params import MAIN_SPLIT

MEAN_BASELINE, LEVEL_BASELINE = "baseline-mean", "baseline-level-features"
OPTIMAL = "optimal"


def simple_baselines(
    outcomes: Outcomes, of_levels: pd.DataFrame, logs: Mapping[str, pd.Series], coverage: float
) -> dict[str, Result]:
    """The mean, each single feature, and all that is known of a level without playing it.

    Args:
        of_levels: From `level_predictors`.
        logs: Each single feature's logarithm, by level.
    """
    groups = of_levels[[name for name in of_levels if kind_of(name) == GROUP]]
    tables = {f"baseline-{name}": groups.assign(**{SOLE: each}) for name, each in logs.items()}
    tables[LEVEL_BASELINE] = of_levels
    mean = score_predictors(outcomes, groups, coverage) if groups.size else None
    return {
        MEAN_BASELINE: mean or score_mean(outcomes, coverage),
        **{name: score_predictors(outcomes, table, coverage) for name, table in tables.items()},
    }


def score_predictors(outcomes: Outcomes, predictors: pd.DataFrame, coverage: float) -> Result:
    def forecast(task: Task) -> pd.DataFrame:
        fitted = fit_best(predictors, task.train, coverage)
        cuts, _ = held_out_cuts(fitted, predictors, task, outcomes.settled)
        return task.rows(fitted.calibration.predict(predictors.loc[task.unseen], cuts))

    return outcomes.score(forecast, coverage)


def score_mean(outcomes: Outcomes, coverage: float) -> Result:
    return outcomes.score(functools.partial(_forecast_mean, coverage), coverage)


def _forecast_mean(coverage: float, task: Task) -> pd.DataFrame:
    """The training levels' mean rate for every unseen level, with Student's interval."""
    require_enough(count := len(task.train))
    rates = (task.train["wins"] / task.train["attempts"]).to_numpy(float)
    spread = rates.std(ddof=1) * np.sqrt(1 + 1 / count)
    half_width = stats.t.ppf((1 + coverage) / 2, count - 1) * spread
    means = np.full(len(task.unseen), rates.mean())
    return task.rows(
        Prediction(means, (means - half_width).clip(0), (means + half_width).clip(0, 1))
    )


def single_features(
    names: Sequence[str], facts: Mapping[str, LevelFacts], simulations: Simulations
) -> dict[str, pd.Series]:
    """The logarithms of the named features, and of the fewest moves if an agent measures them."""
    logs = {name: np.log(_feature_values(name, facts)) for name in names}
    column = f"{MEASURE}log_{OPTIMAL}"
    for table in (by_split[MAIN_SPLIT] for by_split in simulations.values()):
        # Where there is luck, it is zero.
        if column in table and table[column].any() and OPTIMAL not in logs:
            logs[OPTIMAL] = table.groupby("level")[column].mean()
    return logs


def _feature_values(feature: str, facts: Mapping[str, LevelFacts]) -> pd.Series:
    """The game's own, or else those of the studio's table, which may lack some."""
    place = "forecast.baseline_features"
    known = pd.DataFrame(
        [{**it.info.features, **it.features} for it in facts.values()], list(facts)
    )
    if feature not in known:
        remedy = suggest(feature, list(known)) if known.size else "Leave the list empty"
        raise LevelcastError(f"no level has the feature {feature!r}", place=place, remedy=remedy)
    for level, value in known[feature].items():
        if value <= 0:
            problem = f"{feature!r} is {value} for level {level!r}, which has no logarithm"
            raise LevelcastError(problem, place=place, remedy="Name a feature that is positive")
    return known[feature].astype(float)
