"""The director against other sources of waves, on simulated players of three tiers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from levelcast.adapt.director.design import Learning
from levelcast.adapt_study.shooter import measures
from levelcast.adapt_study.shooter.changes import CHANGES, follow
from levelcast.adapt_study.shooter.directed_game import DirectedGame
from levelcast.adapt_study.shooter.params import ShooterParams
from levelcast.adapt_study.shooter.people import study_people
from levelcast.adapt_study.shooter.players import TIERS, Player, draw_players
from levelcast.adapt_study.shooter.records import Trace
from levelcast.adapt_study.shooter.sources import ARMS, DIRECTORS
from levelcast.games.arcade.shooter.autopilot import Autopilot


def run_experiment(params: ShooterParams, *, seed: int, people: Path) -> dict[str, Any]:
    """`people` is a folder of records, which need not exist."""
    ticks = round(params.minutes * measures.MINUTE)
    around_change = round(params.minutes_around_change * measures.MINUTE)
    findings: dict[str, Any] = {
        "params": params.model_dump(mode="json"),
        "learning": Learning().model_dump(mode="json"),
        "people": study_people(people),
        "tiers": {},
        "changes": {},
    }
    for tier in TIERS:
        players = draw_players(tier, params.players, seed=seed, purpose="arms")
        findings["tiers"][tier] = _compare_arms(players, ticks)
    for name, change in CHANGES.items():
        players = draw_players(change.tier, params.players, seed=seed, purpose="changes")
        findings["changes"][name] = {
            source: follow(source, change, players, around_change) for source in DIRECTORS
        }
    return findings | {"metrics": _headlines(findings)}


def play(player: Player, arm: str, ticks: int) -> Trace:
    game = DirectedGame.start(player.seed, arm)
    game.fly(Autopilot(player.ability, player.seed), ticks)
    return game.trace()


def _compare_arms(players: Sequence[Player], ticks: int) -> dict[str, Any]:
    games = {arm: [play(player, arm, ticks) for player in players] for arm in ARMS}
    return {
        "arms": {arm: measures.summary(traces) for arm, traces in games.items()},
        "times_random": {
            arm: measures.times_as_many(games[arm], games["random"])
            for arm in ARMS
            if arm != "random"
        },
        "easing": {
            measure: {
                arm: measures.easing(games[arm], games["random"], measure)
                for arm in (*DIRECTORS, "random")
            }
            for measure in measures.WAVE_MEASURES
        },
        "example": measures.by_wave(games["director"][0]),
    }


def _headlines(findings: Mapping[str, Any]) -> dict[str, float | None]:
    estimates = {}
    for tier, found in findings["tiers"].items():
        estimates[f"{tier}_times_random"] = found["times_random"]["director"]
        estimates[f"{tier}_easing"] = found["easing"]["intensity"]["director"]["times_random"]
    for name, found in findings["changes"].items():
        estimates[f"{name}_enemies"] = found["director"]["against"]["unchanged"]["enemies"]
    return {key: estimate and estimate["value"] for key, estimate in estimates.items()}
