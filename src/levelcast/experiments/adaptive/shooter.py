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

# By name: a tier, and each of its players before and after a change in the middle of a game.
CHANGES: dict[str, tuple[str, Callable[[Player], tuple[Player, Player]]]] = {
    "improves": ("newbie", lambda player: (player, replace(player, skill=1 - player.skill))),
    "worsens": ("expert", lambda player: (player, replace(player, skill=1 - player.skill))),
    # Under random waves, an average player dies least with the fan and most with the orb.
    "worse_weapon": ("average", lambda it: (_armed(it, Weapon.FAN), _armed(it, Weapon.ORB))),
    "newbie_next_weapon": ("newbie", lambda it: (it, _armed(it, it.favourite + 1))),
    "next_weapon": ("average", lambda it: (it, _armed(it, it.favourite + 1))),
    "expert_next_weapon": ("expert", lambda it: (it, _armed(it, it.favourite + 1))),
}
BRANCHES = ("changed", "unchanged", "frozen")
_ENDLESS_LIVES = 10**6  # a game that stopped at a death would overstate the rate of deaths
_SPANS = 16  # points on the curve of a game
_MOST_PLOTTED = 6  # human games


class CeilingsAlone(Director):
    """Each choice is a random one of those under its ceiling."""

    def __init__(self, seed: int) -> None:
        super().__init__(STATES, PARTS, seed=seed)

    def _choose(self, index: int, state: int) -> int:
        return self._stream.below(self._learnt[index]["ceiling"] + 1)

    def _learn(self, wave: Mapping[str, Any]) -> None:
        pass


class FrozenDirector(Director):
    """Goes on choosing by what a director has learnt so far."""

    def finish_wave(self, number: int, state: int) -> None:
        del self._queue[number]


class PapersDirector(Director):
    """A Markov decision process for each part, with no ceilings, at settings tuned for it."""

    ALPHA1, ALPHA2, BONUS, DISCOUNT, SWEEPS = 0.8, 0.85, 0.01, 0.5, 4

    def __init__(self, seed: int) -> None:
        super().__init__(STATES, PARTS, Learning(death_penalty=40), seed=seed)
        self._rewards = [np.zeros((STATES, len(part.choices))) for part in PARTS]
        # A choice that is untried in a state is taken to leave the player there.
        self._counts = [1e-9 * np.eye(STATES)[:, None] + each[..., None] for each in self._rewards]
        self._values = np.zeros((len(PARTS), STATES))

    def _choose(self, index: int, state: int) -> int:
        rewards, counts = self._rewards[index], self._counts[index]
        transitions = counts / counts.sum(axis=2, keepdims=True)
        for _ in range(self.SWEEPS):  # from the last wave's values
            q_values = rewards + self.DISCOUNT * (transitions @ self._values[index])
            self._values[index] = q_values.max(axis=1)
        best = np.flatnonzero(q_values[state] == self._values[index, state])
        choice = int(best[self._stream.below(len(best))])
        rewards += self.BONUS * (np.arange(rewards.shape[1]) != choice)
        return choice

    def finish_wave(self, number: int, state: int) -> None:
        wave = self._queue.pop(number)
        reward = self._design.learning.reward(wave["close_calls"], wave["deaths"])
        kept = np.where(np.arange(STATES) == wave["state"], self.ALPHA1, self.ALPHA2)
        for index, choice in enumerate(wave["choices"]):
            rewards = self._rewards[index]
            rewards[:, choice] = rewards[:, choice] * kept + reward * (1 - kept)
            self._counts[index][wave["state"], choice, state] += 1


DIRECTORS = {"director": SOURCES["director"], "paper": PapersDirector, "ceilings": CeilingsAlone}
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
        findings["changes"][name] = follow(pairs, around_change)
    return findings | {"metrics": _metrics(findings)}


def play(player: Player, arm: str, ticks: int) -> Trace:
    game = DirectedGame(player.seed, ARMS[arm], _ENDLESS_LIVES)
    game.fly(Autopilot(player.ability, player.seed), ticks)
    return game.trace()


def _compare_arms(players: Sequence[Player], ticks: int) -> dict[str, Any]:
    games = {arm: [play(player, arm, ticks) for player in players] for arm in ARMS}
    return {
        "arms": {arm: summary(traces) for arm, traces in games.items()},
        "lead": {arm: lead(games["director"], games[arm]) for arm in ARMS if arm != "director"},
        "times_random": ratio_of_ratios(*_tallies(games["director"]), *_tallies(games["random"])),
        "easing": {arm: easing(games[arm], games["random"]) for arm in (*DIRECTORS, "random")},
        "example": by_wave(games["director"][0]),
    }


def _metrics(findings: Mapping[str, Any]) -> dict[str, float | None]:
    estimates = {}
    for tier, found in findings["tiers"].items():
        estimates[f"{tier}_reward_over_ceilings"] = found["lead"]["ceilings"]
        estimates[f"{tier}_times_random"] = found["times_random"]
        estimates[f"{tier}_easing"] = found["easing"]["director"]["times_random"]
    for name, found in findings["changes"].items():
        estimates[f"{name}_enemies"] = found["against"]["unchanged"]["enemies"]
        estimates[f"{name}_resisting"] = found["against"]["unchanged"]["resisting"]
    return {key: estimate and estimate["value"] for key, estimate in estimates.items()}


# What is measured of games.


def summary(traces: Sequence[Trace]) -> dict[str, Estimate | None]:
    """The reward is a mean over players. Other rates are pooled: all deaths over all minutes."""
    close_calls, deaths = _tallies(traces)
    minutes = [trace.ticks / MINUTE for trace in traces]
    enemies = [trace.enemies for trace in traces]
    return {
        "reward": mean_score(list(map(reward_per_minute, traces))),
        "close_calls_per_minute": paired_ratio(close_calls, minutes),
        "deaths_per_minute": paired_ratio(deaths, minutes),
        "enemies_per_minute": paired_ratio(enemies, minutes),
    }


def lead(ours: Sequence[Trace], theirs: Sequence[Trace]) -> Estimate:
    """The paired difference in reward a minute."""
    pairs = zip(ours, theirs, strict=True)
    return mean_score([reward_per_minute(a) - reward_per_minute(b) for a, b in pairs])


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


def around_deaths(trace: Trace) -> np.ndarray:
    """Intensities by death and offset, for deaths that have a full window on both sides."""
    values = np.array([intensity(wave.action) for wave in trace.waves], float)
    # The last wave is cut short by the end of the game.
    centres = range(-BEFORE[0], len(values) - 1 - AFTER[-1])
    deadly = np.array([centre for centre in centres if trace.waves[centre].deaths], int)
    return values[deadly[:, None] + OFFSETS]


def after_and_before(traces: Sequence[Trace]) -> tuple[np.ndarray, np.ndarray]:
    """For each player, the sums over their deaths of the mean after, and of the mean before."""
    sums = np.array([around_deaths(trace).sum(axis=0) for trace in traces])
    return sums[:, len(BEFORE) :].mean(axis=1), sums[:, : len(BEFORE)].mean(axis=1)


def easing(traces: Sequence[Trace], control: Sequence[Trace]) -> dict[str, Any]:
    """Hard waves kill, so even random ones seem to ease off: hence the `control`."""
    windows = np.concatenate([around_deaths(trace) for trace in traces])
    ours, theirs = after_and_before(traces), after_and_before(control)
    return {
        "deaths": len(windows),
        "curve": windows.mean(axis=0).tolist() if len(windows) else [],
        "after_over_before": paired_ratio(*ours),
        "times_random": ratio_of_ratios(*ours, *theirs),
    }


def by_wave(trace: Trace) -> dict[str, list[float]]:
    """What the paper plots of a game, and how hard its waves were."""
    return {
        "intensity": [intensity(wave.action) for wave in trace.waves],
        "close_calls": [wave.close_calls for wave in trace.waves],
        "deaths": [wave.deaths for wave in trace.waves],
    }


def _tallies(traces: Sequence[Trace]) -> tuple[list[int], list[int]]:
    return [trace.close_calls for trace in traces], [trace.deaths for trace in traces]


# Does the director follow a player who changes in the middle of a game?


def _armed(player: Player, weapon: int) -> Player:
    return replace(player, favourite=Weapon(weapon % len(Weapon)))


def play_branches(player: Player, changed: Player, ticks: int) -> dict[str, Trace]:
    """Plays `ticks` of one game, and then as many again in each of three ways.

    They are: with the changed player, with the player as they were, and with the changed player
    and a director that has stopped learning.
    """
    trunk = DirectedGame(player.seed, ARMS["director"], _ENDLESS_LIVES)
    pilot = Autopilot(player.ability, player.seed)
    trunk.fly(pilot, ticks)
    traces = {}
    for branch in BRANCHES:
        game, heir = copy.deepcopy((trunk, pilot))
        if branch != "unchanged":
            heir.ability = changed.ability
        if branch == "frozen":
            game.source = FrozenDirector.from_json(cast(Director, game.source).to_json())
        game.fly(heir, ticks)
        traces[branch] = game.trace()
    return traces


def follow(pairs: Sequence[tuple[Player, Player]], ticks: int) -> dict[str, Any]:
    """Every figure but the curves is of the play after the change."""
    games = [play_branches(*pair, ticks) for pair in pairs]
    weapons = [changed.favourite for _, changed in pairs]
    after = {branch: [since(game[branch], ticks) for game in games] for branch in BRANCHES}
    return {
        "curves": {branch: _curve([game[branch] for game in games]) for branch in BRANCHES},
        "against": {
            control: _compare(after["changed"], after[control], weapons) for control in BRANCHES[1:]
        },
    }


def _compare(
    ours: Sequence[Trace], theirs: Sequence[Trace], weapons: Sequence[Weapon]
) -> dict[str, Estimate | None]:
    """Ratios of two rates, and differences in reward and in enemies that resist `weapons`."""
    ratios = {
        name: ratio_of_ratios(
            *([getattr(it, key) for it in arm] for arm in (ours, theirs) for key in (name, "ticks"))
        )
        for name in ("enemies", "close_calls")
    }
    games = zip(ours, theirs, weapons, strict=True)
    resisting = [share_resisting(a, weapon) - share_resisting(b, weapon) for a, b, weapon in games]
    return ratios | {"reward": lead(ours, theirs), "resisting": mean_score(resisting)}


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
