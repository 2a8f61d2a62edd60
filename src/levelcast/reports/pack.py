"""A pack's forecasts as a page."""

from itertools import cycle
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from levelcast.design.packs import NEAR_MISS, NEIGHBOURS
from levelcast.forecast.manifest import Manifest
from levelcast.reports.rendering import write_page
from levelcast.reports.style import (
    BAND,
    BLUE,
    GREY,
    ORANGE,
    RATE_AXIS,
    SERIES,
    add_levels,
    as_text,
    new_figure,
)

# A pack's difficulty curve as a page.


Row = dict[str, Any]

_MOST_NAMED = 30  # levels along an axis


def write_pack_page(
    rows: list[Row], target: Path, manifest: Manifest, band: tuple[float, float] | None
) -> None:
    levels = [row for row in rows if "error" not in row]
    shared = (
        [w for w in levels[0]["warnings"] if all(w in r["warnings"] for r in levels)]
        if levels
        else []
    )
    write_page(
        "pack.html.j2",
        target,
        synthetic=manifest.players == "synthetic",
        coverage=manifest.calibration and manifest.calibration.coverage,
        levels=levels,
        errors=[row["error"] for row in rows if "error" in row],
        shared_warnings=shared,
        band=band,
        cohorts=list(manifest.cohorts),
        curve=_curve(levels, band),
        cohort_curves=_cohort_curves(levels, list(manifest.cohorts)),
        near_miss=NEAR_MISS,
        neighbours=NEIGHBOURS,
    )


def _curve(levels: list[Row], band: tuple[float, float] | None) -> go.Figure:
    figure, places = _along(levels), list(range(1, len(levels) + 1))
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
    _add_line(figure, "Forecast", levels, [row["rate"] for row in levels], BLUE)
    spikes = {place: row for place, row in enumerate(levels, 1) if row["spike"]}
    rates, names = ([row[key] for row in spikes.values()] for key in ("rate", "level"))
    marker = {"color": ORANGE, "size": 15, "symbol": "triangle-down"}
    add_levels(figure, "Spike", spikes, rates, names, marker=marker)
    for end in band or ():
        figure.add_hline(end, line={"color": GREY, "dash": "dash", "width": 1.5}, opacity=1)
    return figure


def _cohort_curves(levels: list[Row], cohorts: list[str]) -> go.Figure:
    figure = _along(levels)
    for cohort, label, colour in zip(cohorts, as_text(cohorts), cycle(SERIES)):
        _add_line(figure, label, levels, [row["cohorts"][cohort]["rate"] for row in levels], colour)
    return figure


def _along(levels: list[Row]) -> go.Figure:
    step = 1 + len(levels) // _MOST_NAMED
    ticks = {
        "tickangle": -40,
        "ticklabeloverflow": "allow",
        "tickvals": list(range(1, len(levels) + 1, step)),
        "ticktext": as_text(row["level"] for row in levels[::step]),
    }
    return new_figure(ticks, RATE_AXIS | {"title": "Players’ pass rate"}, height=400)


def _add_line(
    figure: go.Figure, name: str, levels: list[Row], rates: list[float], colour: str
) -> None:
    places, names = range(1, len(levels) + 1), [row["level"] for row in levels]
    add_levels(figure, name, places, rates, names, mode="lines+markers", line={"color": colour})
