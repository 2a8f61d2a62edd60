"""The section on Tetris, with the plots of Lora's paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from levelcast.adapt.skill.model import TIERS
from levelcast.adapt_study.tetris.changing import CHANGE_AT
from levelcast.adapt_study.tetris.classifying import LONG_WAIT, PHASES
from levelcast.adapt_study.tetris.models import SHIPPED
from levelcast.adapt_study.tetris.records import GAMES, HELPED_GAMES
from levelcast.reports.plotting import BLUE, GREY, INK, PALE_BLUE, RATE_AXIS, SERIES, new_figure

CLASSIFIERS = {"timing": "Net timing", "placing": "Quality of placing", "paper": "The paper’s"}
ARMS = {
    "none": "No help",
    "blind": "Blind help",
    "blind_by_game": "Blind, matched by game",
    "skill": "Skill-based help",
    "reclassify": "Classifying again",
    "current_board": "Ranking on the current board",
    "paper": "The paper’s own method",
}

_TIER_COLOURS = dict(zip(TIERS, (SERIES[1], SERIES[2], BLUE), strict=True))
_ARM_COLOURS = {"none": GREY, "blind": PALE_BLUE, "skill": BLUE}

Findings = Mapping[str, Any]


def section(findings: Findings) -> dict[str, Any]:
    classifiers, study = findings["classifiers"], findings["people"]["study"]
    ours = classifiers[SHIPPED]
    plots = {
        "elbow": _elbow(classifiers),
        "past_scores": _past_scores(findings["past_scores"]),
        "cluster_scores": _cluster_scores(ours["clusters"]),
        "phases": {name: _phases(classifiers[name]["explained"]) for name in (SHIPPED, "paper")},
        "gains": _gains(findings["arms"]),
        "scores": _scores(findings["arms"]),
    }
    if study:
        plots |= {"games": _games(study), "ratings": _ratings(study), "changes": _changes(study)}
    return {
        **findings,
        "ours": ours,
        "plots": plots,
        "names": {"classifiers": CLASSIFIERS, "arms": ARMS},
        "change_at": CHANGE_AT,
        "long_wait": LONG_WAIT,
    }


def _elbow(classifiers: Findings) -> go.Figure:
    figure = new_figure(
        {"title": "Clusters", "dtick": 1}, {"title": "Mean squared error", "rangemode": "tozero"}
    )
    for (name, classifier), colour in zip(classifiers.items(), (BLUE, GREY, INK), strict=True):
        counts, errors = zip(*classifier["elbow"], strict=True)
        figure.add_scatter(x=counts, y=errors, name=CLASSIFIERS[name], line_color=colour)
    return figure


def _past_scores(scores: Sequence[int]) -> go.Figure:
    figure = new_figure({"title": "Final score"}, {"title": "Games"})
    return figure.add_histogram(x=scores, nbinsx=40, marker_color=BLUE)


def _cluster_scores(clusters: Findings) -> go.Figure:
    figure = new_figure({"title": "Cluster"}, {"title": "Final score of a case’s game"}, height=300)
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    for tier, cluster in clusters.items():
        box = {part: [at] for part, at in zip(parts, cluster["score_quantiles"], strict=True)}
        figure.add_box(x=[tier], name=tier, marker_color=_TIER_COLOURS[tier], **box)
    return figure.update_layout(showlegend=False)


def _phases(explained: Findings) -> go.Figure:
    figure = new_figure({}, RATE_AXIS | {"title": "Cases"})
    bars = [(tier, phase) for tier in TIERS for phase in PHASES]
    for cluster, colour in _TIER_COLOURS.items():
        figure.add_bar(
            x=[[f"{tier} players" for tier, _ in bars], [phase for _, phase in bars]],
            y=[explained["clusters"][tier][phase][cluster] for tier, phase in bars],
            name=f"{cluster} cluster",
            marker_color=colour,
        )
    return figure.update_layout(barmode="stack", legend_traceorder="normal")


def _scores(arms: Findings) -> go.Figure:
    return _by_tier(arms, "score", "Mean score", _ARM_COLOURS)


def _gains(arms: Findings) -> go.Figure:
    helped = {name: colour for name, colour in _ARM_COLOURS.items() if name != "none"}
    figure = _by_tier(arms, "times_unhelped", "Times the score without help", helped)
    return figure.add_hline(y=1, line={"color": INK, "dash": "dot", "width": 1})


def _by_tier(arms: Findings, measure: str, title: str, colours: Mapping[str, str]) -> go.Figure:
    figure = new_figure({}, {"title": title})
    for name, colour in colours.items():
        found = [arms[name]["tiers"][tier][measure] for tier in TIERS]
        figure.add_bar(
            x=TIERS,
            y=[each["value"] for each in found],
            error_y={"array": [each["high"] - each["value"] for each in found], "color": INK},
            name=ARMS[name],
            marker_color=colour,
        )
    return figure


def _games(study: Findings) -> go.Figure:
    figure = new_figure(
        {"title": "Game", "tickvals": GAMES, "range": [0.5, 4.5]},
        {"title": "Mean score"},
        height=300,
    )
    for helped, name, colour in ((False, "No help", GREY), (True, "Help", BLUE)):
        games = [number for number in GAMES if (number in HELPED_GAMES) == helped]
        scores = [study["scores"][GAMES.index(number)] for number in games]
        figure.add_bar(x=games, y=scores, width=0.8, name=name, marker_color=colour)
    return figure.update_layout(barmode="overlay")


def _ratings(study: Findings) -> go.Figure:
    figure = new_figure(
        {"title": "Person", "type": "category"},
        {"title": "Mean rating", "range": [0, 5], "dtick": 1},
        height=300,
    )
    people = list(range(1, study["people"] + 1))
    for kind, name, colour in (("plain", "No help", GREY), ("helped", "Help", BLUE)):
        figure.add_bar(x=people, y=study["ratings"][kind], name=name, marker_color=colour)
    return figure


def _changes(study: Findings) -> go.Figure:
    figure = new_figure({"title": "Rating with help"}, {"title": "People"}, height=300)
    kinds = ("better", "same", "worse")
    counts = [study[kind] for kind in kinds]
    figure.add_bar(x=kinds, y=counts, text=counts, marker_color=BLUE)
    return figure.update_yaxes(showticklabels=False)
