"""The plot of each cohort's forecast."""

import itertools

import pandas as pd
import plotly.graph_objects as go

from levelcast.reports.plotting import RATE_AXIS, SERIES, add_levels, new_figure

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def names(forecasts: pd.DataFrame) -> list[str]:
    """The cohorts, the weakest first."""
    usual = forecasts.groupby("level")["rate"].transform("mean")
    return list((forecasts["rate"] - usual).groupby(forecasts["cohort"]).mean().sort_values().index)


def cohort_figure(forecasts: pd.DataFrame) -> go.Figure:
    places = forecasts.groupby("level")["rate"].mean().rank(method="first")
    title = "Unseen levels, from the hardest forecast to the easiest"
    figure = new_figure(
        {"title": title, "showticklabels": False, "showgrid": False},
        {"title": "Forecast pass rate", **RATE_AXIS},
    )
    looks = zip(itertools.cycle(SERIES), itertools.cycle(_SYMBOLS))
    for name, (colour, symbol) in zip(names(forecasts), looks, strict=False):
        rows = forecasts[forecasts["cohort"] == name]
        marker = {"color": colour, "symbol": symbol, "size": 7}
        add_levels(figure, name, places[rows["level"]], rows["rate"], rows["level"], marker=marker)
    return figure
