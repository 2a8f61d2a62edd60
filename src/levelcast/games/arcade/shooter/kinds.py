"""What the shooter is made of. Distances are in pixels, and times in ticks."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple

TICKS_PER_SECOND = 30
WIDTH, HEIGHT = 640, 360
LIVES = 8


class Key(IntFlag):
    """A tick's input is the sum of the keys that are held."""

    UP = 1
    DOWN = 2
    LEFT = 4
    RIGHT = 8
    FIRE = 16
    WEAPON_1 = 32
    WEAPON_2 = 64
    WEAPON_3 = 128
    WEAPON_4 = 256


class Weapon(IntEnum):
    PELLET = 0
    FAN = 1  # three shots that spread
    ORB = 2  # slow, wide and strong
    FROST = 3  # slows what it hits


class Enemy(IntEnum):
    DRONE = 0
    DART = 1
    SHELL = 2
    GUNNER = 3
    BOMBER = 4


class Formation(IntEnum):
    LINE = 0
    WALL = 1
    WEDGE = 2
    STAIRS = 3
    PINCER = 4


class Route(IntEnum):
    """A wave's path across the field."""

    STRAIGHT = 0
    WEAVE = 1
    SWEEP = 2  # diagonally, bouncing off the edges
    CHASE = 3  # towards the ship's height, until it is near


class WeaponTraits(NamedTuple):
    damage: float
    reload: int
    speed: float
    radius: float
    side_shots: int  # on each side of the straight one


class EnemyTraits(NamedTuple):
    health: float
    speed: float
    radius: float
    bullets: int  # in a volley
    resists: int  # a weapon, or NO_WEAPON
    points: int


NO_WEAPON = -1

WEAPONS = (
    WeaponTraits(damage=2.0, reload=6, speed=14.0, radius=3.0, side_shots=0),
    WeaponTraits(damage=2.0, reload=13, speed=11.0, radius=3.0, side_shots=1),
    WeaponTraits(damage=6.0, reload=20, speed=8.0, radius=9.0, side_shots=0),
    WeaponTraits(damage=2.0, reload=8, speed=12.0, radius=5.0, side_shots=0),
)
ENEMIES = (
    EnemyTraits(health=4.0, speed=3.0, radius=10.0, bullets=0, resists=NO_WEAPON, points=10),
    EnemyTraits(health=2.0, speed=5.5, radius=8.0, bullets=0, resists=3, points=20),
    EnemyTraits(health=8.0, speed=2.4, radius=14.0, bullets=0, resists=0, points=30),
    EnemyTraits(health=4.0, speed=2.8, radius=10.0, bullets=1, resists=1, points=40),
    EnemyTraits(health=6.0, speed=2.4, radius=12.0, bullets=3, resists=2, points=50),
)


@dataclass(frozen=True)
class Attack:
    """A wave, as the game needs it."""

    formation: Formation
    route: Route
    count: int
    enemies: tuple[Enemy, Enemy, Enemy]  # its members are of these in turn
    gap: float  # seconds until the next wave is due
