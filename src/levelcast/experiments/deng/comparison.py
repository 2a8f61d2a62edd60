"""Every contender's play side by side, and the plots of dqn.html."""

import itertools
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import plotly.graph_objects as go

from levelcast.agents.baselines import Agent
from levelcast.agents.simulation import simulate
from levelcast.experiments.deng.plan import RANDOM, DqnStudyParams
from levelcast.forecast.scores import Estimate, mean_score, paired_ratio
from levelcast.games.interface import Game, Level
from levelcast.reports.style import GREY, INK, SERIES, as_text, new_figure

# The mean scores in Deng's two tables, with what his public code shows each agent to be.


class Row(NamedTuple):
    agent: str
    score: int
    meaning: str


ROWS = (
    Row("Arbitrary pick", 157, "The first legal move, on a single board"),
    Row("Monte Carlo tree search", 325, "No tree: the mean instant reward of five random refills"),
    Row("DQN, Monte Carlo reward", 189, "His first network, with the mean reward of refills"),
    Row("DQN, instant reward", 217, "His first network"),
    Row("DQN, instant reward", 370, "His final network"),
)


# A contender's play of the evaluation boards.


@dataclass(frozen=True)
class Play:
    """`scores` has one for each board, and board i is the same for every contender."""

    scores: list[int]
    moves: int
    cpu_seconds: float


def play_boards(game: Game, level: Level, agent: Agent, *, boards: int, seed: int) -> Play:
    """The boards and their refills come from a stream that no training draws on."""
    simulate(game, level, agent, attempts=1, seed=seed, purpose="warm-up")  # compiling is no cost
    started = time.process_time()
    table = simulate(game, level, agent, attempts=boards, seed=seed, purpose="dqn evaluation")
    return Play(table["score"].tolist(), int(table["moves"].sum()), time.process_time() - started)


# Every contender's play, side by side.


@dataclass(frozen=True)
class Training:
    """Each point of `curves` has `moves`, `loss`, `epsilon` and `return`."""

    curves: list[dict[str, Any]]
    cpu_seconds: float


@dataclass(frozen=True)
class Comparison:
    """`plays` is by contender and `trainings` by DQN. Both are empty if the game cannot serve."""

    study: str
    params: DqnStudyParams
    plays: dict[str, Play]
    trainings: dict[str, Training]
    skipped: dict[str, str]

    def metrics(self) -> dict[str, Any]:
        means = {name: mean_score(play.scores) for name, play in self.plays.items()}
        best = max(self.trainings, key=lambda name: means[name]["value"], default=None)
        baselines = [name for name in self.plays if name not in self.trainings]
        return {
            "setting": self.params.setting.model_dump(),
            "boards": self.params.boards,
            "score": {name: mean["value"] for name, mean in means.items()},
            "interval": {
                name: {"low": mean["low"], "high": mean["high"]} for name, mean in means.items()
            },
            "times_random": {name: self._ratio(name, RANDOM) for name in self.plays},
            "microseconds_per_move": {
                name: 1e6 * play.cpu_seconds / play.moves for name, play in self.plays.items()
            },
            "best_dqn": best,
            "best_dqn_times": {name: self._ratio(best, name) for name in baselines} if best else {},
            "ablations": {
                name: self._ablation(name, parent)
                for name in self.trainings
                if (parent := self._parent(name))
            },
            "training": {
                name: {"moves": training.curves[-1]["moves"], "cpu_seconds": training.cpu_seconds}
                for name, training in self.trainings.items()
            },
            "skipped": self.skipped,
        }

    def _ratio(self, name: str, reference: str) -> Estimate | None:
        return paired_ratio(self.plays[name].scores, self.plays[reference].scores)

    def _parent(self, name: str) -> str | None:
        """The network that this one is named after, as `dqn_deng_refills` is after `dqn_deng`."""
        parents = (other for other in self.trainings if name.startswith(f"{other}_"))
        return max(parents, key=len, default=None)

    def _ablation(self, name: str, parent: str) -> dict[str, Any]:
        ours, theirs = (self.params.networks[each].model_dump() for each in (name, parent))
        changes = {key: value for key, value in ours.items() if value != theirs[key]}
        return {"of": parent, "changes": changes, "times": self._ratio(name, parent)}


# Scores against their cost, and the DQNs' learning.


_CURVE_AXES: dict[str, dict[str, Any]] = {
    "return": {"title": "Return of a training attempt", "rangemode": "tozero"},
    "loss": {"title": "Loss", "rangemode": "tozero"},
}


def ranked(metrics: Mapping[str, Any]) -> list[str]:
    """The contenders, from the highest score down."""
    return sorted(metrics["score"], key=metrics["score"].get, reverse=True)


def score_and_cost(metrics: Mapping[str, Any]) -> go.Figure:
    """Baselines are named on the plot. DQNs, which may lie on one spot, are in the legend."""
    figure = new_figure(
        {"title": "CPU time per move, in microseconds", "type": "log", "dtick": 1},
        {"title": "Mean score", "rangemode": "tozero"},
        height=400,
    )
    colours = _colours(metrics["training"])
    # Neighbours in score would write over each other on the same side.
    baselines = [name for name in ranked(metrics) if name not in colours]
    sides = dict(zip(baselines, itertools.cycle(("top center", "bottom center"))))
    for name, label in zip(metrics["score"], as_text(metrics["score"]), strict=True):
        score, is_dqn = metrics["score"][name], name in colours
        figure.add_scatter(
            x=[metrics["microseconds_per_move"][name]],
            y=[score],
            error_y={"array": [metrics["interval"][name]["high"] - score], "color": GREY},
            name=label,
            text=[label],
            textposition=sides.get(name),
            cliponaxis=False,
            mode="markers" if is_dqn else "markers+text",
            showlegend=is_dqn,
            marker={"size": 11, "color": colours.get(name, INK), "symbol": 0 if is_dqn else 2},
            hovertemplate="%{text}: %{y:,.0f} at %{x:,.1f} µs<extra></extra>",
        )
    return figure


def curves(trainings: Mapping[str, Training], measure: str) -> go.Figure:
    figure = new_figure({"title": "Moves played in training"}, _CURVE_AXES[measure])
    colours = _colours(trainings)
    for name, label in zip(trainings, as_text(trainings), strict=True):
        points = [point for point in trainings[name].curves if point[measure] is not None]
        figure.add_scatter(
            x=[point["moves"] for point in points],
            y=[point[measure] for point in points],
            customdata=[point["epsilon"] for point in points],
            name=label,
            mode="lines" if len(points) > 1 else "markers",
            line_color=colours[name],
            hovertemplate="%{y:.4~g} at ε = %{customdata:.2f}",
        )
    return figure


def _colours(names: Mapping[str, Any]) -> dict[str, str]:
    return dict(zip(names, itertools.cycle(SERIES)))
