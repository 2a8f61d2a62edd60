"""The plots and tables of adapt.html."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from levelcast.adapt.skill import TIERS
from levelcast.adapt.tetris import GAMES, HELPED_GAMES
from levelcast.adapt.tetris_bot import SHIPPED
from levelcast.experiments.adaptive.match3 import COHORTS
from levelcast.experiments.adaptive.shooter import OFFSETS
from levelcast.experiments.adaptive.tetris import CHANGE_AT, LONG_WAIT, PHASES
from levelcast.reports.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE_BLUE,
    RATE_AXIS,
    SERIES,
    new_figure,
)

# The section on Tetris, with the plots of Lora's paper.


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


def tetris_section(findings: Findings) -> dict[str, Any]:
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


# The section on the wave director.


_SHOOTER_ARMS = {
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


def shooter_section(findings: Mapping[str, Any]) -> dict[str, Any]:
    tiers, minutes = findings["tiers"], findings["params"]["minutes_around_change"]
    return {
        **findings,
        "arm_names": {arm: name for arm, (name, _) in _SHOOTER_ARMS.items()},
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
    for arm, (name, colour) in _SHOOTER_ARMS.items():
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
        name, colour = _SHOOTER_ARMS[arm]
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


# The section on help in match-3.


_MATCH3_ARMS = {
    "none": "No help",
    "blind": "Blind help",
    "skill": "Skill-based help",
    "paper": "The paper’s cases and rates",
}
_COLOURS = {"none": GREY, "blind": PALE_BLUE, "skill": BLUE}
_MEASURES = {"pass_rate": "Pass rate", "quitting": "Chance of quitting"}


def match3_section(findings: Mapping[str, Any]) -> dict[str, Any]:
    plots = {measure: _by_cohort(findings["arms"], measure) for measure in _MEASURES}
    return {**findings, "plots": plots, "arm_names": _MATCH3_ARMS, "measures": _MEASURES}


def _by_cohort(arms: Mapping[str, Any], measure: str) -> go.Figure:
    axis = RATE_AXIS | {"title": _MEASURES[measure], "tickformat": ".1~%"}
    figure = new_figure({"title": "Cohort"}, axis)
    for arm, colour in _COLOURS.items():
        bars = [arms[arm][measure][cohort] for cohort in COHORTS]
        margins = {"array": [bar["high"] - bar["value"] for bar in bars], "color": INK}
        heights = [bar["value"] for bar in bars]
        figure.add_bar(
            name=_MATCH3_ARMS[arm], x=COHORTS, y=heights, error_y=margins, marker_color=colour
        )
    return figure
