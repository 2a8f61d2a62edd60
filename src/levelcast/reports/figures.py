"""The report's plots, as Plotly figures."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from levelcast.forecast.evaluation import Evaluation
from levelcast.forecast.params import FORECASTER
from levelcast.forecast.scores import noise_floor
from levelcast.reports.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    RATE_AXIS,
    add_levels,
    as_text,
    new_figure,
)

_MOST_LEVEL_LABELS = 60


def forecast_figure(forecasts: pd.DataFrame) -> go.Figure:
    """Each unseen level's forecast and interval beside its observed rate, hardest first."""
    rows = forecasts.sort_values("rate", kind="stable", ignore_index=True)
    # Levels stand at numbered places, or Plotly would read names such as "7" as coordinates.
    figure = new_figure(
        {
            "title": "Unseen levels, from the hardest forecast to the easiest",
            "tickvals": list(rows.index),
            "ticktext": as_text(rows["level"]),
            "showticklabels": len(rows) <= _MOST_LEVEL_LABELS,
            "tickfont_size": 11,
            "showgrid": False,
        },
        {"title": "Players' pass rate", **RATE_AXIS},
        height=440,
    )
    played, size = rows["observed"].notna(), 8 if len(rows) <= 150 else 4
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
        marker = {"color": BLUE, "symbol": symbol, "size": size}
        add_levels(
            figure, name, part.index, part["rate"], part["level"], marker=marker, error_y=bars
        )
    seen = rows[played]
    marker = {"color": ORANGE, "symbol": "diamond", "size": size}
    add_levels(figure, "Observed", seen.index, seen["observed"], seen["level"], marker=marker)
    return figure


def fit_figure(forecasts: pd.DataFrame | list[dict]) -> go.Figure:
    """Observed against forecast rates. A perfect forecast lies on the diagonal."""
    rows = pd.DataFrame(forecasts).dropna(subset="observed")
    top = max(rows["rate"].max(), rows["observed"].max())
    figure = new_figure({"title": "Forecast", **RATE_AXIS}, {"title": "Observed", **RATE_AXIS})
    line = {"color": GREY, "dash": "dot", "width": 1}
    figure.add_scatter(x=[0, top], y=[0, top], mode="lines", line=line, hoverinfo="skip")
    marker = {"color": BLUE, "size": 6, "opacity": 0.6}
    add_levels(figure, "Levels", rows["rate"], rows["observed"], rows["level"], marker=marker)
    return figure.update_layout(showlegend=False)


def error_figure(evaluation: Evaluation) -> go.Figure:
    """Every MAE with its 95% interval, best at the top, and the floor that noise sets."""
    scores = {name: result.scores for name, result in evaluation.results.items()}
    names = sorted(scores, key=lambda name: -scores[name].mae)
    mae, low, high = (
        100
        * np.array(
            [(scores[name].mae, scores[name].mae_low, scores[name].mae_high) for name in names]
        ).T
    )
    colours = dict.fromkeys(evaluation.agents, PALE_BLUE) | {FORECASTER: BLUE}
    figure = new_figure(
        {"title": "Mean absolute error on unseen levels, in percentage points"},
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
        x=[100 * noise_floor(evaluation.forecaster.forecasts)] * 2,
        y=[-0.5, len(names) - 0.5],
        mode="lines",
        line={"color": ORANGE, "dash": "dash"},
        hoverinfo="skip",
    )
    return figure.update_layout(showlegend=True)


def curve_figures(epochs: Sequence[Mapping[str, float]]) -> dict[str, go.Figure]:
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


def rates_figure(rates: pd.DataFrame) -> go.Figure:
    figure = new_figure(
        {"title": "Players' pass rate", "tickformat": ".0%", "range": [0, 1]},
        {"title": "Levels"},
        height=260,
    )
    counts, edges = np.histogram(rates["rate"].dropna(), bins=20, range=(0, 1))
    middles = (edges[:-1] + edges[1:]) / 2
    figure.add_bar(x=middles.tolist(), y=counts.tolist(), marker_color=BLUE, showlegend=False)
    return figure
