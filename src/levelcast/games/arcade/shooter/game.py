"""The shooter as Python sees it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from levelcast.core.seeds import stable_hash
from levelcast.games.arcade.shooter import hazards, rules
from levelcast.games.arcade.shooter.autopilot import Autopilot, fly
from levelcast.games.arcade.shooter.kinds import (
    ENEMIES,
    HEIGHT,
    LIVES,
    NO_WEAPON,
    TICKS_PER_SECOND,
    WEAPONS,
    WIDTH,
    Attack,
    Enemy,
    Weapon,
)
from levelcast.games.arcade.shooter.world import BULLET, RECENT, SHIP_RADIUS, SHIP_SPEED, new_world

_WEAPON_NAMES = [weapon.name.lower() for weapon in Weapon]


class Tally(NamedTuple):
    close_calls: int
    deaths: int

    def since(self, earlier: "Tally") -> "Tally":
        return Tally(self.close_calls - earlier.close_calls, self.deaths - earlier.deaths)


class Shooter:
    """Play stops short when a wave has ended or is due, until the caller has seen to it."""

    def __init__(self, seed: int, lives: int = LIVES) -> None:
        self._seed = seed
        self._worlds = new_world(lives)
        self._under_way: list[int] = []

    @property
    def world(self) -> np.void:
        return self._worlds[0]

    @property
    def tick(self) -> int:
        return int(self.world["tick"])

    @property
    def score(self) -> int:
        return int(self.world["score"])

    @property
    def tally(self) -> Tally:
        return Tally(int(self.world["close_calls"]), int(self.world["deaths"]))

    @property
    def over(self) -> bool:
        return not self.world["lives"]

    @property
    def wave_due(self) -> bool:
        return not self.over and self.tick >= self.world["next_wave"]

    def play(self, inputs: Sequence[int]) -> int:
        """Returns how many of the inputs were used."""
        return rules.play(self._worlds, np.array(inputs, np.int64))

    def fly(self, pilot: Autopilot, ticks: int) -> int:
        """Returns how many of the ticks were played."""
        return fly(self._worlds, pilot.minds, pilot.ability, ticks)

    def send(self, number: int, attack: Attack) -> None:
        """A wave's height follows from the seed and its number, whatever came before it."""
        height = stable_hash(self._seed, "wave", number) / 2**64
        kinds = np.resize(np.array(attack.enemies, np.int64), attack.count)
        formation, route = int(attack.formation), int(attack.route)
        hazards.launch(self._worlds, number, formation, route, kinds, height)
        self.world["next_wave"] = self.tick + round(attack.gap * TICKS_PER_SECOND)
        self._under_way.append(number)

    def take_ended_waves(self) -> list[int]:
        """Those whose last enemy or bullet has gone since the last call."""
        self.world["wave_ended"] = 0
        left = set(self._hazards["wave"].tolist())
        ended = [number for number in self._under_way if number not in left]
        self._under_way = [number for number in self._under_way if number in left]
        return ended

    def habits(self) -> tuple[Weapon, float]:
        """Of the last seconds: the weapon held longest, and the distance as a share of the most."""
        weapon = Weapon(int(np.bincount(self.world["recent_weapon"]).argmax()))
        return weapon, float(self.world["recent_distance"].sum()) / (RECENT * SHIP_SPEED)

    def frame(self) -> dict[str, Any]:
        """What there is to draw, as JSON data. Positions are of centres, and y grows downwards."""
        world = self.world
        visible = [hazard for hazard in self._hazards if hazard["x"] - hazard["radius"] < WIDTH]
        return {
            "width": WIDTH,
            "height": HEIGHT,
            "over": self.over,
            **{key: int(world[key]) for key in ("tick", "lives", "score", "close_calls")},
            "weapon": _WEAPON_NAMES[world["weapon"]],
            "weapons": list(_WEAPON_NAMES),
            "ship": _disc(world, SHIP_RADIUS) | {"safe": bool(world["safe"])},
            "enemies": [_enemy(each) for each in visible if each["kind"] != BULLET],
            "bullets": [_hazard(each) for each in visible if each["kind"] == BULLET],
            "shots": [_shot(shot) for shot in world["shots"][: world["shot_count"]]],
        }

    @property
    def _hazards(self) -> np.ndarray:
        return self.world["hazards"][: self.world["hazard_count"]]


def _disc(thing: np.void, radius: float) -> dict[str, Any]:
    return _rounded(thing, "x", "y") | {"radius": float(radius)}


def _rounded(thing: np.void, *keys: str) -> dict[str, Any]:
    return {key: round(float(thing[key]), 1) for key in keys}


def _hazard(hazard: np.void) -> dict[str, Any]:
    return _rounded(hazard, "x", "y", "vx", "vy", "radius")


def _enemy(enemy: np.void) -> dict[str, Any]:
    traits = ENEMIES[enemy["kind"]]
    return _hazard(enemy) | {
        "kind": Enemy(enemy["kind"]).name.lower(),
        "health": round(float(enemy["health"]) / traits.health, 2),
        "slowed": bool(enemy["slowed"]),
        "resists": None if traits.resists == NO_WEAPON else _WEAPON_NAMES[traits.resists],
    }


def _shot(shot: np.void) -> dict[str, Any]:
    traits, name = WEAPONS[shot["weapon"]], _WEAPON_NAMES[shot["weapon"]]
    return _disc(shot, traits.radius) | {
        "vx": traits.speed,
        "vy": float(shot["vy"]),
        "weapon": name,
    }
