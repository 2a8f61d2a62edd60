"""The report's plots of player modelling."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.cluster import hierarchy

from levelcast.reports.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    RATE_AXIS,
    SERIES,
    add_levels,
    along_levels,
    as_text,
    new_figure,
)

_MOST_STATISTICS = 10

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")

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

_ABILITIES = {"strategy": "Moves made with care", "observability": "Moves noticed"}


def centroids_figure(groups: dict[str, Any]) -> go.Figure:
    """Each cohort's standardised success along the training levels."""
    figure = new_figure(
        {"title": "Training levels, in order"},
        {"title": "Success (standard deviations)", "zeroline": True},
    )
    for index, cohort in enumerate(groups["cohorts"]):
        points = len(cohort["curve"])
        figure.add_scatter(
            name=cohort["name"],
            x=((np.arange(points) + 0.5) * groups["levels"] / points + 0.5).tolist(),
            y=cohort["curve"],
            mode="lines",
            line={"color": SERIES[index % len(SERIES)], "width": 2.5},
            hovertemplate="%{y:+.2f}",
        )
    return figure


def elbow_figure(curve: list[float], chosen: int | None) -> go.Figure:
    """The share of the differences between players that each number of clusters leaves."""
    figure = new_figure(
        {"title": "Clusters", "dtick": 1},
        {"title": "Differences left within clusters", "tickformat": ".0%"},
        height=300,
    )
    left = [value / curve[0] if curve[0] else 0.0 for value in curve]
    counts = list(range(1, len(curve) + 1))
    figure.add_scatter(x=counts, y=left, mode="lines+markers", line_color=BLUE, showlegend=False)
    if chosen in counts:
        marker = {"color": ORANGE, "size": 12}
        figure.add_scatter(
            name="Chosen", x=[chosen], y=[left[chosen - 1]], mode="markers", marker=marker
        )
    return figure


def variance_figure(analysis: dict[str, Any]) -> go.Figure:
    shares = analysis["explained"]
    components = list(range(1, len(shares) + 1))
    figure = new_figure(
        {"title": "Principal component"}, {"title": "Variance explained", **RATE_AXIS}, height=300
    )
    figure.add_bar(name="Each", x=components, y=shares, marker_color=PALE_BLUE)
    figure.add_scatter(
        name="Together", x=components, y=np.cumsum(shares).tolist(), mode="lines", line_color=BLUE
    )
    return figure


def importance_figure(analysis: dict[str, Any]) -> go.Figure:
    names = list(analysis["importance"])[:_MOST_STATISTICS]
    figure = new_figure(
        {"title": "Weight in the leading components"},
        {"autorange": "reversed", "showgrid": False, "ticksuffix": " "},
        height=70 + 26 * len(names),
    )
    weights = [analysis["importance"][name] for name in names]
    figure.add_bar(x=weights, y=names, orientation="h", marker_color=BLUE)
    return figure


def weakest_first(rows: list[dict[str, Any]]) -> list[str]:
    """The cohorts that the rows forecast."""
    forecasts = pd.DataFrame(rows)
    usual = forecasts.groupby("level")["rate"].transform("mean")
    return list((forecasts["rate"] - usual).groupby(forecasts["cohort"]).mean().sort_values().index)


def cohort_figure(levels: list[dict[str, Any]]) -> go.Figure:
    """Each cohort's forecast for each unseen level."""
    forecasts = pd.DataFrame(levels)
    places = forecasts.groupby("level")["rate"].mean().rank(method="first")
    figure = along_levels(places.sort_values().index, {"title": "Forecast pass rate", **RATE_AXIS})
    looks = zip(itertools.cycle(SERIES), itertools.cycle(_SYMBOLS))
    for name, (colour, symbol) in zip(weakest_first(levels), looks, strict=False):
        rows = forecasts[forecasts["cohort"] == name]
        marker = {"color": colour, "symbol": symbol, "size": 7}
        add_levels(figure, name, places[rows["level"]], rows["rate"], rows["level"], marker=marker)
    return figure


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
        {"title": "Share of the single policy’s MAE that is removed", "tickformat": ".0%"},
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


def demand_figure(demands: Mapping[str, Any], ability: str) -> go.Figure:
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


def requirements_figure(demands: Mapping[str, Any]) -> go.Figure:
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


def disagreement_figure(team: dict[str, Any]) -> go.Figure:
    names = as_text(team["agents"])
    axis = {"type": "category", "showgrid": False}
    figure = new_figure(axis, axis | {"autorange": "reversed"})
    return figure.add_heatmap(
        x=names,
        y=names,
        z=team["disagreement"],
        zmin=0,
        colorscale=[[0, "white"], [1, BLUE]],
        showscale=False,
        texttemplate="%{z:.1%}",
        hovertemplate="%{y} and %{x}: %{z:.1%}<extra></extra>",
    )


def dendrogram_figure(team: dict[str, Any]) -> go.Figure:
    """The candidates, coloured by cluster. The chosen ones are larger, and named."""
    tree = hierarchy.dendrogram(np.array(team["linkage"]), no_plot=True)
    places = {leaf: 10 * place + 5 for place, leaf in enumerate(tree["leaves"])}  # as SciPy draws
    chosen = {each["candidate"]: name for name, each in team["strategies"].items()}
    figure = new_figure(
        {"tickvals": [places[at] for at in chosen], "ticktext": list(chosen.values())},
        RATE_AXIS | {"title": "Moves that differ", "tickformat": ".1%", "rangemode": "normal"},
    )
    figure.add_scatter(
        x=[x for branch in tree["icoord"] for x in (*branch, None)],
        y=[y for branch in tree["dcoord"] for y in (*branch, None)],
        mode="lines",
        line={"color": GREY, "width": 1.5},
        hoverinfo="skip",
    )
    leaves = [team["candidates"][leaf] for leaf in places]
    figure.add_scatter(
        x=list(places.values()),
        y=[0] * len(leaves),
        text=[leaf["description"] for leaf in leaves],
        mode="markers",
        marker={
            "color": [SERIES[leaf["cluster"] % len(SERIES)] for leaf in leaves],
            "size": [15 if leaf in chosen else 8 for leaf in places],
            "opacity": 1,
        },
        hovertemplate="%{text}<extra></extra>",
    )
    return figure.update_layout(showlegend=False).update_xaxes(showgrid=False)
