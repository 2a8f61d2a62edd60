"""Does a team of agents forecast better than a single policy?

The regressions are Anghileri's (3.4 and 5.6.1). Each learns from the levels of `players` and
forecasts all that the agents played, or NaN where there are too few to learn from. The errors are
his too (3.5.2), with 95% intervals.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

from levelcast.core.seeds import generator
from levelcast.forecast.scores import Task, bootstrap_tail, mean_interval, paired_gain
from levelcast.players.params import COHORTS, POOLED, STRATEGIES

LOG, RATE = UNITS = ("log", "rate")
_FEWEST_LEVELS = 2  # for an interval
_RESAMPLES = 2000

SIGNIFICANCE = 0.05
_CONSTANT = ""  # no agent has this name

SINGLE, SINGLE_LONG = "single", "single_long"
GLM_PREFIX = "glm_"  # starts the name of each method that uses it

THESIS_METHOD = {COHORTS: "by_players", STRATEGIES: "joint"}
# The shares of the MAE that Anghileri gained (4.4.1 and 4.4.2).
PUBLISHED = {COHORTS: {"won": 0.13, "all": 0.07}, STRATEGIES: {"won": 0.13, "all": 0.08}}


@dataclass(frozen=True)
class Cohort:
    name: str
    share: float
    attempt_share: float
    rates: pd.DataFrame  # wins and attempts, by level


@dataclass(frozen=True)
class Trial:
    """One approach on one split."""

    task: Task
    simulations: pd.DataFrame
    cohorts: Sequence[Cohort] = ()


def compare(
    approach: str, trials: Sequence[Trial], players: pd.DataFrame, attempts: int
) -> dict[str, Any]:
    """One approach's part of comparison.json: the errors over all the trials' held-out levels.

    Args:
        players: Their wins and attempts, by level.
        attempts: Of each agent at each level.
    """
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
                    method: measure_errors(part, method, unit, count, _baselines(method))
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
    model = GLM_PREFIX if method.startswith(GLM_PREFIX) and SINGLE not in method else ""
    return [model + SINGLE, model + SINGLE_LONG]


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
                method: measure_errors(pd.concat(rows), method, unit, 1, others)
                for method, others in baselines.items()
            }
            for unit in UNITS
        }
        for name, rows in parts.items()
    }


def forecast_split(
    task: Task, simulations: pd.DataFrame, attempts: int, cohorts: Sequence[Cohort] = ()
) -> Forecasts:
    """Of the players' outcomes, only those on the task's training levels are read."""
    is_pooled = simulations["agent"] == POOLED
    team, long = _count_wins(simulations[~is_pooled]), _count_wins(simulations[is_pooled])
    single = _count_wins(simulations[is_pooled & (simulations["attempt"] < attempts)])
    pruned = prune(team, task.train)
    teams = {SINGLE: single, SINGLE_LONG: long, "joint": team}
    rates = {name: log_regression(counts, task.train) for name, counts in teams.items()}
    rates["pruned"] = log_regression(pruned, task.train)
    rates |= {GLM_PREFIX + name: binomial_glm(counts, task.train) for name, counts in teams.items()}

    def by_cohort(regression: Callable, shared: WinCounts | None = None) -> pd.DataFrame:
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
            GLM_PREFIX + "by_players": by_cohort(binomial_glm) @ shares / shares.sum(),
        }
    sizes = dict.fromkeys((SINGLE, SINGLE_LONG, "shared"), 1) | {"pruned": len(pruned.agents)}
    return Forecasts(
        rates=pd.DataFrame(rates).loc[task.unseen],
        predictors={
            name: sizes.get(name.removeprefix(GLM_PREFIX), len(team.agents)) for name in rates
        },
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


@dataclass(frozen=True)
class WinCounts:
    """wins: a row for each level and a column for each agent, out of so many attempts."""

    wins: pd.DataFrame
    attempts: int

    @property
    def agents(self) -> list[str]:
        return list(self.wins)

    @property
    def all_won(self) -> pd.Series:
        return (self.wins > 0).all(axis=1)

    def of(self, *agents: str) -> "WinCounts":
        return WinCounts(self.wins[list(agents)], self.attempts)

    def log_rates(self) -> pd.DataFrame:
        return np.log(self.wins.clip(lower=0.5) / self.attempts)


def _count_wins(simulations: pd.DataFrame) -> WinCounts:
    wins = simulations.groupby(["level", "agent"])["won"].sum().unstack()
    return WinCounts(wins.astype(float), simulations["attempt"].nunique())


def log_rate(players: pd.DataFrame) -> pd.Series:
    """A level that nobody won counts half a win.

    The thesis first divides the rates by their range. That adds one number to every logarithm,
    observed or forecast, and so changes no error.
    """
    return np.log(players["wins"].clip(lower=0.5) / players["attempts"])


def log_regression(counts: WinCounts, players: pd.DataFrame) -> pd.Series:
    """A line through the levels that every agent won, and the mean of the others for the rest."""
    observed, won = log_rate(players), counts.all_won
    on_line = won[observed.index]
    if on_line.sum() < len(counts.agents) + 2:
        return pd.Series(np.nan, won.index)
    design = _design(counts.log_rates(), observed.index[on_line])
    line = OLS(observed[on_line], design.loc[observed.index[on_line]]).fit()
    forecast = design @ line.params
    if not on_line.all():  # otherwise there is no such mean, and the line reads half a win
        forecast[~won] = observed[~on_line].mean()
    return np.exp(forecast.clip(upper=0))


def binomial_glm(counts: WinCounts, players: pd.DataFrame) -> pd.Series:
    """Log odds on log odds. As in the errors, a level counts once however much it was played."""
    if len(players) < len(counts.agents) + 2:
        return pd.Series(np.nan, counts.wins.index)
    design = _design(logit((counts.wins + 0.5) / (counts.attempts + 1)), players.index)
    rates = (players["wins"] / players["attempts"]).clip(1e-6, 1 - 1e-6)
    with warnings.catch_warnings():
        # The rates lie strictly between 0 and 1, so this means only that the fit is exact.
        warnings.simplefilter("ignore", PerfectSeparationWarning)
        model = GLM(rates, design.loc[players.index], family=Binomial()).fit()
    return expit(design @ model.params)


def prune(counts: WinCounts, players: pd.DataFrame) -> WinCounts:
    """Drops the agent with the highest p-value until all are significant, or one is left (5.1)."""
    while len(counts.agents) > 1:
        levels = players.index[counts.all_won[players.index]]
        if len(levels) < len(counts.agents) + 2:
            break
        design = _design(counts.log_rates(), levels).loc[levels]
        line = OLS(log_rate(players)[levels], design).fit()
        p_values = line.pvalues.reindex(counts.agents).fillna(1)
        if p_values.max() < SIGNIFICANCE:
            break
        counts = counts.of(*p_values.index.drop(p_values.idxmax()))
    return counts


def _design(predictors: pd.DataFrame, levels: pd.Index) -> pd.DataFrame:
    """A constant, and each predictor that the earlier ones do not determine on these levels."""
    design = pd.DataFrame({_CONSTANT: 1.0}, predictors.index)
    for name, values in predictors.items():
        wider = design.assign(**{str(name): values})
        if np.linalg.matrix_rank(wider.loc[levels]) == wider.shape[1]:
            design = wider
    return design


def measure_errors(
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
