"""A forecast for each cohort: the forecaster's own play, calibrated on that cohort's rates."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from levelcast.core.files import natural_order
from levelcast.forecast.calibration import FEWEST_LEVELS, Calibration
from levelcast.forecast.evaluation import Evaluation
from levelcast.forecast.regression import fit, fit_best
from levelcast.forecast.scores import Gain, Scores, gain, score
from levelcast.forecast.selection import WORTH_AN_AGENT, Evidence, Team
from levelcast.players.params import COHORTS
from levelcast.telemetry.params import MAIN_SPLIT


def guest_name(approach: str, agent: str) -> str:
    """An approach's agent, as the forecaster calls it."""
    return f"cohort-{agent}" if approach == COHORTS else agent


@dataclass(frozen=True)
class CohortModel:
    team: Team  # the forecaster's, and then the cohort's own agent if that helps
    calibration: Calibration


@dataclass(frozen=True)
class CohortScores:
    scores: Scores
    gain: Gain  # over taking the forecast for all players as this cohort's


@dataclass(frozen=True)
class CohortForecasts:
    """forecasts: cohort, level, split, rate, low, high and observed, for each unseen level."""

    shipped: dict[str, CohortModel]  # refitted on every settled level
    forecasts: pd.DataFrame
    results: dict[str, CohortScores]  # pooled over the folds that have a cohort of that name


def forecast_cohorts(
    evaluation: Evaluation, rates: Mapping[str, Mapping[str, pd.DataFrame]]
) -> CohortForecasts:
    """rates: {split: {cohort: its rates}}, the cohorts being those that the split formed."""
    coverage, shipped, parts = evaluation.params.coverage, {}, []
    for split, cohorts in rates.items():
        task, evidence = evaluation.outcomes.tasks[split], evaluation.evidence[split]
        for cohort, table in cohorts.items():
            played = table[table["attempts"] > 0].set_index("level")
            train = played[played.index.isin(task.train.index)]
            if len(train) < FEWEST_LEVELS:
                continue
            team = evaluation.forecaster.choices[split].team
            model = _calibrate(evidence, team, guest_name(COHORTS, cohort), train, coverage)
            settled = played[played.index.isin(evaluation.outcomes.settled.index)]
            checked = [level for level in task.unseen if level in evaluation.outcomes.settled.index]
            batches = [(model, checked)]
            if split == MAIN_SPLIT:
                fitted = fit_best(evidence.predictors(model.team), settled, coverage)
                shipped[cohort] = CohortModel(model.team, fitted.calibration)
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
    results = {
        cohort: CohortScores(
            score(rows, coverage), gain(rows, rows.assign(rate=rows["level"].map(overall)))
        )
        for cohort, rows in forecasts.dropna(subset="observed").groupby("cohort", sort=False)
    }
    return CohortForecasts(shipped, forecasts, results)


def _forecast(model: CohortModel, evidence: Evidence, levels: list[str]) -> pd.DataFrame:
    prediction = model.calibration.predict(evidence.predictors(model.team).loc[levels])
    return pd.DataFrame({"level": levels, **prediction._asdict()})


def _calibrate(
    evidence: Evidence, team: Team, own: str, outcomes: pd.DataFrame, coverage: float
) -> CohortModel:
    if own in evidence.tables and own not in team:
        larger = team | {own: evidence.attempts[own]}
        merits = [
            fit(evidence.predictors(each), outcomes, coverage).merit for each in (team, larger)
        ]
        if merits[1] >= merits[0] + WORTH_AN_AGENT:
            team = larger
    return CohortModel(team, fit_best(evidence.predictors(team), outcomes, coverage).calibration)
