"""A study's results, and the metrics.json and forecasts.csv that sum them up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from levelcast.core.files import write_csv
from levelcast.forecast.evaluation import Evaluation, Newcomers, judge_newcomers
from levelcast.forecast.params import FORECASTER
from levelcast.forecast.scores import by_band, noise_floor
from levelcast.players.comparison import headline
from levelcast.players.forecasts import CohortForecasts

# All that the report and the metrics say of a study.


BySplit = Mapping[str, Any]  # a JSON document for each split


@dataclass(frozen=True)
class Players:
    """What player modelling found. All but `cohorts` are the JSON documents of its jobs."""

    groups: BySplit
    analysis: Mapping[str, Any]
    teams: Mapping[str, BySplit]  # by approach
    comparison: Mapping[str, Any]
    demands: Mapping[str, Any]
    cohorts: CohortForecasts


@dataclass(frozen=True)
class Study:
    name: str
    game: str
    synthetic: bool
    rates: pd.DataFrame  # the players': level, attempts, wins, rate, low, high
    evaluation: Evaluation
    players: Players | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)  # by agent; `fine_tuned` is one too
    order: Sequence[str] = ()  # all the levels
    retired: Sequence[str] = ()  # their old versions
    pass_rate: Mapping[str, Any] = field(default_factory=dict)  # its definition
    accuracy: Mapping[str, BySplit] = field(default_factory=dict)  # accuracy.json by network
    curves: Mapping[str, BySplit] = field(default_factory=dict)  # curves.json by network
    seconds: Mapping[str, float] = field(default_factory=dict)  # of all of an agent's simulations
    skipped: Mapping[str, str] = field(default_factory=dict)  # the reason, by agent or network
    extras: Sequence[str] = ()  # optional targets, each with a page of its own
    review: Mapping[str, Any] | None = None  # review.json
    faults: Sequence[Mapping[str, Any]] | None = None  # the data-quality report's summary

    @property
    def unseen(self) -> pd.DataFrame:
        """The forecaster's forecasts, less old versions that will never have enough players."""
        rows = self.evaluation.forecaster.forecasts
        return rows[rows["observed"].notna() | ~rows["level"].isin(self.retired)]

    def speed(self, agent: str) -> float | None:
        """In moves a second."""
        seconds = self.seconds.get(agent)
        return self.evaluation.agents[agent].moves / seconds if seconds else None


# What the report and the metrics say of the DQN, guided and fine-tuned agents.


def newcomers_of(study: Study) -> Newcomers | None:
    """For newcomers.html.j2."""
    return judge_newcomers(study.evaluation, study.kinds)


def newcomer_metrics(study: Study) -> dict[str, Any]:
    """The part of metrics.json, which is empty for a study without such agents."""
    newcomers = newcomers_of(study)
    return {"newcomers": asdict(newcomers)} if newcomers else {}


# metrics.json and forecasts.csv: a study's results for DVC, MLflow and scripts.


_ACCURACIES = ("top1", "top3", "random")
_FORECAST_COLUMNS = ["model", "split", "level", "agent_rate", "rate", "low", "high", "observed"]


def study_metrics(study: Study) -> dict[str, Any]:
    """It holds no timings, so that the same results give the same file."""
    evaluation = study.evaluation
    forecaster = evaluation.forecaster
    scores = {name: asdict(result.scores) for name, result in evaluation.results.items()}
    for name, agent in evaluation.agents.items():
        equal = {f"equal_{key}": value for key, value in asdict(agent.equal_scores).items()}
        del equal["equal_levels"]
        alone = {"mae": agent.alone.scores.mae, "gain": asdict(agent.method_gain)}
        scores[name] |= {"attempts": agent.attempts, **equal, "alone": alone}
    scores[FORECASTER]["attempts"] = sum(forecaster.shipped.team.values())
    return {
        "players": "synthetic" if study.synthetic else "real",
        "calibrated": True,
        "default": FORECASTER,
        "nominal_coverage": evaluation.params.coverage,
        "equal_attempts": evaluation.equal_attempts,
        "policy": {name: policy_metrics(splits) for name, splits in study.accuracy.items()},
        "forecast": scores,
        "gain_over": {name: asdict(gain) for name, gain in evaluation.gains.items()},
        "noise_floor": noise_floor(forecaster.forecasts),
        "constant_width": asdict(forecaster.constant_width),
        "bands": {
            f"{100 * band.lowest:g}-{100 * band.highest:g}": asdict(band)
            for band in by_band(forecaster.forecasts)
        },
        "chosen": {
            split: {"team": choice.team, "strengths": choice.fitted.strengths}
            for split, choice in forecaster.choices.items()
        },
        **(_player_metrics(study.players) if study.players else {}),
        **newcomer_metrics(study),
        "provisional_levels": len(evaluation.outcomes.provisional),
        "skipped": dict(study.skipped),
    }


def _player_metrics(players: Players) -> dict[str, Any]:
    return {
        "cohorts": {
            name: asdict(result.scores) | {"gain": asdict(result.gain)}
            for name, result in players.cohorts.results.items()
        },
        "player_modelling": headline(dict(players.comparison)),
    }


def policy_metrics(splits: BySplit) -> dict[str, Any]:
    """Accuracy over all folds' moves on unseen levels, or on the test part where there are none."""
    unseen, test = _pooled(splits, "unseen"), _pooled(splits, "test")
    beside = {f"test_{key}": value for key, value in test.items()}
    return {**(unseen or test), "measured_on": "unseen" if unseen else "test", **beside}


def _pooled(splits: BySplit, part: str) -> dict[str, float]:
    parts = [split[part] for split in splits.values() if split.get(part, {}).get("moves")]
    if not parts:
        return {}
    moves = sum(figures["moves"] for figures in parts)
    shares = {key: sum(p[key] * p["moves"] for p in parts) / moves for key in _ACCURACIES}
    return {**shares, "moves": moves}


def write_forecasts(study: Study, target: Path) -> None:
    """A CSV row for the forecaster, each agent and each baseline at each held-out level."""
    results = study.evaluation.results
    table = pd.concat(result.forecasts.assign(model=name) for name, result in results.items())
    # DVC would plot a missing rate as zero.
    table = table.dropna(subset="observed")[_FORECAST_COLUMNS]
    write_csv(table, target, float_format="%.6g")
