"""Calibrate on each split's training levels, forecast its held-out ones, and pool the errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.calibration.baselines import predict_from_feature, predict_mean
from levelcast.calibration.fitting import calibrate
from levelcast.calibration.model import Calibration, Prediction
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.scores import Scores, score
from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split

MEAN_BASELINE = "baseline-mean"

LevelFeatures = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Result:
    """forecasts: a row for each unseen level.

    Its columns are level, split, rate, low, high, and the players' observed, observed_low,
    observed_high and attempts, which are missing where nobody has played the level. An agent's
    also has agent_rate and warnings.
    """

    forecasts: pd.DataFrame
    scores: Scores


@dataclass(frozen=True)
class AgentResult(Result):
    equal_scores: Scores  # with only the first `Evaluation.equal_attempts` attempts at each level
    calibration: Calibration  # the one that ships
    fitted_on: pd.DataFrame  # its levels: level, agent_rate, and the players' wins and attempts
    attempts: int  # at each level
    moves: int  # played in all its simulations


@dataclass(frozen=True)
class Evaluation:
    params: CalibrationParams
    equal_attempts: int  # as in `params`, unless some agent has fewer
    folds: int  # the splits that hold levels out
    agents: dict[str, AgentResult]
    baselines: dict[str, Result]


def evaluate(
    rates: pd.DataFrame,
    splits: Mapping[str, Split],
    simulations: Mapping[str, Mapping[str, pd.DataFrame]],
    params: CalibrationParams,
    level_features: LevelFeatures | None = None,
) -> Evaluation:
    """Score every agent and baseline on levels that its calibration never saw.

    rates: the players' level, attempts, wins, rate, low and high.
    simulations: {agent: {split: table of attempts}}. An agent that plays once for all splits has
    the same object under each. Levels in the table of "main" that nobody has played are
    forecast too.
    level_features: {level: {feature: value}}, needed only for `params.baseline_features`.
    """
    if params.default not in simulations:
        raise LevelcastError(
            f"no agent {params.default!r} was simulated",
            place="forecast.default",
            remedy=suggest(params.default, list(simulations)),
        )
    played = rates[rates["attempts"] > 0].set_index("level")
    folds = {name: split for name, split in splits.items() if _among(split.held_out, played)}
    if not folds:
        raise LevelcastError(
            "no played level is held out, so no forecast can be checked",
            remedy="Hold out more levels, or split them into folds",
        )
    counts = [_attempts(table) for tables in simulations.values() for table in tables.values()]
    equal = min(params.equal_attempts, *counts)
    agents = {
        agent: _evaluate_agent(agent, tables, played, splits, params, equal)
        for agent, tables in simulations.items()
    }
    baselines = {MEAN_BASELINE: _evaluate_baseline(None, played, folds, params)}
    for feature in params.baseline_features:
        values = _feature_values(feature, level_features or {}, list(played.index))
        baselines[f"baseline-{feature}"] = _evaluate_baseline(values, played, folds, params)
    if clashes := sorted(agents.keys() & baselines.keys()):
        raise LevelcastError(
            "this is the name of a baseline", place=f"agents.{clashes[0]}", remedy="Rename it"
        )
    return Evaluation(params, equal, len(folds), agents, baselines)


def _evaluate_agent(
    agent: str,
    tables: Mapping[str, pd.DataFrame],
    played: pd.DataFrame,
    splits: Mapping[str, Split],
    params: CalibrationParams,
    equal: int,
) -> AgentResult:
    def fit(name: str, table: pd.DataFrame) -> tuple[Calibration, pd.DataFrame, pd.DataFrame]:
        agent_rates = table.groupby("level", observed=True)["won"].mean().astype(float)
        train, unseen = _among(splits[name].train, played), _among(splits[name].held_out, played)
        if missing := [level for level in train + unseen if level not in agent_rates.index]:
            raise LevelcastError(
                f"agent {agent!r} has no attempt at level {missing[0]!r} in split {name!r}",
                remedy="Simulate every played level",
            )
        if name == MAIN_SPLIT:
            unseen += [level for level in agent_rates.index if level not in played.index]
        points = played.loc[train, ["wins", "attempts"]].assign(agent_rate=agent_rates[train])
        calibration = calibrate(agent, points, params)
        unseen_rates = agent_rates.loc[unseen].to_numpy()
        rows = _rows(name, unseen, calibration.predict(unseen_rates)).assign(
            agent_rate=unseen_rates, warnings=[calibration.warnings(r) for r in unseen_rates]
        )
        return calibration, points.reset_index(), rows

    fits = {name: fit(name, tables[name]) for name in splits}
    equal_fits = [fit(name, tables[name][tables[name]["attempt"] < equal]) for name in splits]
    result = _pool([rows for *_, rows in fits.values()], played)
    calibration, points, _ = fits[MAIN_SPLIT]
    distinct = {id(table): table for table in tables.values()}.values()
    return AgentResult(
        forecasts=result.forecasts,
        scores=result.scores,
        equal_scores=_pool([rows for *_, rows in equal_fits], played).scores,
        calibration=calibration,
        fitted_on=points,
        attempts=_attempts(tables[MAIN_SPLIT]),
        moves=sum(int(table["moves"].sum()) for table in distinct),
    )


def _evaluate_baseline(
    feature: pd.Series | None,
    played: pd.DataFrame,
    folds: Mapping[str, Split],
    params: CalibrationParams,
) -> Result:
    parts = []
    for name, split in folds.items():
        train, unseen = _among(split.train, played), _among(split.held_out, played)
        if feature is None:
            prediction = predict_mean(played.loc[train], len(unseen), params.coverage)
        else:
            known, new = feature.loc[train].to_numpy(), feature.loc[unseen].to_numpy()
            prediction = predict_from_feature(played.loc[train], known, new, params.coverage)
        parts.append(_rows(name, unseen, prediction))
    return _pool(parts, played)


def _feature_values(feature: str, features: LevelFeatures, levels: list[str]) -> pd.Series:
    place = "forecast.baseline_features"
    for level in levels:
        known = features.get(level, {})
        if feature not in known:
            remedy = suggest(feature, list(known)) if known else "Leave the list empty"
            problem = f"level {level!r} has no feature {feature!r}"
            raise LevelcastError(problem, place=place, remedy=remedy)
        if not 0 < known[feature] < np.inf:
            problem = f"{feature!r} is {known[feature]} for level {level!r}, which has no logarithm"
            raise LevelcastError(problem, place=place, remedy="Name a feature that is positive")
    return pd.Series({level: features[level][feature] for level in levels}, dtype=float)


def _among(levels: Sequence[str], played: pd.DataFrame) -> list[str]:
    return [level for level in levels if level in played.index]


def _attempts(table: pd.DataFrame) -> int:
    return int(table.groupby("level", observed=True).size().min())


def _rows(split: str, levels: list[str], prediction: Prediction) -> pd.DataFrame:
    return pd.DataFrame({"level": levels, "split": split, **prediction._asdict()})


def _pool(parts: list[pd.DataFrame], played: pd.DataFrame) -> Result:
    """Join the players' outcomes only now, when every forecast has been made."""
    names = {"rate": "observed", "low": "observed_low", "high": "observed_high"}
    observed = played[[*names, "attempts"]].rename(columns=names).astype({"attempts": "Int64"})
    rows = pd.concat([part for part in parts if len(part)]).set_index("level")
    forecasts = rows.join(observed).loc[sorted(set(rows.index), key=natural_order)].reset_index()
    return Result(forecasts, score(forecasts))
