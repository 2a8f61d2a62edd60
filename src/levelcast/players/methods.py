"""Every way to forecast one split's held-out levels from a team of agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.calibration.outcomes import Task
from levelcast.players.params import POOLED
from levelcast.players.regressions import Tally, binomial_glm, log_rate, log_regression, prune

SINGLE, SINGLE_LONG = "single", "single_long"
GLM = "glm_"  # starts the name of each method that uses it

Regression = Callable[[Tally, pd.DataFrame], pd.Series]


@dataclass(frozen=True)
class Cohort:
    name: str
    share: float
    attempt_share: float
    rates: pd.DataFrame  # wins and attempts, by level


@dataclass(frozen=True)
class Forecasts:
    """rates: a column for each method, by held-out level. predictors: how many each one has.

    won: whether every agent and the single policy won the level.
    cohorts: each one's rate, from its own `agent`, the `shared` one and the `single` policy.
    """

    rates: pd.DataFrame
    predictors: dict[str, int]
    won: pd.Series
    agents: list[str]
    kept: list[str]
    cohorts: dict[str, pd.DataFrame]


def forecast_split(
    task: Task, simulations: pd.DataFrame, attempts: int, cohorts: Sequence[Cohort] = ()
) -> Forecasts:
    """Of the players' outcomes, only those on the task's training levels are read."""
    is_pooled = simulations["agent"] == POOLED
    team, long = _tally(simulations[~is_pooled]), _tally(simulations[is_pooled])
    single = _tally(simulations[is_pooled & (simulations["attempt"] < attempts)])
    pruned = prune(team, task.train)
    tallies = {SINGLE: single, SINGLE_LONG: long, "joint": team}
    rates = {name: log_regression(tally, task.train) for name, tally in tallies.items()}
    rates["pruned"] = log_regression(pruned, task.train)
    rates |= {GLM + name: binomial_glm(tally, task.train) for name, tally in tallies.items()}

    def by_cohort(regression: Regression, shared: Tally | None = None) -> pd.DataFrame:
        """A column for each cohort, from its own agent unless one is `shared`."""
        forecasts = {}
        for cohort in cohorts:
            players = cohort.rates[cohort.rates.index.isin(task.train.index)]
            forecasts[cohort.name] = regression(shared or team.of(cohort.name), players)
        return pd.DataFrame(forecasts)

    own, cheap = by_cohort(log_regression), by_cohort(log_regression, single)
    if cohorts:
        shares = np.array([cohort.share for cohort in cohorts])
        attempt_shares = np.array([cohort.attempt_share for cohort in cohorts])
        rates |= {
            "by_players": own @ shares / shares.sum(),
            "by_attempts": own @ attempt_shares / attempt_shares.sum(),
            "shared": cheap @ shares / shares.sum(),
            GLM + "by_players": by_cohort(binomial_glm) @ shares / shares.sum(),
        }
    counts = dict.fromkeys((SINGLE, SINGLE_LONG, "shared"), 1) | {"pruned": len(pruned.agents)}
    return Forecasts(
        rates=pd.DataFrame(rates).loc[task.unseen],
        predictors={name: counts.get(name.removeprefix(GLM), len(team.agents)) for name in rates},
        won=(team.all_won & single.all_won)[task.unseen],
        agents=team.agents,
        kept=pruned.agents,
        cohorts={
            name: pd.DataFrame(
                {"agent": own[name], "shared": cheap[name], SINGLE: rates[SINGLE]}
            ).loc[task.unseen]
            for name in own
        },
    )


def with_outcomes(forecasts: pd.DataFrame, players: pd.DataFrame) -> pd.DataFrame:
    """The forecasts of the levels that `players` holds, with `observed` and `log_observed`."""
    observed = {"observed": players["wins"] / players["attempts"]}
    return forecasts.join(pd.DataFrame(observed | {"log_observed": log_rate(players)}), how="inner")


def _tally(simulations: pd.DataFrame) -> Tally:
    wins = simulations.groupby(["level", "agent"])["won"].sum().unstack()
    return Tally(wins.astype(float), simulations["attempt"].nunique())
