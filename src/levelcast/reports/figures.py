"""The report's plots, as Plotly figures."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from levelcast.calibration.evaluation import AgentResult, Evaluation
from levelcast.calibration.fitting import positive_rates

BLUE, PALE_BLUE, ORANGE, GREY, INK = "#2457c5", "#a9c0f0", "#d9640d", "#9aa3b2", "#1c2433"
_BAND = "rgba(36, 87, 197, 0.13)"
_LOG_TICKS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
_LOG_AXIS = {
    "type": "log",
    "tickvals": _LOG_TICKS,
    "ticktext": [f"{tick * 100:g}%" for tick in _LOG_TICKS],
}
_RATE_AXIS = {"tickformat": ".0%", "rangemode": "tozero"}
_MOST_LEVEL_LABELS = 60


def agent_figures(evaluation: Evaluation, agent: str) -> dict[str, go.Figure]:
    """One agent's plots, under names that suit files."""
    result = evaluation.agents[agent]
    return {
        "forecasts": forecast_figure(result.forecasts),
        "calibration": calibration_figure(result),
    }


def forecast_figure(forecasts: pd.DataFrame) -> go.Figure:
    """Each unseen level's forecast and interval beside its observed rate, hardest first."""
    rows = forecasts.sort_values("rate", kind="stable", ignore_index=True)
    # Levels stand at numbered places, or Plotly would read names such as "7" as coordinates.
    figure = _figure(
        {
            "title": "Unseen levels, from the hardest forecast to the easiest",
            "tickvals": list(rows.index),
            "ticktext": _as_text(rows["level"]),
            "showticklabels": len(rows) <= _MOST_LEVEL_LABELS,
            "tickfont_size": 11,
            "showgrid": False,
        },
        {"title": "Players' pass rate", **_RATE_AXIS},
        height=440,
    )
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
        _points(figure, name, part.index, part["rate"], part["level"], marker=marker, error_y=bars)
    seen = rows[played]
    marker = {"color": ORANGE, "symbol": "diamond", "size": 8}
    _points(figure, "Observed", seen.index, seen["observed"], seen["level"], marker=marker)
    return figure


def calibration_figure(result: AgentResult) -> go.Figure:
    """The shipped calibration on log-log axes, with levels that the agent never won at the left."""
    calibration, fitted = result.calibration, result.fitted_on
    floor = min(0.5 / result.attempts, calibration.cutoff / 2)
    figure = _figure(
        {"title": "Agent's pass rate", **_LOG_AXIS}, {"title": "Players' pass rate", **_LOG_AXIS}
    )
    unseen = result.forecasts.dropna(subset="observed")
    # A fold's levels are among the fitted ones, and its agent had another network.
    unseen = unseen[~unseen["level"].isin(fitted["level"])]
    unseen = unseen.assign(wins=unseen["observed"] * unseen["attempts"])
    lowest = min(positive_rates(pd.concat([fitted, unseen])))
    figure.update_yaxes(range=[np.log10(lowest / 2), 0.05])
    below = np.array([floor, calibration.cutoff * 0.999])
    for grid in (below, np.geomspace(calibration.cutoff, 1, 40)):
        rate, low, high = calibration.predict(grid)
        quiet = {"mode": "lines", "showlegend": False, "hoverinfo": "skip"}
        outline = {"x": [*grid, *grid[::-1]], "y": [*low, *high[::-1]]}
        figure.add_scatter(**outline, fill="toself", fillcolor=_BAND, line_width=0, **quiet)
        figure.add_scatter(x=grid.tolist(), y=rate.tolist(), line_color=BLUE, **quiet)
    for name, part, marker in (
        ("Fitted on", fitted, {"color": GREY, "size": 5}),
        ("Unseen", unseen, {"color": ORANGE, "size": 6, "symbol": "diamond"}),
    ):
        agent_rates = np.maximum(part["agent_rate"], floor)
        _points(figure, name, agent_rates, positive_rates(part), part["level"], marker=marker)
    return figure


def error_figure(evaluation: Evaluation) -> go.Figure:
    """The MAE of every agent and baseline, best at the top."""
    results = {**evaluation.agents, **evaluation.baselines}
    names = sorted(results, key=lambda name: -results[name].scores.mae)
    colours = dict.fromkeys(evaluation.agents, PALE_BLUE) | {evaluation.params.default: BLUE}
    figure = _figure(
        {"title": "Mean absolute error on unseen levels, in percentage points"},
        {"tickvals": list(range(len(names))), "ticktext": _as_text(names), "showgrid": False},
        height=90 + 34 * len(names),
    )
    figure.add_bar(
        x=[100 * results[name].scores.mae for name in names],
        orientation="h",
        marker_color=[colours.get(name, GREY) for name in names],
        texttemplate="%{x:.1f}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )
    return figure


def curve_figures(epochs: Sequence[Mapping[str, float]]) -> dict[str, go.Figure]:
    """A network's loss and accuracy after each epoch of training."""
    history, plots = pd.DataFrame(epochs), {}
    for title, axis, lines in (
        ("Loss", {}, {"train_loss": "Training", "validation_loss": "Validation"}),
        ("Accuracy", _RATE_AXIS, {"validation_top3": "Top-3", "validation_top1": "Top-1"}),
    ):
        x_axis = {"title": "Epoch", "dtick": 1 + len(history) // 12}
        plots[title.lower()] = figure = _figure(x_axis, {"title": title, **axis}, height=260)
        for (key, name), colour in zip(lines.items(), (GREY, BLUE), strict=True):
            x, y = history["epoch"].tolist(), history[key].tolist()
            figure.add_scatter(x=x, y=y, name=name, mode="lines+markers", line_color=colour)
    return plots


def rates_figure(rates: pd.DataFrame) -> go.Figure:
    figure = _figure(
        {"title": "Players' pass rate", "tickformat": ".0%", "range": [0, 1]},
        {"title": "Levels"},
        height=260,
    )
    counts, edges = np.histogram(rates["rate"].dropna(), bins=20, range=(0, 1))
    middles = (edges[:-1] + edges[1:]) / 2
    figure.add_bar(x=middles.tolist(), y=counts.tolist(), marker_color=BLUE, showlegend=False)
    return figure


def _figure(x_axis: dict[str, Any], y_axis: dict[str, Any], height: int = 340) -> go.Figure:
    axis = {"gridcolor": "#e9ecf2", "zeroline": False, "automargin": True, "title_standoff": 10}
    figure = go.Figure()
    figure.update_layout(
        template="none",
        height=height,
        margin={"l": 10, "r": 24, "t": 10, "b": 10},
        font={"family": "system-ui, sans-serif", "size": 13, "color": INK},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )
    return figure.update_xaxes(**axis | x_axis).update_yaxes(**axis | y_axis)


def _points(
    figure: go.Figure, name: str, x: Iterable, y: Iterable, levels: pd.Series, **style: Any
) -> None:
    if len(levels):
        figure.add_scatter(
            name=name,
            x=list(x),
            y=list(y),
            text=_as_text(levels),
            mode="markers",
            hovertemplate="%{text}: %{y:.1%}<extra></extra>",
            **style,
        )


def _as_text(names: Iterable[str]) -> list[str]:
    """Plotly draws some HTML tags in labels, links among them."""
    return [html.escape(name, quote=False) for name in names]
