"""Does the director follow a player who changes in the middle of a game?

One game is played up to the change, and then goes on in three ways: with the changed player, with
the player as they were, and with the changed player and a director that has stopped learning.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from levelcast.adapt.director.design import Learning
from levelcast.adapt.director.director import Director
from levelcast.adapt_study.shooter.directed_game import DirectedGame
from levelcast.adapt_study.shooter.measures import MINUTE, ratio_of_ratios, summary
from levelcast.adapt_study.shooter.players import Player
from levelcast.adapt_study.shooter.records import Trace
from levelcast.adapt_study.shooter.sources import FrozenDirector
from levelcast.adapt_study.shooter.waves import attack_of
from levelcast.calibration.intervals import Estimate, mean_score
from levelcast.games.arcade.shooter.autopilot import Autopilot
from levelcast.games.arcade.shooter.kinds import ENEMIES, Weapon

_ENDLESS_LIVES = 10**6  # so that every player lives to see the change
BRANCHES = ("changed", "unchanged", "frozen")
_SPANS = 16  # points on the curve of a game


class Change(NamedTuple):
    tier: str
    before_and_after: Callable[[Player], tuple[Player, Player]]


def _opposite_skill(player: Player) -> tuple[Player, Player]:
    return player, replace(player, skill=1 - player.skill)


def _fan_to_orb(player: Player) -> tuple[Player, Player]:
    """Under random waves, an average player dies least with the fan and most with the orb."""
    return replace(player, favourite=Weapon.FAN), replace(player, favourite=Weapon.ORB)


def _next_weapon(player: Player) -> tuple[Player, Player]:
    """Over all players, gains and losses cancel, so the waves should stay as they were."""
    return player, replace(player, favourite=Weapon((player.favourite + 1) % len(Weapon)))


CHANGES = {
    "improves": Change("newbie", _opposite_skill),
    "worsens": Change("expert", _opposite_skill),
    "worse_weapon": Change("average", _fan_to_orb),
    "next_weapon": Change("average", _next_weapon),
}


def play_branches(source: str, player: Player, changed: Player, ticks: int) -> dict[str, Trace]:
    """Each trace has the same first `ticks`, and as many again of its own."""
    trunk = DirectedGame.start(player.seed, source, _ENDLESS_LIVES)
    pilot = Autopilot(player.ability, player.seed)
    trunk.fly(pilot, ticks)
    traces = {}
    for branch in BRANCHES:
        game, heir = copy.deepcopy((trunk, pilot))
        if branch != "unchanged":
            heir.ability = changed.ability
        if branch == "frozen":
            game.source = FrozenDirector(cast(Director, game.source))
        game.fly(heir, ticks)
        traces[branch] = game.trace()
    return traces


def follow(source: str, change: Change, players: Sequence[Player], ticks: int) -> dict[str, Any]:
    """Every figure but the curves is of the play after the change."""
    pairs = list(map(change.before_and_after, players))
    games = [play_branches(source, *pair, ticks) for pair in pairs]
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
    kinds = [kind for wave in trace.waves for kind in attack_of(wave.action).enemies]
    return sum(ENEMIES[kind].resists == weapon for kind in kinds) / len(kinds)


def _curve(traces: Sequence[Trace]) -> list[float]:
    """Enemies sent a minute, in equal spans of the game."""
    waves, ticks = [wave for trace in traces for wave in trace.waves], traces[0].ticks
    counts = [int(wave.action["count"]) for wave in waves]
    sent, _ = np.histogram([wave.tick for wave in waves], _SPANS, (0, ticks), weights=counts)
    return (sent / len(traces) * _SPANS * MINUTE / ticks).tolist()
