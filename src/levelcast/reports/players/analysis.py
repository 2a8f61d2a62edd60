"""Plots of who the players are."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from levelcast.reports.plotting import BLUE, ORANGE, PALE_BLUE, RATE_AXIS, SERIES, new_figure

_MOST_STATISTICS = 10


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
