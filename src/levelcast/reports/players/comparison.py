"""The plot of what a team of agents gains over a single policy."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from levelcast.reports.plotting import BLUE, GREY, INK, ORANGE, new_figure

SCOPES = {"won": "levels that every agent won", "all": "all levels"}
METHODS = {
    "single": "Single policy",
    "single_long": "Single policy, as many attempts as the team",
    "by_players": "Cohorts’ agents, weighted by players",
    "by_attempts": "Cohorts’ agents, weighted by attempts",
    "shared": "Single policy, a regression per cohort",
    "joint": "All agents in one regression",
    "pruned": "The same, without redundant agents",
    "glm_single": "GLM: single policy",
    "glm_single_long": "GLM: single policy, as many attempts",
    "glm_by_players": "GLM: cohorts’ agents, weighted by players",
    "glm_joint": "GLM: all agents",
}
_BASELINES = (
    ("single", "Over the single policy", BLUE, -0.14),
    ("single_long", "Over it with as many attempts", ORANGE, 0.14),
)


def gain_figure(comparison: Mapping[str, Any]) -> go.Figure:
    """The gain of the thesis's methods with its 95% interval, beside the one that it published."""
    rows = [
        (f"{approach.capitalize()}: {words}", result, scope)
        for approach, result in comparison.items()
        for scope, words in SCOPES.items()
        if not result["lack"]
    ]
    places = list(range(len(rows)))
    figure = new_figure(
        {"title": "Share of the single policy’s error that is removed", "tickformat": ".0%"},
        {
            "tickvals": places,
            "ticktext": [row[0] for row in rows],
            "range": [len(rows) - 0.5, -0.5],
        },
        height=120 + 55 * len(rows),
    )
    figure.add_vline(0, line={"color": GREY, "width": 1})
    look = {"mode": "markers", "hovertemplate": "%{x:.1%}<extra></extra>"}
    for baseline, name, colour, shift in _BASELINES:
        gains = {
            place + shift: gain
            for place, (_, result, scope) in enumerate(rows)
            if (errors := result["errors"]["log"][scope][result["method"]])
            and (gain := errors["gain_over"][baseline])
            and gain["share"] is not None
        }
        bars = {
            "array": [gain["share_high"] - gain["share"] for gain in gains.values()],
            "arrayminus": [gain["share"] - gain["share_low"] for gain in gains.values()],
            "color": colour,
            "width": 0,
        }
        shares, marker = [gain["share"] for gain in gains.values()], {"color": colour, "size": 9}
        figure.add_scatter(name=name, x=shares, y=list(gains), error_x=bars, marker=marker, **look)
    published = [result["published"][scope] for _, result, scope in rows]
    marker = {"color": INK, "symbol": "diamond-open", "size": 10}
    return figure.add_scatter(name="In the thesis", x=published, y=places, marker=marker, **look)
