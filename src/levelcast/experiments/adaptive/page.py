"""adapt.html, and the plots that its templates ask for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from levelcast.adapt.skill import TIERS
from levelcast.adapt.tetris import GAMES, HELPED_GAMES
from levelcast.experiments.adaptive.match3 import COHORTS
from levelcast.experiments.adaptive.plan import AdaptParams
from levelcast.experiments.adaptive.shooter import OFFSETS
from levelcast.experiments.adaptive.steps import read_findings
from levelcast.experiments.adaptive.tetris import CHANGE_AT, JUDGED_AT
from levelcast.pipeline.job import Job
from levelcast.reports.rendering import write_page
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

CLASSIFIERS = {
    "shortfall": "Shortfalls",
    "paper": "Lora’s features and vote",
    "placing": "Her vote on placing",
    "speed": "Her vote on speed",
}
ARMS = {
    "none": "No help",
    "blind": "Blind help",
    "skill": "Skill-based help",
    "current_board": "Ranking on the current board",
    "paper": "The paper’s own method",
}

_ARM_COLOURS = {"none": GREY, "blind": PALE_BLUE, "skill": BLUE}
SHOOTER_ARMS = {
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
CHANGES = {
    "improves": "A newbie becomes an expert",
    "worsens": "An expert becomes a newbie",
    "worse_weapon": "An average player goes from the fan to the orb",
    "newbie_next_weapon": "A newbie takes the next weapon",
    "next_weapon": "An average player takes the next weapon",
    "expert_next_weapon": "An expert takes the next weapon",
}

Findings = Mapping[str, Any]


def adapt_page(job: Job) -> None:
    write_experiments(job.param("study", str), read_findings(job), job.draft)


def write_experiments(study: str, findings: Findings, target: Path) -> None:
    """`findings` is by experiment, and lacks those that were left out."""
    plots: list[Any] = [tier_scores, tier_gains, by_cohort]
    plots += [study_scores, study_ratings, rating_changes]
    plots += [close_calls_and_deaths, game_by_wave, easing, change]
    write_page(
        Path(__file__).with_name("templates") / "adapt.html.j2",
        target,
        synthetic=True,
        study=study,
        ran=list(findings),
        left_out=[name for name in AdaptParams.model_fields if name not in findings],
        plots={plot.__name__: plot for plot in plots},
        names={"arms": ARMS, "classifiers": CLASSIFIERS, "changes": CHANGES},
        wave_names={arm: name for arm, (name, _) in SHOOTER_ARMS.items()},
        change_at=CHANGE_AT,
        judged_at=JUDGED_AT,
        **findings,
    )


def tier_scores(arms: Findings) -> go.Figure:
    scores = {arm: [arms[arm]["tiers"][tier]["score"] for tier in TIERS] for arm in _ARM_COLOURS}
    return _add_arms(new_figure({}, {"title": "Mean score"}), TIERS, scores)


def tier_gains(arms: Findings) -> go.Figure:
    figure = new_figure({}, {"title": "Times the score without help"})
    for arm in ("blind", "skill"):
        gains = [arms[arm]["tiers"][tier]["times_unhelped"] for tier in TIERS]
        _add_arms(figure, TIERS, {arm: gains})
    return figure.add_hline(y=1, line={"color": INK, "dash": "dot", "width": 1})


def by_cohort(arms: Findings, measure: str, title: str) -> go.Figure:
    axis = RATE_AXIS | {"title": title, "tickformat": ".1~%"}
    rates = {arm: [arms[arm][measure][cohort] for cohort in COHORTS] for arm in _ARM_COLOURS}
    return _add_arms(new_figure({"title": "Cohort"}, axis), COHORTS, rates)


def _add_arms(figure: go.Figure, groups: Sequence[str], estimates: Findings) -> go.Figure:
    """A bar with its interval for each arm and group."""
    for arm, bars in estimates.items():
        margins = {"array": [bar["high"] - bar["value"] for bar in bars], "color": INK}
        style = {"name": ARMS[arm], "marker_color": _ARM_COLOURS[arm]}
        figure.add_bar(x=groups, y=[bar["value"] for bar in bars], error_y=margins, **style)
    return figure


# The plots of Lora's paper.


def study_scores(study: Findings) -> go.Figure:
    games_axis = {"title": "Game", "tickvals": GAMES, "range": [0.5, 4.5]}
    figure = new_figure(games_axis, {"title": "Mean score"}, height=300)
    for helped, name, colour in ((False, "No help", GREY), (True, "Help", BLUE)):
        games = [number for number in GAMES if (number in HELPED_GAMES) == helped]
        scores = [study["scores"][GAMES.index(number)] for number in games]
        figure.add_bar(x=games, y=scores, width=0.8, name=name, marker_color=colour)
    return figure.update_layout(barmode="overlay")


def study_ratings(study: Findings) -> go.Figure:
    ratings = {"title": "Mean rating", "range": [0, 5], "dtick": 1}
    figure = new_figure({"title": "Person", "type": "category"}, ratings, height=300)
    people = list(range(1, study["people"] + 1))
    for kind, name, colour in (("plain", "No help", GREY), ("helped", "Help", BLUE)):
        figure.add_bar(x=people, y=study["ratings"][kind], name=name, marker_color=colour)
    return figure


def rating_changes(study: Findings) -> go.Figure:
    figure = new_figure({"title": "Rating with help"}, {"title": "People"}, height=300)
    kinds = ("better", "same", "worse")
    counts = [study[kind] for kind in kinds]
    figure.add_bar(x=kinds, y=counts, text=counts, marker_color=BLUE)
    return figure.update_yaxes(showticklabels=False)


# The wave director's plots.


def _from_0(title: str) -> dict[str, str]:
    return {"title": title, "rangemode": "tozero"}


def close_calls_and_deaths(tiers: Findings) -> go.Figure:
    """A line for each arm, through its tiers."""
    figure = new_figure(_from_0("Deaths a minute"), _from_0("Close calls a minute"), height=400)
    for arm, (name, colour) in SHOOTER_ARMS.items():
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


def game_by_wave(waves: Mapping[str, Sequence[float]]) -> go.Figure:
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


def easing(arms: Findings) -> go.Figure:
    figure = new_figure({"title": "Waves since the death", "dtick": 1}, _from_0("Enemies a second"))
    for arm, found in arms.items():
        name, colour = SHOOTER_ARMS[arm]
        figure.add_scatter(x=OFFSETS, y=found["curve"], name=name, mode="lines", line_color=colour)
    return figure.add_vline(0.5, line={"color": GREY, "dash": "dot"})


def change(curves: Mapping[str, Sequence[float]], minutes: float) -> go.Figure:
    since = {"title": "Minutes since the change"}
    figure = new_figure(since, _from_0("Enemies a minute"), height=280)
    for branch in reversed(_BRANCHES):  # so that the changed player's line lies on top
        spans = len(curves[branch])
        middles = [minutes * ((2 * span + 1) / spans - 1) for span in range(spans)]
        figure.add_scatter(x=middles, y=curves[branch], mode="lines", **_BRANCHES[branch])
    figure.update_layout(legend_traceorder="reversed")
    return figure.add_vline(0, line={"color": GREY, "dash": "dot"})
