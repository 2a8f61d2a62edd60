"""Difficulty without players: where a level stands among others, by how agents fare on it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from levelcast.core.documents import Model
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.predictors import MEASURE, share_of_moves

if TYPE_CHECKING:  # its imports would slow the start of every forecast
    from levelcast.forecast.selection import Evidence, Team

UNCALIBRATED = "uncalibrated: this ranks levels by how agents fare, and is no players' pass rate"

_MEASURE_WEIGHTS = {f"{MEASURE}log_chance": 0.1, f"{MEASURE}log_effort": -0.1}


class Ranking(Model):
    """The scale on which a forecaster without a calibration places a level."""

    eases: Annotated[tuple[float, ...], Field(min_length=1)]  # of each of the study's levels

    def difficulty(self, ease: float) -> float:
        """The share of the study's levels that are easier. An equal one counts as half."""
        return float(np.mean(1 + np.sign(np.array(self.eases) - ease)) / 2)


def ease_of(tables: Sequence[pd.DataFrame], move_limits: Mapping[str, int | None]) -> pd.Series:
    """By level, the mean over agents of an attempt's mean value. Each table is an agent's.

    A win counts 1 plus its share of moves to spare, and a loss minus its share of goals left,
    so levels that are always won, or never, still differ. So do the log chance of a win and the
    log effort, where an agent measures them.
    """
    means = []
    for table in tables:
        levels = table["level"].to_numpy(object)
        limits = np.array([move_limits[level] for level in levels], float)
        met_at, left = (
            table[column].to_numpy(float, na_value=np.nan)
            for column in ("goals_met_at", "goals_left")
        )
        spare = (1 - share_of_moves(met_at, limits)).clip(0)
        values = np.where(table["won"], 1 + spare, -left)
        for column, weight in _MEASURE_WEIGHTS.items():
            values = values + weight * np.asarray(table.get(column, 0.0), float)
        means.append(pd.Series(values).groupby(levels, sort=False).mean())
    # Rounded, so that a level played again ties with itself in whatever order sums are taken.
    return pd.concat(means, axis=1).mean(axis=1).round(9)


def strongest_team(evidence: "Evidence", params: CalibrationParams) -> "Team":
    """With no players to choose by, the candidates that win most: weak ones lose every level."""
    offered = [agent for agent in params.candidates or evidence.tables if agent in evidence.tables]
    offered.sort(key=lambda agent: -evidence.tables[agent]["won"].mean())
    return evidence.team(offered[: params.most_agents], params.attempts)


def rank_levels(
    evidence: "Evidence", team: "Team", move_limits: Mapping[str, int | None]
) -> pd.DataFrame:
    """The levels of `move_limits`, the hardest first: their ease, difficulty and rank."""
    tables = [evidence.tables[agent] for agent in team]
    played = [
        table[(table["attempt"] < attempts) & table["level"].isin(list(move_limits))]
        for table, attempts in zip(tables, team.values(), strict=True)
    ]
    ease = ease_of(played, move_limits)[list(move_limits)].sort_values(kind="stable")
    scale = Ranking(eases=tuple(ease))
    columns = {
        "rank": ease.rank(method="min").astype(int),
        "difficulty": ease.map(scale.difficulty),
        "ease": ease,
    }
    return pd.DataFrame(columns).rename_axis("level")


def agreement(ranked: pd.DataFrame, other: pd.DataFrame) -> float | None:
    """The rank correlation of two results of `rank_levels`. None if either ties all levels."""
    ours, theirs = ranked["difficulty"], other["difficulty"]
    return float(ours.corr(theirs)) if min(ours.nunique(), theirs.nunique()) > 1 else None
