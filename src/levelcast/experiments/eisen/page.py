"""thesis.html and the thesis's metrics.json, beside the figures that Eisen published."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import stats

from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.experiments.eisen.analysis import (
    Findings,
    Json,
    Levels,
    Simulation,
    Trial,
    mean_part,
    points_of,
    ranked_differences,
    trials_of,
)
from levelcast.experiments.eisen.plan import ThesisParams
from levelcast.forecast.calibration import FEWEST_LEVELS
from levelcast.games.capabilities import LevelElements, LevelFeatures
from levelcast.pipeline.inputs import game_of, has_synthetic_players, levels_of, splits_of
from levelcast.pipeline.job import Job, read_receipt
from levelcast.reports import style
from levelcast.reports.rendering import write_page
from levelcast.reports.style import BLUE, GREY, INK, ORANGE, SERIES, as_text, new_figure
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table

_PLAYERS, _AGENT = "Players’ log10 scaled rate", "Agent’s log10 rate"
_HOVER = "%{text}: %{y:.2f}<extra></extra>"
_CURVE_AXES: dict[str, dict[str, Any]] = {
    "train_loss": {"title": "Training loss"},
    "validation_top1": {"title": "Validation accuracy", "tickformat": ".1%"},
}


def thesis_metrics(job: Job) -> None:
    write_json(job.draft, load_findings(job).metrics())


def thesis_page(job: Job) -> None:
    study, params = job.param("study", str), job.param("thesis", ThesisParams)
    write_thesis(study, params, load_findings(job), job.draft)


def write_thesis(study: str, params: ThesisParams, findings: Findings, target: Path) -> None:
    plots: list[Any] = [curves, distribution, differences, log_log, mean_parts, diagnostics]
    write_page(
        Path(__file__).with_name("templates") / "thesis.html.j2",
        target,
        synthetic=findings.synthetic,
        study=study,
        params=params,
        findings=findings,
        metrics=findings.metrics(),
        plots={plot.__name__: plot for plot in plots},
    )


def load_findings(job: Job) -> Findings:
    params, split = job.param("thesis", ThesisParams), splits_of(job)[MAIN_SPLIT]
    agents, skipped = (job.param(f"thesis_plan.{key}", dict) for key in ("agents", "skipped"))
    if agents and min(len(split.train), len(split.held_out)) < FEWEST_LEVELS:
        reason = f"a regression needs {FEWEST_LEVELS} training and {FEWEST_LEVELS} held-out levels"
        agents, skipped = {}, skipped | {"The agents’ play": reason}
    simulations = {role: _simulation(job, agent) for role, agent in agents.items()}
    return Findings(
        synthetic=has_synthetic_players(job),
        search=_trainings(job, "search"),
        quartile=_trainings(job, "quartile"),
        agents={name: job.param(f"agents.{name}", dict) for name in agents.values()},
        trials=trials_of(simulations, _levels(job, split), params.attempts, params.cutoff),
        skipped=skipped,
    )


def _trainings(job: Job, part: str) -> dict[str, list[Json]]:
    return {path.stem: read_json(path)["trainings"] for path in job.inputs(part)}


def _simulation(job: Job, agent: str) -> Simulation:
    shards = [path for path in job.inputs("shards") if path.parent.name == agent]
    table = pd.concat([part for part in map(read_table, shards) if len(part)], ignore_index=True)
    seconds = sum(receipt.seconds for receipt in map(read_receipt, shards) if receipt)
    return Simulation(agent, table, seconds)


def _levels(job: Job, split: Split) -> Levels:
    game, levels = game_of(job), levels_of(job).items()
    elements, features = {}, {}
    if isinstance(game, LevelElements):
        elements = {name: game.level_elements(level) for name, level in levels}
    if isinstance(game, LevelFeatures):
        features = {name: game.level_features(level) for name, level in levels}
    return Levels(read_table(job.input("tables") / "rates.parquet"), split, elements, features)


def curves(groups: Mapping[str, Sequence[Json]], measure: str) -> go.Figure:
    """A line for each seed of each group's best setting."""
    longest = max(len(each["curves"]) for trainings in groups.values() for each in trainings)
    figure = new_figure({"title": "Epoch", "dtick": 1 + longest // 12}, _CURVE_AXES[measure])
    for index, (name, trainings) in enumerate(zip(as_text(groups), groups.values(), strict=True)):
        best = points_of(trainings)[0]["settings"]
        for number, training in enumerate(each for each in trainings if each["settings"] == best):
            figure.add_scatter(
                x=[epoch["epoch"] for epoch in training["curves"]],
                y=[epoch[measure] for epoch in training["curves"]],
                name=name,
                legendgroup=name,
                showlegend=number == 0,
                mode="lines+markers",
                line_color=_colour(index),
            )
    return figure


def distribution(rates: pd.Series) -> go.Figure:
    counts, edges = np.histogram(rates, bins=20, range=(0, max(1, rates.max())))
    figure = new_figure(style.RATE_AXIS, {"title": "Levels"}, height=170)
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
        style.add_levels(
            figure, pair, ranks, gaps, gaps.index, mode="lines", line_color=_colour(index)
        )
    return figure.add_hline(0, line={"color": GREY, "width": 1})


def log_log(trial: Trial) -> go.Figure:
    """Levels that the agent never won have no logarithm, and are left out."""
    figure = new_figure({"title": _AGENT}, {"title": _PLAYERS}, height=280)
    won = trial.same[trial.same["agent_rate"] > 0]
    if trial.regression.line:
        fitted = won.loc[won["linear"], "agent_rate"]
        rates = np.geomspace(fitted.min(), fitted.max(), 40)
        x, (line, low, high) = np.log10(rates).tolist(), trial.regression.predict(rates).tolist()
        band = {"fill": "toself", "fillcolor": style.BAND, "mode": "none", "hoverinfo": "skip"}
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
            y=[summary["mean"]],
            error_y={"array": [summary["standard_error"] or 0], "color": BLUE},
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
    style.add_levels(figure, "", map(float, x), y, levels, marker=marker, hovertemplate=_HOVER)


def _colour(index: int) -> str:
    return SERIES[index % len(SERIES)]
