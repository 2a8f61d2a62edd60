"""All that the report and the metrics say of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from levelcast.calibration.evaluation import Evaluation
from levelcast.players.forecasts import CohortForecasts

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
