"""The look that every plot shares."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

BLUE, PALE_BLUE, ORANGE, GREY, INK = "#2457c5", "#a9c0f0", "#d9640d", "#9aa3b2", "#1c2433"
SERIES = (BLUE, ORANGE, "#1b8a6b", "#8b4bb8", "#b8325a", "#7a6a14", "#3a9cc9", GREY)
BAND = "rgba(36, 87, 197, 0.13)"

_LEVEL_WIDTH = 14  # in pixels, which a name needs
_LOG_TICKS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
LOG_AXIS = {
    "type": "log",
    "tickvals": _LOG_TICKS,
    "ticktext": [f"{tick * 100:g}%" for tick in _LOG_TICKS],
}
RATE_AXIS = {"tickformat": ".3~%", "rangemode": "tozero"}


def new_figure(x_axis: dict[str, Any], y_axis: dict[str, Any], height: int = 340) -> go.Figure:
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


def along_levels(names: Iterable[str], y_axis: dict[str, Any]) -> go.Figure:
    """An empty figure on which the levels stand at 1, 2, 3 and so on, each above its name.

    Where they are too many for the page, it scrolls sideways.
    """
    # Numbered places, or Plotly would read names such as "7" as coordinates.
    short = [f"{it[:12]}…{it[-11:]}" if len(it) > 24 else it for it in names]
    x_axis = {
        "tickvals": list(range(1, len(short) + 1)),
        "ticktext": as_text(short),
        "tickangle": -90 if len(short) > 20 else -40,
        "tickfont_size": 11,
        "ticklabeloverflow": "allow",
        "range": [0.4, len(short) + 0.6],
        "showgrid": False,
    }
    figure = new_figure(x_axis, y_axis, height=360 + 6 * max(map(len, short), default=0))
    return figure.update_layout(meta={"least_width": 100 + _LEVEL_WIDTH * len(short)})


def add_levels(
    figure: go.Figure, name: str, x: Iterable, y: Iterable, levels: Iterable[str], **style: Any
) -> None:
    """A point for each level, which names itself under the pointer."""
    if names := as_text(levels):
        look = {"mode": "markers", "hovertemplate": "%{text}: %{y:.2~%}<extra></extra>"}
        figure.add_scatter(name=name, x=list(x), y=list(y), text=names, **look | style)


def as_text(names: Iterable[str]) -> list[str]:
    """Plotly draws some HTML tags in labels, links among them."""
    return [html.escape(name, quote=False) for name in names]
