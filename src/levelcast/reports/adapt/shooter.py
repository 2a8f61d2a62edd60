"""The section on the wave director."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from levelcast.adapt_study.shooter.measures import OFFSETS
from levelcast.reports.plotting import BLUE, GREY, INK, ORANGE, PALE_BLUE, SERIES, new_figure

_ARMS = {
    "director": ("Director", BLUE),
    "paper": ("The paper’s director", ORANGE),
    "ceilings": ("Ceilings alone", SERIES[6]),
    "random": ("Random", INK),
    "fixed": ("Fixed", SERIES[3]),
    "gentle": ("Gentle", SERIES[2]),
}
_BRANCHES = {
    "changed": {"name": "Changed", "line": {"color": BLUE, "width": 3}},
    "unchanged": {"name": "Unchanged", "line": {"color": GREY}},
    "frozen": {"name": "Frozen", "line": {"color": ORANGE, "dash": "dash"}},
}
_CHANGES = {
    "improves": "A newbie becomes an expert",
    "worsens": "An expert becomes a newbie",
    "worse_weapon": "From the fan to the orb",
    "next_weapon": "From each weapon to the next",
}


def section(findings: Mapping[str, Any]) -> dict[str, Any]:
    tiers, minutes = findings["tiers"], findings["params"]["minutes_around_change"]
    return {
        **findings,
        "arm_names": {arm: name for arm, (name, _) in _ARMS.items()},
        "change_names": _CHANGES,
        "rates_plot": _rates(tiers),
        "game_plots": {tier: _game(found["example"]) for tier, found in tiers.items()},
        "easing_plots": {
            tier: _easing(each["easing"]["intensity"]) for tier, each in tiers.items()
        },
        "change_plots": {
            name: _change(found["director"]["curves"], minutes)
            for name, found in findings["changes"].items()
        },
        "people_plots": list(map(_game, findings["people"]["examples"])),
    }


def _rates(tiers: Mapping[str, Any]) -> go.Figure:
    """A line for each arm, through its tiers."""
    figure = new_figure(
        {"title": "Deaths a minute", "rangemode": "tozero"},
        {"title": "Close calls a minute", "rangemode": "tozero"},
        height=400,
    )
    for arm, (name, colour) in _ARMS.items():
        rates = [found["arms"][arm] for found in tiers.values()]
        figure.add_scatter(
            x=[each["deaths_per_minute"]["value"] for each in rates],
            y=[each["close_calls_per_minute"]["value"] for each in rates],
            text=list(tiers),
            name=name,
            mode="lines+markers+text" if arm in ("director", "random") else "lines+markers",
            textposition="bottom left",
            textfont_color=colour,
            line={"color": colour, "width": 3 if arm == "director" else 1},
            marker_size=9,
            cliponaxis=False,
            hovertemplate="%{text}: %{y:.1f} close calls, %{x:.2f} deaths",
        )
    return figure


def _game(waves: Mapping[str, Sequence[float]]) -> go.Figure:
    """The paper's plot of one game, with how hard each wave was."""
    figure = new_figure({"title": "Wave"}, {"rangemode": "tozero"}, height=260)
    numbers = list(range(1, len(waves["deaths"]) + 1))
    figure.add_bar(x=numbers, y=waves["close_calls"], name="Close calls", marker_color=PALE_BLUE)
    figure.add_scatter(
        x=numbers,
        y=waves["intensity"],
        name="Enemies a second",
        mode="lines",
        line={"color": BLUE, "shape": "hvh"},
    )
    figure.add_scatter(
        x=numbers,
        y=[deaths or None for deaths in waves["deaths"]],
        name="Deaths",
        mode="markers",
        marker={"color": ORANGE, "symbol": "x", "size": 11},
    )
    return figure


def _easing(arms: Mapping[str, Any]) -> go.Figure:
    figure = new_figure(
        {"title": "Waves since the death", "dtick": 1},
        {"title": "Enemies a second", "rangemode": "tozero"},
        height=340,
    )
    for arm, found in arms.items():
        name, colour = _ARMS[arm]
        figure.add_scatter(x=OFFSETS, y=found["curve"], name=name, mode="lines", line_color=colour)
    return figure.add_vline(0.5, line={"color": GREY, "dash": "dot"})


def _change(curves: Mapping[str, Sequence[float]], minutes: float) -> go.Figure:
    figure = new_figure(
        {"title": "Minutes since the change"},
        {"title": "Enemies a minute", "rangemode": "tozero"},
        height=280,
    )
    for branch in reversed(_BRANCHES):  # so that the changed player's line lies on top
        spans = len(curves[branch])
        middles = [minutes * ((2 * span + 1) / spans - 1) for span in range(spans)]
        figure.add_scatter(x=middles, y=curves[branch], mode="lines", **_BRANCHES[branch])
    figure.update_layout(legend_traceorder="reversed")
    return figure.add_vline(0, line={"color": GREY, "dash": "dot"})
