"""Scores against their cost, and the DQNs' learning."""

import itertools
from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from levelcast.dqn_study.comparison import Training
from levelcast.reports.plotting import GREY, INK, SERIES, as_text, new_figure

_CURVE_AXES: dict[str, dict[str, Any]] = {
    "return": {"title": "Return of a training attempt", "rangemode": "tozero"},
    "loss": {"title": "Loss", "rangemode": "tozero"},
}


def ranked(metrics: Mapping[str, Any]) -> list[str]:
    """The contenders, from the highest score down."""
    return sorted(metrics["score"], key=metrics["score"].get, reverse=True)


def score_and_cost(metrics: Mapping[str, Any]) -> go.Figure:
    """Baselines are named on the plot. DQNs, which may lie on one spot, are in the legend."""
    figure = new_figure(
        {"title": "CPU time per move, in microseconds", "type": "log", "dtick": 1},
        {"title": "Mean score", "rangemode": "tozero"},
        height=400,
    )
    colours = _colours(metrics["training"])
    # Neighbours in score would write over each other on the same side.
    baselines = [name for name in ranked(metrics) if name not in colours]
    sides = dict(zip(baselines, itertools.cycle(("top center", "bottom center"))))
    for name, label in zip(metrics["score"], as_text(metrics["score"]), strict=True):
        score, is_dqn = metrics["score"][name], name in colours
        figure.add_scatter(
            x=[metrics["microseconds_per_move"][name]],
            y=[score],
            error_y={"array": [metrics["interval"][name]["high"] - score], "color": GREY},
            name=label,
            text=[label],
            textposition=sides.get(name),
            cliponaxis=False,
            mode="markers" if is_dqn else "markers+text",
            showlegend=is_dqn,
            marker={"size": 11, "color": colours.get(name, INK), "symbol": 0 if is_dqn else 2},
            hovertemplate="%{text}: %{y:,.0f} at %{x:,.1f} µs<extra></extra>",
        )
    return figure


def curves(trainings: Mapping[str, Training], measure: str) -> go.Figure:
    figure = new_figure({"title": "Moves played in training"}, _CURVE_AXES[measure])
    colours = _colours(trainings)
    for name, label in zip(trainings, as_text(trainings), strict=True):
        points = [point for point in trainings[name].curves if point[measure] is not None]
        figure.add_scatter(
            x=[point["moves"] for point in points],
            y=[point[measure] for point in points],
            customdata=[point["epsilon"] for point in points],
            name=label,
            mode="lines" if len(points) > 1 else "markers",
            line_color=colours[name],
            hovertemplate="%{y:.4~g} at ε = %{customdata:.2f}",
        )
    return figure


def _colours(names: Mapping[str, Any]) -> dict[str, str]:
    return dict(zip(names, itertools.cycle(SERIES)))
