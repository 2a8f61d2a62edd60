"""A game in progress, as one record."""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from levelcast.games.arcade.shooter.kinds import HEIGHT, TICKS_PER_SECOND, Weapon

World: TypeAlias = Any
Hazard: TypeAlias = Any
Shot: TypeAlias = Any

MOST_HAZARDS, MOST_SHOTS = 512, 32
RECENT = 5 * TICKS_PER_SECOND  # how far back the player's habits are read
BULLET = -1  # the kind of a hazard that is no enemy
SHIP_RADIUS, SHIP_SPEED = 8.0, 5.0
HOME_X, HOME_Y = 100.0, HEIGHT / 2


class Pass(IntEnum):
    """How far a hazard is on its way to being a close call."""

    FAR = 0
    NEAR = 1
    SPENT = 2  # it has counted, or never will


def numbers(kind: type, *names: str) -> list[tuple]:
    return [(name, kind) for name in names]


HAZARD = np.dtype(
    numbers(np.float64, "x", "y", "vx", "vy", "radius", "health", "phase")
    + numbers(np.int64, "kind", "wave", "route", "reload", "slowed", "passing"),
    align=True,
)
SHOT = np.dtype([*numbers(np.float64, "x", "y", "vy"), ("weapon", np.int64)], align=True)
WORLD = np.dtype(
    [
        *numbers(np.float64, "x", "y"),
        *numbers(np.int64, "tick", "lives", "safe", "weapon", "reload"),
        *numbers(np.int64, "score", "close_calls", "deaths"),
        *numbers(np.int64, "next_wave", "wave_ended", "hazard_count", "shot_count"),
        ("hazards", HAZARD, MOST_HAZARDS),
        ("shots", SHOT, MOST_SHOTS),
        # Rings, by tick.
        ("recent_distance", np.float64, RECENT),
        ("recent_weapon", np.int64, RECENT),
    ],
    align=True,
)


def new_world(lives: int) -> np.ndarray:
    """An array of one world, which is how compiled code is handed it."""
    worlds = np.zeros(1, WORLD)
    worlds["x"], worlds["y"], worlds["lives"] = HOME_X, HOME_Y, lives
    worlds["weapon"] = worlds["recent_weapon"] = Weapon.PELLET
    worlds["next_wave"] = TICKS_PER_SECOND
    return worlds
