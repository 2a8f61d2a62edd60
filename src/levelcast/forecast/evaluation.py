"""The forecaster beside its rivals, each scored on levels that it never learnt from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.regression.linear_model import OLS

from levelcast.forecast.baselines import simple_baselines, single_features
from levelcast.forecast.calibration import Prediction, require_enough
from levelcast.forecast.params import FORECASTER, CalibrationParams
from levelcast.forecast.predictors import PLAY, LevelFacts, without_groups
from levelcast.forecast.scores import Gain, Outcomes, Result, Scores, Task, gain
from levelcast.forecast.selection import (
    Evidence,
    ForecasterResult,
    Simulations,
    evaluate_forecaster,
    evidence_by_split,
    refit_to_ship,
)
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split

FEWEST_ON_A_SIDE = 3  # for one side of the cutoff to get a fit of its own


@dataclass(frozen=True)
class AgentResult(Result):
    """One agent under Eisen's regression. Its forecasts also have `agent_rate`."""

    equal_scores: Scores  # with only the first `Evaluation.equal_attempts` attempts at each level
    alone: Result  # the same attempts, in the forecaster's model
    attempts: int  # at each level
    moves: int  # played in all its simulations

    @functools.cached_property
    def method_gain(self) -> Gain:
        return gain(self.alone.forecasts, self.forecasts)


@dataclass(frozen=True)
class Contest:
    """The forecaster, and the baselines that know as much of a level but do not play it."""

    forecaster: ForecasterResult
    baselines: dict[str, Result]

    @property
    def best_baseline(self) -> str:
        return min(self.baselines, key=lambda name: self.baselines[name].scores.mae)


@dataclass(frozen=True)
class Evaluation:
    params: CalibrationParams
    outcomes: Outcomes
    evidence: dict[str, Evidence]  # by split
    equal_attempts: int  # as in `params`, unless some agent has fewer
    forecaster: ForecasterResult
    agents: dict[str, AgentResult]
    baselines: dict[str, Result]  # the headline's, and those that play at random or greedily
    headline: Contest
    others: dict[str, Contest]  # where less or more is known of a level, by their key in metrics

    @property
    def results(self) -> dict[str, Result]:
        return {FORECASTER: self.forecaster, **self.agents, **self.baselines}

    @functools.cached_property
    def gains(self) -> dict[str, Gain]:
        """The forecaster's, over each rival."""
        rivals = {**self.agents, **self.baselines}
        ours = self.forecaster.forecasts
        return {name: gain(ours, rival.forecasts) for name, rival in rivals.items()}


def evaluate_forecasts(
    rates: pd.DataFrame,
    splits: Mapping[str, Split],
    simulations: Simulations,
    facts: Mapping[str, LevelFacts],
    params: CalibrationParams,
    *,
    overtime: int = 0,
    baseline_agents: Sequence[str] = (),
    player_agents: Simulations | None = None,
    by_player: pd.DataFrame | None = None,
) -> Evaluation:
    """Chooses and calibrates the forecaster, and scores it, each agent and the baselines.

    Args:
        rates: The players', as in rates.parquet.
        facts: Of every level, each of which every agent in `simulations` has played.
        overtime: The moves that were played past the limit.
        baseline_agents: Agents that are also baselines, alone in the forecaster's model.
        player_agents: The cohorts' and strategies' agents. They are further candidates, which need
            not play in every split and are not scored by themselves.
        by_player: Each named player's `attempts` and `wins` at each level.
    """
    outcomes = Outcomes(rates, splits, list(facts), params.fewest_players, by_player)
    everyone = {**simulations, **(player_agents or {})}
    evidence = evidence_by_split(everyone, splits, facts, overtime)
    equal = min(params.equal_attempts, *map(evidence[MAIN_SPLIT].attempts.__getitem__, simulations))
    candidates = params.candidates or list(everyone)
    logs = single_features(params.baseline_features, facts, simulations)

    def contest(of_levels: pd.DataFrame) -> Contest:
        known = {split: each.knowing(of_levels) for split, each in evidence.items()}
        return Contest(
            evaluate_forecaster(outcomes, known, candidates, params),
            simple_baselines(outcomes, of_levels, logs, params.coverage),
        )

    of_levels = evidence[MAIN_SPLIT].of_levels
    headline, others = contest(of_levels), {}
    if (ungrouped := without_groups(of_levels)).shape != of_levels.shape:
        others["without_groups"] = contest(ungrouped)
    agents = {
        name: _evaluate_agent(name, outcomes, evidence, params, equal) for name in simulations
    }
    baselines = headline.baselines | {f"baseline-{it}": agents[it].alone for it in baseline_agents}
    forecaster = refit_to_ship(headline.forecaster, outcomes, evidence[MAIN_SPLIT], params.coverage)
    return Evaluation(
        params, outcomes, evidence, equal, forecaster, agents, baselines, headline, others
    )


def _evaluate_agent(
    agent: str,
    outcomes: Outcomes,
    evidence: Mapping[str, Evidence],
    params: CalibrationParams,
    equal: int,
) -> AgentResult:
    def forecast(attempts: int, task: Task) -> pd.DataFrame:
        rates = evidence[task.split].predictors({agent: attempts})[f"{PLAY}:{agent}:rate"]
        line = fit_loglog(task.train.assign(agent_rate=rates), params.cutoff, params.coverage)
        unseen = rates[task.unseen].to_numpy()
        return task.rows(line.predict(unseen)).assign(agent_rate=unseen)

    attempts = evidence[MAIN_SPLIT].attempts[agent]
    whole, short = (
        outcomes.score(functools.partial(forecast, count), params.coverage)
        for count in (attempts, equal)
    )
    tables = {id(each.tables[agent]): each.tables[agent] for each in evidence.values()}
    moves = sum(int(table["moves"].sum()) for table in tables.values())
    unlimited = params.model_copy(update={"attempts": attempts})
    alone = evaluate_forecaster(outcomes, evidence, [agent], unlimited)
    return AgentResult(whole.forecasts, whole.scores, short.scores, alone, attempts, moves)


@dataclass(frozen=True)
class LogLog:
    """Eisen's calibration, which ours is measured against: a log-log line and a constant.

    `above` and `below` are statsmodels' fits of the players' log rate, by side of the cutoff.
    `above` has a slope unless the levels were too few or too alike. Where too few levels make
    `below` None, `above` at the cutoff stands in.
    """

    cutoff: float
    coverage: float
    above: Any
    below: Any | None

    @property
    def slope(self) -> float | None:
        return float(self.above.params[1]) if len(self.above.params) > 1 else None

    def predict(self, agent_rates: ArrayLike) -> Prediction:
        rates = np.atleast_1d(np.asarray(agent_rates, float))
        floored = np.maximum(rates, self.cutoff)
        logs = self._logs(self.above, floored)
        if self.below:
            logs = np.where(rates < self.cutoff, self._logs(self.below, floored), logs)
        return Prediction(*np.exp(np.minimum(logs, 0)))

    def _logs(self, fit: Any, rates: np.ndarray) -> np.ndarray:
        if not len(rates):
            return np.empty((3, 0))
        prediction = fit.get_prediction(_design(rates, sloped=len(fit.params) > 1))
        ends = prediction.conf_int(obs=True, alpha=1 - self.coverage)
        return np.vstack([prediction.predicted_mean, ends.T])


def fit_loglog(levels: pd.DataFrame, cutoff: float, coverage: float) -> LogLog:
    """levels: a row for each, with `agent_rate` and the players' `wins` and `attempts`."""
    require_enough(len(levels))
    hard = levels["agent_rate"] < cutoff
    above, below = levels[~hard], levels[hard]
    if len(above) < FEWEST_ON_A_SIDE:
        line = _regress(levels, sloped=False)
    else:
        line = _regress(above, sloped=above["agent_rate"].nunique() > 1)
    constant = _regress(below, sloped=False) if len(below) >= FEWEST_ON_A_SIDE else None
    return LogLog(cutoff, coverage, line, constant)


def positive_rates(levels: pd.DataFrame) -> np.ndarray:
    """The players' rates, with half a win where nobody won: zero has no logarithm."""
    return np.maximum(levels["wins"].to_numpy(float), 0.5) / levels["attempts"].to_numpy(float)


def _design(rates: np.ndarray, *, sloped: bool = True) -> np.ndarray:
    ones = np.ones(len(rates))
    return np.column_stack([ones, np.log(rates)] if sloped else [ones])


def _regress(levels: pd.DataFrame, *, sloped: bool) -> Any:
    design = _design(levels["agent_rate"].to_numpy(float), sloped=sloped)
    return OLS(np.log(positive_rates(levels)), design).fit()
