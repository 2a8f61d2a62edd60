"""The report and the metrics of a study without players, and the page of a ranked pack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from levelcast.forecast.params import FORECASTER
from levelcast.forecast.ranking import UNCALIBRATED
from levelcast.reports.rendering import write_page
from levelcast.reports.style import BLUE, add_levels, as_text, new_figure

Row = Mapping[str, Any]

_MOST_NAMED = 30  # levels along the axis


@dataclass(frozen=True)
class RankedStudy:
    name: str
    game: str
    team: Mapping[str, int]
    levels: pd.DataFrame  # rank, difficulty and ease by level, in the order of play
    wins: pd.DataFrame  # each agent's pass rate, by level
    agreement: Mapping[str, float | None]  # of each agent's own ranking with the team's
    skipped: Mapping[str, str]
    extras: Sequence[str] = ()

    @property
    def table(self) -> pd.DataFrame:
        """The hardest level first."""
        rates = self.wins.add_prefix("agent_rate_")
        return self.levels.join(rates).sort_values("rank", kind="stable").reset_index()


def ranking_metrics(study: RankedStudy) -> dict[str, Any]:
    """`policy` and `forecast` are empty, since there is nothing to score them against."""
    return {
        "players": "none",
        "calibrated": False,
        "default": FORECASTER,
        "policy": {},
        "forecast": {},
        "team": dict(study.team),
        "agents": {
            agent: {"rate": rates.mean(), "never_won": int((rates == 0).sum())}
            | {"agreement": study.agreement[agent]}
            for agent, rates in study.wins.items()
        },
        "hardest_first": study.table["level"].tolist(),
        "skipped": dict(study.skipped),
    }


def write_ranking_report(study: RankedStudy, target: Path) -> None:
    never_won = study.wins.max(axis=1) == 0
    write_page(
        "ranking/report.html.j2",
        target,
        synthetic=None,
        study=study,
        agents=ranking_metrics(study)["agents"],
        levels=study.table.to_dict("records"),
        never_won=set(never_won.index[never_won]),
        curve=_curve(study.levels.reset_index().to_dict("records")),
    )


def write_ranked_pack(rows: Sequence[Row], target: Path) -> None:
    levels = [row for row in rows if "error" not in row]
    write_page(
        "ranking/pack.html.j2",
        target,
        synthetic=None,
        levels=sorted(levels, key=lambda row: row["rank"]),
        errors=[row["error"] for row in rows if "error" in row],
        caveat=UNCALIBRATED,
        curve=_curve(levels),
    )


def _curve(levels: Sequence[Row]) -> go.Figure:
    names, step = [row["level"] for row in levels], 1 + len(levels) // _MOST_NAMED
    places = range(1, len(levels) + 1)
    figure = new_figure(
        {"tickangle": -40, "tickvals": list(places[::step]), "ticktext": as_text(names[::step])},
        {"title": "Difficulty (uncalibrated)", "range": [-3, 103]},
    )
    add_levels(
        figure,
        "Difficulty",
        places,
        [100 * row["difficulty"] for row in levels],
        names,
        mode="lines+markers",
        line={"color": BLUE, "width": 1},
        hovertemplate="%{text}: %{y:.0f}<extra></extra>",
    )
    return figure
