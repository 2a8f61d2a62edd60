"""A forecast for each cohort: the forecaster's own play, calibrated on that cohort's rates."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from levelcast.core.files import natural_order
from levelcast.forecast.calibration import FEWEST_LEVELS, Calibration
from levelcast.forecast.evaluation import Evaluation
from levelcast.forecast.regression import fit_best, loo_log_likelihood
from levelcast.forecast.scores import gain, score
from levelcast.forecast.selection import GAIN_PER_AGENT, Evidence, Team
from levelcast.players.params import COHORTS
from levelcast.telemetry.params import MAIN_SPLIT


def player_agent_name(approach: str, agent: str) -> str:
    """The forecaster's name for one of the cohorts' or the strategies' agents."""
    return f"cohort-{agent}" if approach == COHORTS else agent


@dataclass(frozen=True)
class CohortModel:
    team: Team  # the forecaster's, and then the cohort's own agent if that helps
    calibration: Calibration
    own_agent: bool | None  # whether the team has it; None if it was not offered


@dataclass(frozen=True)
class CohortForecasts:
    shipped: dict[str, CohortModel]  # refitted on every settled level
    forecasts: pd.DataFrame  # cohort, level, split, rate, low, high and observed, of unseen levels
    # By cohort's name over all folds, with the `gain` over using the forecast for all players.
    scores: dict[str, dict[str, Any]]


def forecast_cohorts(
    evaluation: Evaluation, rates: Mapping[str, Mapping[str, pd.DataFrame]]
) -> CohortForecasts:
    """Calibrates and scores each cohort. `rates` is {split: {cohort that it formed: rates}}."""
    coverage, shipped, parts = evaluation.params.coverage, {}, []
    for split, cohorts in rates.items():
        task, evidence = evaluation.outcomes.tasks[split], evaluation.evidence[split]
        for cohort, table in cohorts.items():
            played = table[table["attempts"] > 0].set_index("level")
            train = played[played.index.isin(task.train.index)]
            if len(train) < FEWEST_LEVELS:
                continue
            team = evaluation.forecaster.choices[split].team
            model = _calibrate(evidence, team, player_agent_name(COHORTS, cohort), train, coverage)
            settled = played[played.index.isin(evaluation.outcomes.settled.index)]
            checked = [level for level in task.unseen if level in evaluation.outcomes.settled.index]
            batches = [(model, checked)]
            if split == MAIN_SPLIT:
                fitted = fit_best(evidence.predictors(model.team), settled, coverage)
                shipped[cohort] = replace(model, calibration=fitted.calibration)
                batches.append((shipped[cohort], evaluation.outcomes.unsettled))
            parts += [
                _forecast(each, evidence, levels).assign(
                    cohort=cohort, split=split, observed=settled["rate"].reindex(levels).to_numpy()
                )
                for each, levels in batches
                if levels
            ]
    columns = ["cohort", "level", "split", "rate", "low", "high", "observed"]
    forecasts = pd.concat(parts or [pd.DataFrame(columns=columns)], ignore_index=True)[columns]
    forecasts = forecasts.sort_values(
        "level", key=lambda ids: ids.map(natural_order), kind="stable"
    )
    overall = evaluation.forecaster.forecasts.set_index("level")["rate"]
    scores = {}
    for name, rows in forecasts.dropna(subset="observed").groupby("cohort", sort=False):
        over_overall = gain(rows, rows.assign(rate=rows["level"].map(overall)))
        scores[str(name)] = asdict(score(rows, coverage)) | {"gain": asdict(over_overall)}
    return CohortForecasts(shipped, forecasts, scores)


def _forecast(model: CohortModel, evidence: Evidence, levels: list[str]) -> pd.DataFrame:
    prediction = model.calibration.predict(evidence.predictors(model.team).loc[levels])
    return pd.DataFrame({"level": levels, **prediction._asdict()})


def _calibrate(
    evidence: Evidence, team: Team, own: str, outcomes: pd.DataFrame, coverage: float
) -> CohortModel:
    if own in evidence.tables and own not in team:
        larger = team | {own: evidence.attempts[own]}
        before, after = (
            loo_log_likelihood(evidence.predictors(it), outcomes) for it in (team, larger)
        )
        if after >= before + GAIN_PER_AGENT:
            team = larger
    calibration = fit_best(evidence.predictors(team), outcomes, coverage).calibration
    return CohortModel(team, calibration, own in team if own in evidence.tables else None)
