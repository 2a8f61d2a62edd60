"""Pages that need no network, and the look that every plot shares."""

import html
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from levelcast.core.files import write_text

# Pages: each is one file that needs no network.


_TEMPLATES = Path(__file__).with_name("templates")
_NOTHING = "–"


def write_page(template: str | Path, target: Path, **values: Any) -> None:
    """`template` extends page.html.j2, which needs `synthetic`: None if no players took part.

    It is the name of one of this package's templates, or the path of an experiment's own.
    """
    folder, name = (
        (template.parent, template.name) if isinstance(template, Path) else (_TEMPLATES, template)
    )
    page = _environment(folder).get_template(name)
    write_text(target, page.render(plotly=get_plotlyjs(), **values))


def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=lambda share, digits=1: _format(share, f".{digits}%"),
        points=lambda share, sign="": _format(share and 100 * share, f"{sign}.1f"),
        number=lambda value, digits=0: _format(value, f",.{digits}f"),
        p_value=lambda p: "< 0.001" if pd.notna(p) and p < 0.001 else _format(p, ".3f"),
        setting=_setting,
    )
    environment.globals["plot"] = environment.get_template("plot.html.j2").module.plot  # type: ignore[attr-defined]
    return environment


def _format(value: float | None, style: str) -> str:
    if pd.isna(value):
        return _NOTHING
    sign, rest = ("+", style[1:]) if style[0] == "+" else ("", style)
    return format(value, f"{sign}z{rest}").replace("-", "−")


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or _NOTHING
    return _NOTHING if value is None else str(value)


# The look that every plot shares.


BLUE, PALE_BLUE, ORANGE, GREY, INK = "#2457c5", "#a9c0f0", "#d9640d", "#9aa3b2", "#1c2433"
SERIES = (BLUE, ORANGE, "#1b8a6b", "#8b4bb8", "#b8325a", "#7a6a14", "#3a9cc9", GREY)
BAND = "rgba(36, 87, 197, 0.13)"

_LOG_TICKS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
LOG_AXIS = {
    "type": "log",
    "tickvals": _LOG_TICKS,
    "ticktext": [f"{tick * 100:g}%" for tick in _LOG_TICKS],
}
RATE_AXIS = {"tickformat": ".0%", "rangemode": "tozero"}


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


def add_levels(
    figure: go.Figure, name: str, x: Iterable, y: Iterable, levels: Iterable[str], **style: Any
) -> None:
    """A point for each level, which names itself under the pointer."""
    if names := as_text(levels):
        look = {"mode": "markers", "hovertemplate": "%{text}: %{y:.1%}<extra></extra>"}
        figure.add_scatter(name=name, x=list(x), y=list(y), text=names, **look | style)


def as_text(names: Iterable[str]) -> list[str]:
    """Plotly draws some HTML tags in labels, links among them."""
    return [html.escape(name, quote=False) for name in names]
