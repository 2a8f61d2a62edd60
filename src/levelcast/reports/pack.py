"""A pack's forecasts, or its ranking, as a page."""

from itertools import cycle
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from levelcast.design.packs import NEAR_MISS, NEIGHBOURS
from levelcast.forecast.manifest import Manifest
from levelcast.forecast.ranking import UNCALIBRATED
from levelcast.reports.figures import add_line, along_levels, difficulty_figure
from levelcast.reports.rendering import write_page
from levelcast.reports.style import BAND, BLUE, GREY, ORANGE, RATE_AXIS, SERIES, add_levels, as_text

Row = dict[str, Any]

_RATE_AXIS = RATE_AXIS | {"title": "Players’ pass rate"}


def write_pack_page(
    rows: list[Row], target: Path, manifest: Manifest, band: tuple[float, float] | None
) -> None:
    """rows: as `levelcast forecast --json` prints them. band: the pass rates that are wanted."""
    levels = [row for row in rows if "error" not in row]
    errors = [row["error"] for row in rows if "error" in row]
    if manifest.ranking:
        values = {"levels": levels, "errors": errors, "curve": difficulty_figure(levels)}
        write_page("ranking/pack.html.j2", target, synthetic=None, caveat=UNCALIBRATED, **values)
        return
    first = levels[0]["warnings"] if levels else []
    write_page(
        "pack.html.j2",
        target,
        synthetic=manifest.players == "synthetic",
        coverage=manifest.calibration and manifest.calibration.coverage,
        levels=levels,
        errors=errors,
        shared_warnings=[it for it in first if all(it in row["warnings"] for row in levels)],
        band=band,
        cohorts=list(manifest.cohorts),
        curve=_curve(levels, band),
        cohort_curves=_cohort_curves(levels, list(manifest.cohorts)),
        near_miss=NEAR_MISS,
        neighbours=NEIGHBOURS,
    )


def _curve(levels: list[Row], band: tuple[float, float] | None) -> go.Figure:
    figure, places = along_levels(levels, _RATE_AXIS), list(range(1, len(levels) + 1))
    figure.add_scatter(
        name="Interval",
        x=places + places[::-1],
        y=[row["high"] for row in levels] + [row["low"] for row in reversed(levels)],
        mode="lines",
        fill="toself",
        fillcolor=BAND,
        line={"width": 8 if len(levels) == 1 else 0, "color": BAND},
        hoverinfo="skip",
    )
    add_line(figure, "Forecast", levels, [row["rate"] for row in levels], line_color=BLUE)
    spikes = {place: row for place, row in enumerate(levels, 1) if row["spike"]}
    rates, names = ([row[key] for row in spikes.values()] for key in ("rate", "level"))
    marker = {"color": ORANGE, "size": 15, "symbol": "triangle-down"}
    add_levels(figure, "Spike", spikes, rates, names, marker=marker)
    for end in band or ():
        figure.add_hline(end, line={"color": GREY, "dash": "dash", "width": 1.5}, opacity=1)
    return figure


def _cohort_curves(levels: list[Row], cohorts: list[str]) -> go.Figure:
    figure = along_levels(levels, _RATE_AXIS)
    for cohort, label, colour in zip(cohorts, as_text(cohorts), cycle(SERIES)):
        rates = [row["cohorts"][cohort]["rate"] for row in levels]
        add_line(figure, label, levels, rates, line_color=colour)
    return figure
