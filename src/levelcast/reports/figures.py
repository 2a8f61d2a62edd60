"""The report's plots, as Plotly figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from levelcast.reports.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    RATE_AXIS,
    add_levels,
    along_levels,
    as_text,
    new_figure,
)

Rows = Sequence[Mapping[str, Any]]


def forecast_figure(forecasts: pd.DataFrame | Rows) -> go.Figure:
    """Each unseen level's forecast and interval beside its observed rate, hardest first."""
    rows = pd.DataFrame(forecasts).sort_values("rate", kind="stable", ignore_index=True)
    rows.index += 1
    figure = along_levels(rows["level"], {"title": "Players' pass rate", **RATE_AXIS})
    played = rows["observed"].notna()
    for name, part, symbol in (
        ("Forecast and interval", rows[played], "circle"),
        ("Forecast, not played yet", rows[~played], "circle-open"),
    ):
        bars = {
            "array": (part["high"] - part["rate"]).tolist(),
            "arrayminus": (part["rate"] - part["low"]).tolist(),
            "color": PALE_BLUE,
            "thickness": 3,
            "width": 0,
        }
        marker = {"color": BLUE, "symbol": symbol, "size": 8}
        add_levels(
            figure, name, part.index, part["rate"], part["level"], marker=marker, error_y=bars
        )
    seen = rows[played]
    marker = {"color": ORANGE, "symbol": "diamond", "size": 8}
    add_levels(figure, "Observed", seen.index, seen["observed"], seen["level"], marker=marker)
    return figure


def fit_figure(forecasts: pd.DataFrame | Rows) -> go.Figure:
    """Observed against forecast rates. A perfect forecast lies on the diagonal."""
    rows = pd.DataFrame(forecasts).dropna(subset="observed")
    top = max(rows["rate"].max(), rows["observed"].max())
    figure = new_figure({"title": "Forecast", **RATE_AXIS}, {"title": "Observed", **RATE_AXIS})
    line = {"color": GREY, "dash": "dot", "width": 1}
    figure.add_scatter(x=[0, top], y=[0, top], mode="lines", line=line, hoverinfo="skip")
    marker = {"color": BLUE, "size": 6, "opacity": 0.6}
    add_levels(figure, "Levels", rows["rate"], rows["observed"], rows["level"], marker=marker)
    return figure.update_layout(showlegend=False)


def error_figure(metrics: Mapping[str, Any], methods: Sequence[str]) -> go.Figure:
    """Each method's MAE with its 95% interval, best at the top, and the floor that noise sets."""
    scores = metrics["forecast"]
    names = sorted(methods, key=lambda name: -scores[name]["mae"])
    mae, low, high = (
        100 * np.array([scores[name][key] for name in names])
        for key in ("mae", "mae_low", "mae_high")
    )
    colours = {name: PALE_BLUE for name in names if "alone" in scores[name]}  # the agents
    colours[metrics["default"]] = BLUE
    figure = new_figure(
        {"title": "MAE on held-out levels, in percentage points"},
        {"tickvals": list(range(len(names))), "ticktext": as_text(names), "showgrid": False},
        height=110 + 30 * len(names),
    )
    figure.add_bar(
        x=mae.tolist(),
        error_x={"array": (high - mae).tolist(), "arrayminus": (mae - low).tolist(), "color": INK},
        orientation="h",
        marker_color=[colours.get(name, GREY) for name in names],
        hovertemplate="%{x:.1f}<extra></extra>",
        showlegend=False,
    )
    figure.add_scatter(
        name="What sampling noise alone would give",
        x=[100 * metrics["noise_floor"]] * 2,
        y=[-0.5, len(names) - 0.5],
        mode="lines",
        line={"color": ORANGE, "dash": "dash"},
        hoverinfo="skip",
    )
    return figure.update_layout(showlegend=True)


def curve_figures(epochs: Rows) -> dict[str, go.Figure]:
    """A network's loss and accuracy after each epoch of training."""
    history, plots = pd.DataFrame(epochs), {}
    for title, axis, lines in (
        ("Loss", {}, {"train_loss": "Training", "validation_loss": "Validation"}),
        ("Accuracy", RATE_AXIS, {"validation_top3": "Top-3", "validation_top1": "Top-1"}),
    ):
        x_axis = {"title": "Epoch", "dtick": 1 + len(history) // 12}
        plots[title.lower()] = figure = new_figure(x_axis, {"title": title, **axis}, height=260)
        for (key, name), colour in zip(lines.items(), (GREY, BLUE), strict=True):
            x, y = history["epoch"].tolist(), history[key].tolist()
            figure.add_scatter(x=x, y=y, name=name, mode="lines+markers", line_color=colour)
    return plots


def rates_figure(rates: Rows) -> go.Figure:
    figure = new_figure(
        {"title": "Players' pass rate", "tickformat": ".0%", "range": [0, 1]},
        {"title": "Levels"},
        height=260,
    )
    counts, edges = np.histogram(pd.DataFrame(rates)["rate"].dropna(), bins=20, range=(0, 1))
    middles = (edges[:-1] + edges[1:]) / 2
    figure.add_bar(x=middles.tolist(), y=counts.tolist(), marker_color=BLUE, showlegend=False)
    return figure


def difficulty_figure(levels: Rows) -> go.Figure:
    """Ranked levels in the order of play."""
    figure = along_levels(
        (row["level"] for row in levels), {"title": "Difficulty (uncalibrated)", "range": [-3, 103]}
    )
    difficulties = [100 * row["difficulty"] for row in levels]
    look = {
        "line": {"color": BLUE, "width": 1},
        "hovertemplate": "%{text}: %{y:.0f}<extra></extra>",
    }
    add_line(figure, "Difficulty", levels, difficulties, **look)
    return figure


def reference_figure(levels: Rows, player: str) -> go.Figure:
    """A reference player's rates in the order of play, with their intervals."""
    figure = along_levels(
        (row["level"] for row in levels), {"title": f"Pass rate of {player}", **RATE_AXIS}
    )
    bars = {
        "array": [row["high"] - row["rate"] for row in levels],
        "arrayminus": [row["rate"] - row["low"] for row in levels],
        "color": PALE_BLUE,
    }
    add_line(figure, player, levels, [row["rate"] for row in levels], line_color=BLUE, error_y=bars)
    return figure


def add_line(figure: go.Figure, name: str, levels: Rows, y: list[float], **style: Any) -> None:
    places, names = range(1, len(levels) + 1), [row["level"] for row in levels]
    add_levels(figure, name, places, y, names, mode="lines+markers", **style)
