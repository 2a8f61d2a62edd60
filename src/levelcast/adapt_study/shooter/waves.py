"""The shooter in the director's terms: twelve states, and the parts of a wave."""

import bisect
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from levelcast.adapt.director.design import Part
from levelcast.games.arcade.shooter.kinds import Attack, Enemy, Formation, Route, Weapon

MOVEMENT_BANDS = (0.5, 0.75)  # their borders, as shares of flying at full speed all the time
STATES = len(Weapon) * (len(MOVEMENT_BANDS) + 1)
ENEMY_PARTS = ("enemy_1", "enemy_2", "enemy_3")


def _names(kinds: type[IntEnum]) -> tuple[str, ...]:
    return tuple(kind.name.lower() for kind in kinds)


PARTS = (
    Part(name="formation", choices=_names(Formation)),
    Part(name="path", choices=_names(Route)),
    Part(name="count", choices=(3, 4, 6, 8, 10, 12), graded=True),
    *(Part(name=name, choices=_names(Enemy)) for name in ENEMY_PARTS),
    Part(name="gap", choices=(7, 5, 4, 3, 2), graded=True),  # seconds
)


def state_of(weapon: Weapon, movement: float) -> int:
    return weapon * (len(MOVEMENT_BANDS) + 1) + bisect.bisect(MOVEMENT_BANDS, movement)


def attack_of(action: Mapping[str, Any]) -> Attack:
    first, second, third = (Enemy[action[part].upper()] for part in ENEMY_PARTS)
    return Attack(
        formation=Formation[action["formation"].upper()],
        route=Route[action["path"].upper()],
        count=action["count"],
        enemies=(first, second, third),
        gap=action["gap"],
    )


def intensity(action: Mapping[str, Any]) -> float:
    """Enemies a second. Being fixed when a wave is chosen, it owes nothing to the player's luck."""
    return action["count"] / action["gap"]
