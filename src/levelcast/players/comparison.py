"""Does a team of agents forecast better than a single policy? docs/players.md has the keys."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from levelcast.calibration.outcomes import Task
from levelcast.players.errors import LOG, UNITS, judge
from levelcast.players.methods import (
    GLM,
    SINGLE,
    SINGLE_LONG,
    Cohort,
    Forecasts,
    forecast_split,
    with_outcomes,
)
from levelcast.players.params import COHORTS, STRATEGIES

THESIS_METHOD = {COHORTS: "by_players", STRATEGIES: "joint"}
# The shares of the MAE that he gained (4.4.1 and 4.4.2).
PUBLISHED = {COHORTS: {"won": 0.13, "all": 0.07}, STRATEGIES: {"won": 0.13, "all": 0.08}}


@dataclass(frozen=True)
class Trial:
    """One approach on one split."""

    task: Task
    simulations: pd.DataFrame
    cohorts: Sequence[Cohort] = ()


def compare(
    approach: str, trials: Sequence[Trial], players: pd.DataFrame, attempts: int
) -> dict[str, Any]:
    """The errors of all the trials' held-out levels together. players: wins and attempts."""
    made = [
        forecast_split(trial.task, trial.simulations, attempts, trial.cohorts) for trial in trials
    ]
    rows = with_outcomes(pd.concat(each.rates.assign(won=each.won) for each in made), players)
    predictors = pd.DataFrame(each.predictors for each in made).max().to_dict()
    scopes = {"won": rows[rows["won"]], "all": rows}
    return {
        "lack": None,
        "method": THESIS_METHOD[approach],
        "published": PUBLISHED[approach],
        "attempts": attempts,
        "splits": {
            trial.task.split: {"agents": each.agents, "kept": each.kept}
            for trial, each in zip(trials, made, strict=True)
        },
        "levels": {scope: len(part) for scope, part in scopes.items()},
        "errors": {
            unit: {
                scope: {
                    method: judge(part, method, unit, count, _baselines(method))
                    for method, count in predictors.items()
                }
                for scope, part in scopes.items()
            }
            for unit in UNITS
        },
        "cohorts": _by_cohort(trials, made),
    }


def headline(comparison: Mapping[str, Any]) -> dict[str, Any]:
    """For each approach, the gain of the thesis's method in the thesis's measure."""
    return {
        approach: {"lack": result["lack"], "lacking_splits": result.get("lacking_splits", [])}
        | ({} if result["lack"] else {scope: _gains(result, scope) for scope in result["levels"]})
        for approach, result in comparison.items()
    }


def _gains(result: Mapping[str, Any], scope: str) -> dict[str, Any]:
    errors = result["errors"][LOG][scope][result["method"]]
    summary = {"levels": errors["levels"] if errors else 0, "published": result["published"][scope]}
    for baseline in (SINGLE, SINGLE_LONG):
        gain = errors and errors["gain_over"][baseline]
        keys = ("share", "share_low", "share_high", "p")
        summary[f"over_{baseline}"] = gain and {key: gain[key] for key in keys}
    return summary


def _baselines(method: str) -> list[str]:
    """A team's GLM meets the single policy's GLM, so that its gain is the team's alone."""
    if method in (SINGLE, SINGLE_LONG):
        return [] if method == SINGLE else [SINGLE]
    model = GLM if method.startswith(GLM) and SINGLE not in method else ""
    return [model + SINGLE, model + SINGLE_LONG]


def _by_cohort(trials: Sequence[Trial], made: Sequence[Forecasts]) -> dict[str, Any]:
    """Table 4.7. Cohorts of different splits count as one where they have the same name."""
    parts = defaultdict(list)
    for trial, forecasts in zip(trials, made, strict=True):
        for cohort in trial.cohorts:
            parts[cohort.name].append(with_outcomes(forecasts.cohorts[cohort.name], cohort.rates))
    baselines = {"agent": [SINGLE, "shared"], "shared": [SINGLE], SINGLE: []}
    return {
        name: {
            unit: {
                method: judge(pd.concat(rows), method, unit, 1, others)
                for method, others in baselines.items()
            }
            for unit in UNITS
        }
        for name, rows in parts.items()
    }
