"""The forecaster beside its rivals, each scored on levels that it never learnt from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.calibration.baselines import predict_from_feature, predict_mean
from levelcast.calibration.choice import Evidence, Simulations, evidence_by_split
from levelcast.calibration.forecasting import ForecasterResult, evaluate_forecaster, refit_to_ship
from levelcast.calibration.loglog import fit_loglog
from levelcast.calibration.outcomes import Outcomes, Result, Task
from levelcast.calibration.params import FORECASTER, CalibrationParams
from levelcast.calibration.predictors import PLAY, LevelFacts
from levelcast.calibration.scores import Gain, Scores, gain
from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split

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


def evaluate(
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
