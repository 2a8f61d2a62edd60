"""The section on help in match-3."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from levelcast.adapt_study.match3.measures import COHORTS
from levelcast.reports.plotting import BLUE, GREY, INK, PALE_BLUE, RATE_AXIS, new_figure

_ARMS = {
    "none": "No help",
    "blind": "Blind help",
    "skill": "Skill-based help",
    "paper": "The paper’s cases and rates",
}
_COLOURS = {"none": GREY, "blind": PALE_BLUE, "skill": BLUE}
_MEASURES = {"pass_rate": "Pass rate", "quitting": "Chance of quitting"}


def section(findings: Mapping[str, Any]) -> dict[str, Any]:
    plots = {measure: _by_cohort(findings["arms"], measure) for measure in _MEASURES}
    return {**findings, "plots": plots, "arm_names": _ARMS, "measures": _MEASURES}


def _by_cohort(arms: Mapping[str, Any], measure: str) -> go.Figure:
    axis = RATE_AXIS | {"title": _MEASURES[measure], "tickformat": ".1~%"}
    figure = new_figure({"title": "Cohort"}, axis)
    for arm, colour in _COLOURS.items():
        bars = [arms[arm][measure][cohort] for cohort in COHORTS]
        margins = {"array": [bar["high"] - bar["value"] for bar in bars], "color": INK}
        heights = [bar["value"] for bar in bars]
        figure.add_bar(name=_ARMS[arm], x=COHORTS, y=heights, error_y=margins, marker_color=colour)
    return figure
