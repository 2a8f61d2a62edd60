"""A pack's forecasts, or its ranking, as a page."""

from itertools import cycle
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from levelcast.core.progress import progress
from levelcast.design.pack_file import Band
from levelcast.design.packs import NEAR_MISS, NEIGHBOURS, STEEP_DROP
from levelcast.forecast.causes import losses_in_words
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.ranking import UNCALIBRATED
from levelcast.forecast.reference_rate import COVERAGE, reference_warning
from levelcast.reports.figures import add_line, difficulty_figure
from levelcast.reports.rendering import write_page
from levelcast.reports.style import (
    BAND,
    BLUE,
    GREY,
    ORANGE,
    RATE_AXIS,
    SERIES,
    add_levels,
    along_levels,
    as_text,
)

Row = dict[str, Any]


@progress("Drawing the page")
def write_pack_page(
    rows: list[Row],
    target: Path,
    forecaster: Forecaster,
    bands: dict[str, Band | None],
    boosters: dict[str, int],
) -> None:
    """Writes the page `target`.

    Args:
        rows: As `levelcast forecast --json` prints them.
        bands: The rates wanted, by level.
        boosters: How many of each the levels were played with.
    """
    manifest, levels = forecaster.manifest, [row for row in rows if "error" not in row]
    player = manifest.reference_player
    values = {
        "synthetic": {"synthetic": True, "real": False}.get(manifest.players),
        "levels": levels,
        "errors": [row["error"] for row in rows if "error" in row],
        "boosters": [
            f"{count} {name.replace('_', ' ')}" for name, count in boosters.items() if count
        ],
        "player": player,
        "only_ranks": forecaster.only_ranks,
    }
    if forecaster.only_ranks:
        values |= {"curve": difficulty_figure(levels), "caveat": UNCALIBRATED}
        write_page("pack.html.j2", target, forecaster.id, **values)
        return
    first = levels[0]["warnings"] if levels else []
    axis = RATE_AXIS | {"title": f"Pass rate of {player}" if player else "Players’ pass rate"}
    write_page(
        "pack.html.j2",
        target,
        forecaster.id,
        **values,
        held_out=manifest.trained_on.get("held_out"),
        caveat=player and reference_warning(player),
        coverage=manifest.calibration.coverage if manifest.calibration else COVERAGE,
        shared_warnings=[it for it in first if all(it in row["warnings"] for row in levels)],
        has_band=any(bands.values()),
        cohorts=list(manifest.cohorts),
        curve=_curve(levels, bands, axis),
        cohort_curves=_cohort_curves(levels, list(manifest.cohorts)),
        near_miss=NEAR_MISS,
        neighbours=NEIGHBOURS,
        drop=STEEP_DROP,
        losses_in_words=losses_in_words,
    )


def _curve(levels: list[Row], bands: dict[str, Band | None], axis: dict[str, Any]) -> go.Figure:
    figure, places = (
        along_levels((row["level"] for row in levels), axis),
        list(range(1, len(levels) + 1)),
    )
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
    add_line(figure, "Pass rate", levels, [row["rate"] for row in levels], line_color=BLUE)
    spikes = {place: row for place, row in enumerate(levels, 1) if row["spike"]}
    rates, names = ([row[key] for row in spikes.values()] for key in ("rate", "level"))
    marker = {"color": ORANGE, "size": 15, "symbol": "triangle-down"}
    add_levels(figure, "Spike", spikes, rates, names, marker=marker)
    wanted = [bands.get(row["level"]) or (None, None) for row in levels]
    for end in (0, 1) if any(bands.values()) else ():
        figure.add_scatter(
            name="Target band",
            x=[place + side for place in places for side in (-0.5, 0.5)],
            y=[band[end] for band in wanted for _ in range(2)],
            mode="lines",
            line={"color": GREY, "dash": "dash", "width": 1.5},
            hoverinfo="skip",
            showlegend=bool(end),
        )
    return figure


def _cohort_curves(levels: list[Row], cohorts: list[str]) -> go.Figure:
    figure = along_levels((row["level"] for row in levels), RATE_AXIS | {"title": "Pass rate"})
    for cohort, label, colour in zip(cohorts, as_text(cohorts), cycle(SERIES)):
        rates = [row["cohorts"][cohort]["rate"] for row in levels]
        add_line(figure, label, levels, rates, line_color=colour)
    return figure
