"""The director against other sources of waves, on simulated players of three tiers.

Every interval is over players, who meet each arm with one seed.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from levelcast.adapt.director import Director, Learning
from levelcast.adapt.shooter import (
    PARTS,
    SOURCES,
    STATES,
    DirectedGame,
    PlayedWave,
    RandomWaves,
    ShooterRecord,
    Trace,
    WaveSource,
    enemies_of,
    intensity,
)
from levelcast.adapt.shooter_bot import SKILLS, Autopilot, Player, draw_players
from levelcast.adapt.shooter_rules import ENEMIES, TICKS_PER_SECOND, Weapon
from levelcast.experiments.adaptive.plan import ShooterParams
from levelcast.forecast.scores import Estimate, mean_score, paired_ratio

MINUTE = 60 * TICKS_PER_SECOND
# Waves are counted from the last one sent before a death, which is 0 and so one of those before.
BEFORE, AFTER = range(-4, 1), range(1, 6)
OFFSETS = (*BEFORE, *AFTER)

WAVE_MEASURES: dict[str, Callable[[PlayedWave], float]] = {
    "intensity": lambda wave: intensity(wave.action),
    "close_calls": lambda wave: wave.close_calls,
}


# By name: a tier, and each of its players before and after a change in the middle of a game.
CHANGES: dict[str, tuple[str, Callable[[Player], tuple[Player, Player]]]] = {
    "improves": ("newbie", lambda player: (player, replace(player, skill=1 - player.skill))),
    "worsens": ("expert", lambda player: (player, replace(player, skill=1 - player.skill))),
    # Under random waves, an average player dies least with the fan and most with the orb.
    "worse_weapon": ("average", lambda it: (_armed(it, Weapon.FAN), _armed(it, Weapon.ORB))),
    # Over all players, gains and losses cancel, so the waves should stay as they were.
    "next_weapon": ("average", lambda player: (player, _armed(player, player.favourite + 1))),
}
BRANCHES = ("changed", "unchanged", "frozen")
_ENDLESS_LIVES = 10**6  # so that every player lives to see the change
_SPANS = 16  # points on the curve of a game
_MOST_PLOTTED = 6  # human games


class CeilingsAlone(Director):
    """Every reward is zero, so each choice is a random one of those under its ceiling."""

    def __init__(self, seed: int) -> None:
        super().__init__(STATES, PARTS, Learning(death_penalty=0, wave_cost=0, bonus=0), seed=seed)

    def report(self, *, close_calls: int = 0, deaths: int = 0) -> None:
        super().report(deaths=deaths)


class FrozenDirector(Director):
    """Goes on choosing by what a director has learnt so far."""

    @classmethod
    def of(cls, director: Director) -> Director:
        state = director.to_json()
        state["learning"]["bonus"] = 0
        return cls.from_json(state)

    def finish_wave(self, number: int, state: int) -> None:
        del self._queue[number]


def papers_director(seed: int) -> Director:
    """As published, with no part graded. It does best with settings of its own."""
    parts = [part.model_copy(update={"graded": False}) for part in PARTS]
    return Director(STATES, parts, Learning(death_penalty=40, alpha1=0.8, alpha2=0.85), seed=seed)


DIRECTORS = {"director": SOURCES["director"], "paper": papers_director, "ceilings": CeilingsAlone}
ARMS: dict[str, WaveSource] = {
    **DIRECTORS,
    **SOURCES,
    # Always the fewest enemies at the longest gap, which shows what mere ease achieves.
    "gentle": lambda seed: RandomWaves(seed, grade=lambda number: 0),
}


def run_experiment(params: ShooterParams, *, seed: int, records_folder: Path) -> dict[str, Any]:
    """The findings, as JSON data. The folder of human records need not exist."""
    ticks = round(params.minutes * MINUTE)
    around_change = round(params.minutes_around_change * MINUTE)
    findings: dict[str, Any] = {
        "params": params.model_dump(mode="json"),
        "learning": Learning().model_dump(mode="json"),
        "people": summarise_records(records_folder),
        "tiers": {},
        "changes": {},
    }
    for tier in SKILLS:
        players = draw_players(tier, params.players, seed=seed, purpose="arms")
        findings["tiers"][tier] = _compare_arms(players, ticks)
    for name, (tier, change) in CHANGES.items():
        players = draw_players(tier, params.players, seed=seed, purpose="changes")
        pairs = list(map(change, players))
        findings["changes"][name] = {arm: follow(arm, pairs, around_change) for arm in DIRECTORS}
    return findings | {"metrics": _metrics(findings)}


def play(player: Player, arm: str, ticks: int) -> Trace:
    game = DirectedGame(player.seed, ARMS[arm])
    game.fly(Autopilot(player.ability, player.seed), ticks)
    return game.trace()


def _compare_arms(players: Sequence[Player], ticks: int) -> dict[str, Any]:
    games = {arm: [play(player, arm, ticks) for player in players] for arm in ARMS}
    return {
        "arms": {arm: summary(traces) for arm, traces in games.items()},
        "times_random": {
            arm: times_as_many(games[arm], games["random"]) for arm in ARMS if arm != "random"
        },
        "easing": {
            measure: {
                arm: easing(games[arm], games["random"], measure) for arm in (*DIRECTORS, "random")
            }
            for measure in WAVE_MEASURES
        },
        "example": by_wave(games["director"][0]),
    }


def _metrics(findings: Mapping[str, Any]) -> dict[str, float | None]:
    estimates = {}
    for tier, found in findings["tiers"].items():
        estimates[f"{tier}_times_random"] = found["times_random"]["director"]
        estimates[f"{tier}_easing"] = found["easing"]["intensity"]["director"]["times_random"]
    for name, found in findings["changes"].items():
        estimates[f"{name}_enemies"] = found["director"]["against"]["unchanged"]["enemies"]
    return {key: estimate and estimate["value"] for key, estimate in estimates.items()}


# What is measured of games.


def summary(traces: Sequence[Trace]) -> dict[str, Estimate | None]:
    """Rates are pooled: all the players' close calls over all their deaths, say."""
    close_calls, deaths = _tallies(traces)
    minutes = [trace.ticks / MINUTE for trace in traces]
    enemies = [trace.enemies for trace in traces]
    return {
        "close_calls_per_death": paired_ratio(close_calls, deaths),
        "close_calls_per_minute": paired_ratio(close_calls, minutes),
        "deaths_per_minute": paired_ratio(deaths, minutes),
        "enemies_per_minute": paired_ratio(enemies, minutes),
        "minutes": mean_score(minutes),
    }


def times_as_many(ours: Sequence[Trace], theirs: Sequence[Trace]) -> Estimate | None:
    """One arm's close calls per death over another's. None if either lacks one or the other."""
    return ratio_of_ratios(*_tallies(ours), *_tallies(theirs))


def ratio_of_ratios(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> Estimate | None:
    """(Σa / Σb) / (Σc / Σd), each sum being over the same players. None if one of them is zero."""
    terms = np.array([a, b, c, d])
    means = terms.mean(axis=1)
    if not means.all():
        return None
    # The delta method, on the logarithm: each player's share in the error of its four terms.
    signs = np.array([1, -1, -1, 1])
    logarithm = mean_score(signs @ np.log(means) + signs @ (terms / means[:, None] - 1))
    value, low, high = np.exp([logarithm["value"], logarithm["low"], logarithm["high"]]).tolist()
    return Estimate(value=value, low=low, high=high)


def around_deaths(trace: Trace, measure: str) -> np.ndarray:
    """(deaths, OFFSETS), for those waves with a death that have a full window on both sides."""
    values = np.array([WAVE_MEASURES[measure](wave) for wave in trace.waves], float)
    # The last wave is cut short by the end of the game.
    centres = range(-BEFORE[0], len(values) - 1 - AFTER[-1])
    deadly = np.array([centre for centre in centres if trace.waves[centre].deaths], int)
    return values[deadly[:, None] + OFFSETS]


def after_and_before(traces: Sequence[Trace], measure: str) -> tuple[np.ndarray, np.ndarray]:
    """For each player, the sums over their deaths of the mean after, and of the mean before."""
    sums = np.array([around_deaths(trace, measure).sum(axis=0) for trace in traces])
    return sums[:, len(BEFORE) :].mean(axis=1), sums[:, : len(BEFORE)].mean(axis=1)


def easing(traces: Sequence[Trace], control: Sequence[Trace], measure: str) -> dict[str, Any]:
    """Hard waves kill, so even random ones seem to ease off: hence the `control`."""
    windows = np.concatenate([around_deaths(trace, measure) for trace in traces])
    ours, theirs = after_and_before(traces, measure), after_and_before(control, measure)
    return {
        "deaths": len(windows),
        "curve": windows.mean(axis=0).tolist() if len(windows) else [],
        "after_over_before": paired_ratio(*ours),
        "times_random": ratio_of_ratios(*ours, *theirs),
    }


def by_wave(trace: Trace) -> dict[str, list[float]]:
    """What the paper plots of a game, and how hard its waves were."""
    measures = WAVE_MEASURES | {"deaths": lambda wave: wave.deaths}
    return {name: list(map(measure, trace.waves)) for name, measure in measures.items()}


def _tallies(traces: Sequence[Trace]) -> tuple[list[int], list[int]]:
    return [trace.close_calls for trace in traces], [trace.deaths for trace in traces]


# Does the director follow a player who changes in the middle of a game?


def _armed(player: Player, weapon: int) -> Player:
    return replace(player, favourite=Weapon(weapon % len(Weapon)))


def play_branches(arm: str, player: Player, changed: Player, ticks: int) -> dict[str, Trace]:
    """Plays `ticks` of one game, and then as many again in each of three ways.

    They are: with the changed player, with the player as they were, and with the changed player
    and a director that has stopped learning.
    """
    trunk = DirectedGame(player.seed, ARMS[arm], _ENDLESS_LIVES)
    pilot = Autopilot(player.ability, player.seed)
    trunk.fly(pilot, ticks)
    traces = {}
    for branch in BRANCHES:
        game, heir = copy.deepcopy((trunk, pilot))
        if branch != "unchanged":
            heir.ability = changed.ability
        if branch == "frozen":
            game.source = FrozenDirector.of(cast(Director, game.source))
        game.fly(heir, ticks)
        traces[branch] = game.trace()
    return traces


def follow(arm: str, pairs: Sequence[tuple[Player, Player]], ticks: int) -> dict[str, Any]:
    """Every figure but the curves is of the play after the change."""
    games = [play_branches(arm, *pair, ticks) for pair in pairs]
    weapons = [changed.favourite for _, changed in pairs]
    after = {branch: [since(game[branch], ticks) for game in games] for branch in BRANCHES}
    return {
        "branches": {branch: summary(after[branch]) for branch in BRANCHES},
        "curves": {branch: _curve([game[branch] for game in games]) for branch in BRANCHES},
        "against": {
            control: _compare(after["changed"], after[control], weapons) for control in BRANCHES[1:]
        },
    }


def _compare(
    ours: Sequence[Trace], theirs: Sequence[Trace], weapons: Sequence[Weapon]
) -> dict[str, Estimate | None]:
    """Ratios of three rates, and differences in reward and in enemies that resist `weapons`."""
    ratios = {
        name: ratio_of_ratios(*_rate_terms(ours, name), *_rate_terms(theirs, name))
        for name in ("enemies", "close_calls", "deaths")
    }
    games = list(zip(ours, theirs, weapons, strict=True))
    reward = [reward_per_minute(a) - reward_per_minute(b) for a, b, _ in games]
    resisting = [share_resisting(a, weapon) - share_resisting(b, weapon) for a, b, weapon in games]
    return ratios | {"reward": mean_score(reward), "resisting": mean_score(resisting)}


def _rate_terms(traces: Sequence[Trace], name: str) -> tuple[list[int], list[int]]:
    return [getattr(trace, name) for trace in traces], [trace.ticks for trace in traces]


def since(trace: Trace, tick: int) -> Trace:
    """The game from its first wave at or after `tick`."""
    waves = tuple(wave for wave in trace.waves if wave.tick >= tick)
    return trace.model_copy(update={"waves": waves, "ticks": trace.ticks - waves[0].tick})


def reward_per_minute(trace: Trace) -> float:
    reward = Learning().reward(trace.close_calls, trace.deaths, len(trace.waves))
    return reward * MINUTE / trace.ticks


def share_resisting(trace: Trace, weapon: Weapon) -> float:
    """Of the enemy types chosen."""
    kinds = [kind for wave in trace.waves for kind in enemies_of(wave.action)]
    return sum(ENEMIES[kind].resists == weapon for kind in kinds) / len(kinds)


def _curve(traces: Sequence[Trace]) -> list[float]:
    """Enemies sent a minute, in equal spans of the game."""
    waves, ticks = [wave for trace in traces for wave in trace.waves], traces[0].ticks
    counts = [int(wave.action["count"]) for wave in waves]
    sent, _ = np.histogram([wave.tick for wave in waves], _SPANS, (0, ticks), weights=counts)
    return (sent / len(traces) * _SPANS * MINUTE / ticks).tolist()


# Human records. One person may have played many games, so there are no intervals.


def summarise_records(folder: Path) -> dict[str, Any]:
    """Nobody is named in it. A game that was left before its first wave does not count."""
    records, faults = ShooterRecord.read_folder(folder)
    records = [record for record in records if record.trace.waves]
    by_source = {name: [each for each in records if each.source == name] for name in SOURCES}
    longest = sorted(by_source["director"], key=lambda record: -len(record.trace.waves))
    return {
        "games": len(records),
        "sources": {name: _pooled(games) for name, games in by_source.items() if games},
        "examples": [by_wave(record.trace) for record in longest[:_MOST_PLOTTED]],
        "faults": faults,
    }


def _pooled(records: Sequence[ShooterRecord]) -> dict[str, float | None]:
    close_calls = sum(record.trace.close_calls for record in records)
    deaths = sum(record.trace.deaths for record in records)
    minutes = sum(record.trace.ticks for record in records) / MINUTE
    ratings = [record.rating for record in records if record.rating is not None]
    return {
        "people": len({record.participant for record in records}),
        "games": len(records),
        "minutes": minutes,
        "close_calls": close_calls,
        "deaths": deaths,
        "close_calls_per_death": close_calls / deaths if deaths else None,
        "ratings": len(ratings),
        "mean_rating": fmean(ratings) if ratings else None,
    }
