"""The plots of what levels demand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from levelcast.reports.plotting import (
    BLUE,
    ORANGE,
    PALE_BLUE,
    RATE_AXIS,
    add_levels,
    as_text,
    new_figure,
)

_ABILITIES = {"strategy": "Moves made with care", "observability": "Moves noticed"}


def curve_figure(demands: Mapping[str, Any], ability: str) -> go.Figure:
    """A curve for each level. The least and the most demanding stand out."""
    figure = new_figure(
        {"title": _ABILITIES[ability], **RATE_AXIS},
        {"title": "Share of the unimpaired wins", **RATE_AXIS},
    )
    rows = [row for row in demands["levels"] if row[ability] is not None]
    rows.sort(key=lambda row: row[ability])
    extremes = {0: ("Least", BLUE), len(rows) - 1: ("Most", ORANGE)}
    for rank, row in enumerate(rows):
        word, colour = extremes.get(rank, ("", PALE_BLUE))
        rates, levels = row[f"{ability}_curve"], [row["level"]] * len(demands["steps"])
        add_levels(
            figure,
            f"{word} demanding: {as_text(levels)[0]}",
            demands["steps"],
            np.minimum(np.divide(rates, rates[-1]), 1).tolist(),
            levels,
            mode="lines",
            line={"color": colour, "width": 3 if word else 1},
            showlegend=bool(word),
        )
    return figure


def difficulty_figure(demands: Mapping[str, Any]) -> go.Figure:
    """Levels that are equally hard may still differ in what they ask for."""
    figure = new_figure(
        {"title": "Requirement", "range": [-0.02, 1]}, {"title": "Players' pass rate", **RATE_AXIS}
    )
    played = [row for row in demands["levels"] if row["players_rate"] is not None]
    for ability, colour in zip(_ABILITIES, (BLUE, ORANGE), strict=True):
        rows = [row for row in played if row[ability] is not None]
        x, y, levels = ([row[key] for row in rows] for key in (ability, "players_rate", "level"))
        add_levels(figure, ability.capitalize(), x, y, levels, marker={"color": colour, "size": 8})
    return figure
