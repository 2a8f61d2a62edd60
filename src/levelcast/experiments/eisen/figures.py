"""The plots of thesis.html, and the figures that Eisen published."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import stats

from levelcast.experiments.eisen.analysis import (
    Training,
    Trial,
    mean_part,
    points_of,
    ranked_differences,
)
from levelcast.reports.style import (
    BAND,
    BLUE,
    GREY,
    INK,
    ORANGE,
    RATE_AXIS,
    SERIES,
    add_levels,
    as_text,
    new_figure,
)

# The figures that Eisen published, from Candy Crush Saga's real players. None is ours.


RANDOM_MOVE = 0.1667  # the accuracy of a random legal move on his players' data

# Table 4.2: the best validation accuracy on moves that MCTS played.
ARCHITECTURES = {
    "ReLUFCDropout": 0.2572,
    "ReLUAvgPool": 0.2859,
    "ELUAvgPool": 0.3235,
    "ResELUAvgPool": 0.3001,
}

# Table 4.3: one run's validation and test accuracy, and the latter's deviation over five.
QUARTILE = {"all": (0.4660, 0.4651, 0.00092), "best": (0.4771, 0.4757, 0.00082)}

# Section 4.2: the differences between two agents' rates at 100 attempts, summed over 231 levels.
SUMMED_DIFFERENCES = {"MCTS − UDS-CNN": 25.84, "MCTS − FDS-CNN": 24.95, "UDS-CNN − FDS-CNN": -0.89}


class Row(NamedTuple):
    """Tables 4.4 to 4.7 and section 4.3.1. Errors are of the linear part, the mean part and all."""

    agent: str
    attempts: int
    minutes: int  # on 36 CPUs
    levels: tuple[int, int, int, int]  # linear, mean, never won, total
    r2: float
    anderson_darling_p: float | None  # None where he says only that it is close to 0
    mean_part: tuple[float, float, float]  # mean, deviation, standard error
    mae: tuple[float, float, float]
    rmse: tuple[float, float, float]


# fmt: off
TRIALS = (
    Row("MCTS", 100, 5250, (220, 11, 11, 231), 0.53, 0.67,
        (-1.18, 0.47, 0.15), (0.21, 0.36, 0.22), (0.26, 0.47, 0.28)),
    Row("UDS-CNN", 100, 105, (192, 39, 39, 231), 0.75, 0.52,
        (-1.33, 0.33, 0.05), (0.14, 0.25, 0.16), (0.18, 0.33, 0.21)),
    Row("FDS-CNN", 100, 99, (195, 36, 36, 231), 0.76, 0.35,
        (-1.30, 0.35, 0.06), (0.14, 0.27, 0.16), (0.18, 0.35, 0.22)),
    Row("UDS-CNN", 1000, 1052, (191, 40, 12, 231), 0.82, None,
        (-1.32, 0.33, 0.05), (0.11, 0.26, 0.14), (0.15, 0.33, 0.20)),
    Row("FDS-CNN", 1000, 992, (195, 36, 11, 231), 0.83, None,
        (-1.33, 0.35, 0.06), (0.11, 0.28, 0.14), (0.15, 0.35, 0.20)),
)
# fmt: on


# The thesis's figures, drawn from our own trainings and simulations.


_PLAYERS, _AGENT = "Players’ log10 scaled rate", "Agent’s log10 rate"
_HOVER = "%{text}: %{y:.2f}<extra></extra>"
_CURVE_AXES: dict[str, dict[str, Any]] = {
    "train_loss": {"title": "Training loss"},
    "validation_top1": {"title": "Validation accuracy", "tickformat": ".1%"},
}


def curves(groups: Mapping[str, Sequence[Training]], measure: str) -> go.Figure:
    """A line for each seed of each group's best setting."""
    longest = max(len(each.curves) for trainings in groups.values() for each in trainings)
    figure = new_figure({"title": "Epoch", "dtick": 1 + longest // 12}, _CURVE_AXES[measure])
    for index, (name, trainings) in enumerate(zip(as_text(groups), groups.values(), strict=True)):
        best = points_of(trainings)[0].settings
        for number, training in enumerate(each for each in trainings if each.settings == best):
            figure.add_scatter(
                x=[epoch["epoch"] for epoch in training.curves],
                y=[epoch[measure] for epoch in training.curves],
                name=name,
                legendgroup=name,
                showlegend=number == 0,
                mode="lines+markers",
                line_color=_colour(index),
            )
    return figure


def distribution(rates: pd.Series) -> go.Figure:
    counts, edges = np.histogram(rates, bins=20, range=(0, max(1, rates.max())))
    figure = new_figure(RATE_AXIS, {"title": "Levels"}, height=170)
    centres = (edges[:-1] + edges[1:]) / 2
    return figure.add_bar(x=centres.tolist(), y=counts.tolist(), marker_color=BLUE, name="")


def differences(trials: Sequence[Trial]) -> go.Figure:
    figure = new_figure(
        {"title": "Levels, ranked by the difference"},
        {"title": "Difference in pass rate", "tickformat": "+.0%"},
    )
    pairs = ranked_differences(trials)
    for index, (pair, gaps) in enumerate(zip(as_text(pairs), pairs.values(), strict=True)):
        ranks = range(1, len(gaps) + 1)
        add_levels(figure, pair, ranks, gaps, gaps.index, mode="lines", line_color=_colour(index))
    return figure.add_hline(0, line={"color": GREY, "width": 1})


def log_log(trial: Trial) -> go.Figure:
    """Levels that the agent never won have no logarithm, and are left out."""
    figure = new_figure({"title": _AGENT}, {"title": _PLAYERS}, height=280)
    won = trial.same[trial.same["agent_rate"] > 0]
    if trial.regression.line:
        fitted = won.loc[won["linear"], "agent_rate"]
        rates = np.geomspace(fitted.min(), fitted.max(), 40)
        x, (line, low, high) = np.log10(rates).tolist(), trial.regression.predict(rates).tolist()
        band = {"fill": "toself", "fillcolor": BAND, "mode": "none", "hoverinfo": "skip"}
        figure.add_scatter(x=x + x[::-1], y=low + high[::-1], **band)
        figure.add_scatter(x=x, y=line, mode="lines", line_color=INK, hoverinfo="skip")
    for part, colour in ((won[won["linear"]], BLUE), (won[~won["linear"]], GREY)):
        _add_points(figure, np.log10(part["agent_rate"]), part["observed"], part["level"], colour)
    return figure.update_layout(showlegend=False)


def mean_parts(trials: Sequence[Trial]) -> go.Figure:
    labels = [label.replace(", ", "<br>") for label in as_text(each.label for each in trials)]
    places = {"tickvals": list(range(len(trials))), "range": [-0.5, len(trials) - 0.5]}
    figure = new_figure({"ticktext": labels, **places}, {"title": _PLAYERS})
    for place, trial in enumerate(trials):
        hard, summary = trial.same[~trial.same["linear"]], mean_part(trial.same)
        _add_points(figure, [place] * len(hard), hard["observed"], hard["level"], GREY)
        figure.add_scatter(
            x=[place + 0.12],
            y=[summary.mean],
            error_y={"array": [summary.standard_error or 0], "color": BLUE},
            marker={"color": ORANGE, "size": 9},
            name="mean",
        )
    return figure.update_layout(showlegend=False)


def diagnostics(trial: Trial) -> list[go.Figure]:
    """Figures A.1 to A.4, of the linear part. Each has the line on which sound points lie."""
    rows = trial.same[trial.same["linear"]].sort_values("residual")
    if len(rows) < 2:
        return []
    residuals, predicted = rows["residual"], rows["predicted"]
    (quantiles, _), (slope, intercept, _) = stats.probplot(residuals)
    plots = [
        ("Predicted", predicted, "Observed", rows["observed"], (1, 0)),
        (_AGENT, np.log10(rows["agent_rate"]), "Residual", residuals, (0, 0)),
        ("Normal quantile", quantiles, "Residual", residuals, (slope, intercept)),
        ("Predicted", predicted, "Residual", residuals, (0, 0)),
    ]
    figures = []
    for x_title, x, y_title, y, line in plots:
        figure = new_figure({"title": x_title}, {"title": y_title}, height=200)
        ends = [float(min(x)), float(max(x))]
        figure.add_scatter(x=ends, y=np.polyval(line, ends).tolist(), mode="lines", line_color=GREY)
        _add_points(figure, x, y, rows["level"], BLUE)
        figures.append(figure.update_layout(showlegend=False))
    return figures


def _add_points(figure: go.Figure, x: Any, y: Any, levels: pd.Series, colour: str) -> None:
    marker = {"color": colour, "size": 5}
    add_levels(figure, "", map(float, x), y, levels, marker=marker, hovertemplate=_HOVER)


def _colour(index: int) -> str:
    return SERIES[index % len(SERIES)]
