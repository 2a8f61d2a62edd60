"""Plots of how differently the agents of player modelling play."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.cluster import hierarchy

from levelcast.reports.plotting import BLUE, GREY, RATE_AXIS, SERIES, as_text, new_figure


def disagreement_figure(team: dict[str, Any]) -> go.Figure:
    names = as_text(team["agents"])
    axis = {"type": "category", "showgrid": False}
    figure = new_figure(axis, axis | {"autorange": "reversed"})
    return figure.add_heatmap(
        x=names,
        y=names,
        z=team["disagreement"],
        zmin=0,
        colorscale=[[0, "white"], [1, BLUE]],
        showscale=False,
        texttemplate="%{z:.1%}",
        hovertemplate="%{y} and %{x}: %{z:.1%}<extra></extra>",
    )


def dendrogram_figure(team: dict[str, Any]) -> go.Figure:
    """The candidates, coloured by cluster. The chosen ones are larger, and named."""
    tree = hierarchy.dendrogram(np.array(team["linkage"]), no_plot=True)
    places = {leaf: 10 * place + 5 for place, leaf in enumerate(tree["leaves"])}  # as SciPy draws
    chosen = {each["candidate"]: name for name, each in team["strategies"].items()}
    figure = new_figure(
        {"tickvals": [places[at] for at in chosen], "ticktext": list(chosen.values())},
        RATE_AXIS | {"title": "Moves that differ", "tickformat": ".1%", "rangemode": "normal"},
    )
    figure.add_scatter(
        x=[x for branch in tree["icoord"] for x in (*branch, None)],
        y=[y for branch in tree["dcoord"] for y in (*branch, None)],
        mode="lines",
        line={"color": GREY, "width": 1.5},
        hoverinfo="skip",
    )
    leaves = [team["candidates"][leaf] for leaf in places]
    figure.add_scatter(
        x=list(places.values()),
        y=[0] * len(leaves),
        text=[leaf["description"] for leaf in leaves],
        mode="markers",
        marker={
            "color": [SERIES[leaf["cluster"] % len(SERIES)] for leaf in leaves],
            "size": [15 if leaf in chosen else 8 for leaf in places],
            "opacity": 1,
        },
        hovertemplate="%{text}<extra></extra>",
    )
    return figure.update_layout(showlegend=False).update_xaxes(showgrid=False)
