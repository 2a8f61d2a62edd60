"""The forecaster beside its rivals, each scored on levels that it never learnt from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.regression.linear_model import OLS

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.forecast.calibration import Prediction, require_enough
from levelcast.forecast.params import FORECASTER, CalibrationParams
from levelcast.forecast.predictors import PLAY, LevelFacts
from levelcast.forecast.regression import predict_from_feature, predict_mean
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

# Eisen's calibration, which ours is measured against: a log-log line and a constant.


FEWEST_ON_A_SIDE = 3  # for one side of the cutoff to get a fit of its own


@dataclass(frozen=True)
class LogLog:
    """above, below: statsmodels' fits of the players' natural log rate, by side of the cutoff.

    `above` has a slope unless the levels were too few or too alike. Where `below` is None for
    want of levels, `above` at the cutoff stands in.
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


def _design(rates: np.ndarray, *, sloped: bool) -> np.ndarray:
    ones = np.ones(len(rates))
    return np.column_stack([ones, np.log(rates)] if sloped else [ones])


def _regress(levels: pd.DataFrame, *, sloped: bool) -> Any:
    design = _design(levels["agent_rate"].to_numpy(float), sloped=sloped)
    return OLS(np.log(positive_rates(levels)), design).fit()


# The forecaster beside its rivals, each scored on levels that it never learnt from.


MEAN_BASELINE, LEVEL_BASELINE = "baseline-mean", "baseline-level-features"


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
class Evaluation:
    params: CalibrationParams
    outcomes: Outcomes
    evidence: dict[str, Evidence]  # by split
    equal_attempts: int  # as in `params`, unless some agent has fewer
    forecaster: ForecasterResult
    agents: dict[str, AgentResult]
    baselines: dict[str, Result]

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
    guests: Simulations | None = None,
) -> Evaluation:
    """rates: the players'. facts: of every level, each of which every agent has played.

    Each of `baseline_agents` is also a baseline, alone in the forecaster's model. `guests` are
    further candidates, which need not play in every split and are not scored by themselves.
    """
    outcomes = Outcomes(rates, splits, list(facts), params.fewest_players)
    everyone = {**simulations, **(guests or {})}
    evidence = evidence_by_split(everyone, splits, facts, overtime)
    equal = min(params.equal_attempts, *map(evidence[MAIN_SPLIT].attempts.__getitem__, simulations))
    candidates = params.candidates or list(everyone)
    baselines = simple_baselines(outcomes, facts, params)
    baselines[LEVEL_BASELINE] = evaluate_forecaster(outcomes, evidence, [], params)
    agents = {
        name: _evaluate_agent(name, outcomes, evidence, params, equal) for name in simulations
    }
    baselines |= {f"baseline-{name}": agents[name].alone for name in baseline_agents}
    checked = evaluate_forecaster(outcomes, evidence, candidates, params)
    forecaster = refit_to_ship(checked, outcomes, evidence[MAIN_SPLIT], params.coverage)
    return Evaluation(params, outcomes, evidence, equal, forecaster, agents, baselines)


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
        outcomes.judge(functools.partial(forecast, count), params.coverage)
        for count in (attempts, equal)
    )
    tables = {id(each.tables[agent]): each.tables[agent] for each in evidence.values()}
    moves = sum(int(table["moves"].sum()) for table in tables.values())
    unlimited = params.model_copy(update={"attempts": attempts})
    alone = evaluate_forecaster(outcomes, evidence, [agent], unlimited)
    return AgentResult(whole.forecasts, whole.scores, short.scores, alone, attempts, moves)


def simple_baselines(
    outcomes: Outcomes, facts: Mapping[str, LevelFacts], params: CalibrationParams
) -> dict[str, Result]:
    """The mean, and each of `params.baseline_features` alone."""

    def mean(task: Task) -> pd.DataFrame:
        return task.rows(predict_mean(task.train, len(task.unseen), params.coverage))

    def from_feature(values: pd.Series, task: Task) -> pd.DataFrame:
        known, new = values[task.train.index].to_numpy(), values[task.unseen].to_numpy()
        return task.rows(predict_from_feature(task.train, known, new, params.coverage))

    baselines = {MEAN_BASELINE: outcomes.judge(mean, params.coverage)}
    for feature in params.baseline_features:
        forecast = functools.partial(from_feature, _feature_values(feature, facts))
        baselines[f"baseline-{feature}"] = outcomes.judge(forecast, params.coverage)
    return baselines


def _feature_values(feature: str, facts: Mapping[str, LevelFacts]) -> pd.Series:
    place = "forecast.baseline_features"
    for level, known in ((level, each.features) for level, each in facts.items()):
        if feature not in known:
            remedy = suggest(feature, list(known)) if known else "Leave the list empty"
            problem = f"level {level!r} has no feature {feature!r}"
            raise LevelcastError(problem, place=place, remedy=remedy)
        if not 0 < known[feature] < np.inf:
            problem = f"{feature!r} is {known[feature]} for level {level!r}, which has no logarithm"
            raise LevelcastError(problem, place=place, remedy="Name a feature that is positive")
    return pd.Series({level: each.features[feature] for level, each in facts.items()}, dtype=float)


# What each stronger agent adds: levels that imitation never wins, and a better forecast.


NEW_KINDS = ("dqn", "guided", "fine_tuned")


@dataclass(frozen=True)
class Wins:
    """Counts of levels. Whoever tries more often wins more, so two of them even that out."""

    levels: int
    never_won: int  # by the reference, in all its attempts
    won: int  # of those, by the newcomer in all of its own
    gained: int  # in equal attempts: won by the newcomer and not by the reference
    lost: int  # and the other way round. Between equals, luck makes the two alike


@dataclass(frozen=True)
class Newcomer:
    kind: str
    attempts: int
    equal_attempts: int
    held_out: Wins
    training: Wins
    chosen: bool  # whether any split that forecasts held-out levels took it when offered
    mae: float  # of the forecaster that was offered it
    gain: Gain  # over the forecaster that was offered no newcomer


@dataclass(frozen=True)
class Newcomers:
    reference: str
    reference_attempts: int
    mae_without: float
    agents: dict[str, Newcomer]


def judge_newcomers(evaluation: Evaluation, kinds: Mapping[str, str]) -> Newcomers | None:
    """None unless the study has both a newcomer and another agent to set it against."""
    new = [agent for agent in evaluation.agents if kinds.get(agent) in NEW_KINDS]
    old = [agent for agent in evaluation.agents if agent not in new]
    if not new or not old:
        return None
    outcomes, evidence, params = evaluation.outcomes, evaluation.evidence, evaluation.params
    reference, attempts = _reference(evaluation, old, kinds), evidence[MAIN_SPLIT].attempts
    everyone = dict.fromkeys(agent for each in evidence.values() for agent in each.tables)
    offered = [agent for agent in params.candidates or everyone if agent not in new]
    without = evaluate_forecaster(outcomes, evidence, offered, params)
    held_out, training = _levels(evaluation)

    def judge(agent: str) -> Newcomer:
        equal = min(attempts[agent], attempts[reference])
        result = evaluate_forecaster(outcomes, evidence, [*offered, agent], params)
        return Newcomer(
            kind=kinds[agent],
            attempts=attempts[agent],
            equal_attempts=equal,
            held_out=_wins(evaluation, held_out, agent, reference, equal),
            training=_wins(evaluation, training, agent, reference, equal),
            chosen=any(agent in result.choices[split].team for split in held_out),
            mae=result.scores.mae,
            gain=gain(result.forecasts, without.forecasts),
        )

    judged = {agent: judge(agent) for agent in new}
    return Newcomers(reference, attempts[reference], without.scores.mae, judged)


def count_wins(ours: pd.DataFrame, theirs: pd.DataFrame, equal_attempts: int) -> Wins:
    """Two agents' attempts at the same levels: the newcomer's, and the reference's."""

    def won(table: pd.DataFrame, attempts: float = float("inf")) -> set[str]:
        return set(table.loc[table["won"] & (table["attempt"] < attempts), "level"])

    levels = set(theirs["level"])
    never_won = levels - won(theirs)
    we, they = won(ours, equal_attempts), won(theirs, equal_attempts)
    return Wins(
        len(levels), len(never_won), len(never_won & won(ours)), len(we - they), len(they - we)
    )


def _reference(evaluation: Evaluation, old: list[str], kinds: Mapping[str, str]) -> str:
    """The first imitation agent. Without one, the agent that wins the most levels."""
    imitators = [agent for agent in old if kinds.get(agent) == "imitation"]
    tables = evaluation.evidence[MAIN_SPLIT].tables
    if imitators:
        return imitators[0]
    return max(old, key=lambda agent: tables[agent].loc[tables[agent]["won"], "level"].nunique())


def _levels(evaluation: Evaluation) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The held-out levels and those that are never held out, by the split whose play counts."""
    tasks, settled = evaluation.outcomes.tasks, evaluation.outcomes.settled.index
    scored = {split: list(settled.intersection(task.unseen)) for split, task in tasks.items()}
    hidden = [level for levels in scored.values() for level in levels]
    training = list(tasks[MAIN_SPLIT].train.index.difference(hidden))
    return {split: levels for split, levels in scored.items() if levels}, {MAIN_SPLIT: training}


def _wins(
    evaluation: Evaluation, levels: Mapping[str, list[str]], agent: str, reference: str, equal: int
) -> Wins:
    def play_of(name: str) -> pd.DataFrame:
        tables = {split: evaluation.evidence[split].tables[name] for split in levels}
        return pd.concat(table[table["level"].isin(levels[s])] for s, table in tables.items())

    return count_wins(play_of(agent), play_of(reference), equal)
