"""The forecaster's own results: checked on unseen levels, and then refitted to be shipped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from levelcast.calibration.choice import Choice, Evidence, choose
from levelcast.calibration.fitting import fit_best
from levelcast.calibration.outcomes import Outcomes, Result, Task
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.predictors import PLAY
from levelcast.calibration.scores import Scores, score
from levelcast.telemetry.params import MAIN_SPLIT


@dataclass(frozen=True)
class ForecasterResult(Result):
    """Its forecasts also have `warnings`, and `agent_rate`: that of the team's first agent."""

    choices: dict[str, Choice]  # by split
    constant_width: Scores  # the same rates, with one width for all the intervals of a split
    shipped: Choice  # the main split's team, which forecasts the levels that are not settled


def evaluate_forecaster(
    outcomes: Outcomes,
    evidence: Mapping[str, Evidence],
    candidates: Sequence[str],
    params: CalibrationParams,
) -> ForecasterResult:
    """Every choice is made afresh in each split."""
    choices = {
        split: choose(evidence[split], task.train, candidates, params)
        for split, task in outcomes.tasks.items()
    }
    result = outcomes.judge(
        lambda task: _forecast(task, choices[task.split], evidence[task.split]), params.coverage
    )
    reaches = {
        split: np.quantile(np.abs(choice.fitted.left_out_errors), params.coverage)
        for split, choice in choices.items()
    }
    rows, reach = result.forecasts, result.forecasts["split"].map(reaches)
    plain = rows.assign(low=(rows["rate"] - reach).clip(0), high=(rows["rate"] + reach).clip(0, 1))
    constant_width = score(plain, params.coverage)
    return ForecasterResult(rows, result.scores, choices, constant_width, choices[MAIN_SPLIT])


def refit_to_ship(
    result: ForecasterResult, outcomes: Outcomes, evidence: Evidence, coverage: float
) -> ForecasterResult:
    """The same team, calibrated on every settled level. No forecast that was scored changes.

    evidence: the main split's.
    """
    choice, rows = result.choices[MAIN_SPLIT], result.forecasts
    fitted = fit_best(evidence.predictors(choice.team), outcomes.settled, coverage)
    shipped = replace(choice, fitted=fitted)
    unsettled = rows["observed"].isna()
    if unsettled.any():
        task = Task(MAIN_SPLIT, outcomes.settled, list(rows.loc[unsettled, "level"]))
        fresh = _forecast(task, shipped, evidence).set_axis(rows.index[unsettled])
        rows = rows.assign(**{name: rows[name].mask(unsettled, fresh[name]) for name in fresh})
    return replace(result, forecasts=rows, shipped=shipped)


def _forecast(task: Task, choice: Choice, evidence: Evidence) -> pd.DataFrame:
    calibration = choice.fitted.calibration
    predictors = evidence.predictors(choice.team).loc[task.unseen]
    leader = f"{PLAY}:{next(iter(choice.team), '')}:rate"
    return task.rows(calibration.predict(predictors)).assign(
        agent_rate=np.broadcast_to(predictors.get(leader, np.nan), len(predictors)),
        warnings=[calibration.warnings(row) for _, row in predictors.iterrows()],
    )
