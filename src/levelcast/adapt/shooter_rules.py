"""The rules of the shooter, compiled. Distances are in pixels, and times in ticks."""

import math
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from levelcast.core.compiled import entry_point, helper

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


# A game in progress, as one record.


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


# Enemies and their bullets: how they enter, fly and fire.


SPACING = 30.0  # between the members of a formation
EDGE = 10.0  # how near to the top or bottom an enemy's centre comes
WEAVE_SPEED, WEAVE_TICKS = 2.5, 70
SWEEP_SPEED, CHASE_SPEED = 1.8, 1.4
POINT_BLANK = 110.0  # nearer than this, an enemy neither chases nor fires
BULLET_RADIUS, BULLET_SPEED, VOLLEY_ANGLE = 4.0, 5.0, 0.25
RELOAD = 100


@entry_point
def launch(
    worlds: np.ndarray, wave: int, formation: int, route: int, kinds: np.ndarray, height: float
) -> None:
    """Line a wave up beyond the right edge. `height` runs from 0, the top, to 1."""
    world, count = worlds[0], len(kinds)
    _, outermost = _place(formation, 0, count)
    margin = min(abs(outermost) + EDGE, HEIGHT / 2)
    # Half of the outer members may bunch at an edge, so that the edges are no refuge.
    middle = margin / 2 + height * (HEIGHT - margin)
    for member in range(min(count, MOST_HAZARDS - world.hazard_count)):
        behind, below = _place(formation, member, count)
        traits = ENEMIES[kinds[member]]
        y = min(max(middle + below, EDGE), HEIGHT - EDGE)
        enemy = _add(world, wave, WIDTH + traits.radius + behind, y, traits.radius)
        enemy.kind, enemy.route, enemy.health = kinds[member], route, traits.health
        enemy.vx, enemy.vy = -traits.speed, 0.0
        enemy.phase = 0.0 if y < HEIGHT / 2 else math.pi  # so that it sets off inwards
        enemy.reload = 15 + member * 37 % 60  # staggered


@helper
def _place(formation: int, member: int, count: int) -> tuple[float, float]:
    """How far a member is behind the front, and below the middle."""
    offset = (member - (count - 1) / 2) * SPACING
    if formation == Formation.LINE:
        return member * SPACING, 0.0
    if formation == Formation.WALL:
        return member % 2 * 2 * SPACING, offset  # in two ranks, with room to slip through
    if formation == Formation.WEDGE:
        return 1.5 * abs(offset), 0.7 * offset
    if formation == Formation.STAIRS:
        return 1.2 * member * SPACING, 0.7 * offset
    return member // 2 * SPACING, (member % 2 - 0.5) * 3 * SPACING


@helper
def _add(world: World, wave: int, x: float, y: float, radius: float) -> Hazard:
    hazard = world.hazards[world.hazard_count]
    world.hazard_count += 1
    hazard.wave, hazard.x, hazard.y, hazard.radius = wave, x, y, radius
    hazard.slowed, hazard.passing = 0, Pass.FAR.value
    return hazard


@helper
def move_hazards(world: World) -> None:
    for index in range(world.hazard_count):
        hazard = world.hazards[index]
        if hazard.kind != BULLET and hazard.x < WIDTH and hazard.health > 0:
            _follow_route(world, hazard)
            _fire(world, hazard)
        hazard.x += hazard.vx
        hazard.y += hazard.vy


@helper
def _follow_route(world: World, enemy: Hazard) -> None:
    pace = 0.5 if enemy.slowed else 1.0
    enemy.slowed = max(enemy.slowed - 1, 0)
    climb = 0.0
    if enemy.route == Route.WEAVE:
        enemy.phase += pace * math.tau / WEAVE_TICKS
        climb = WEAVE_SPEED * math.sin(enemy.phase)
    elif enemy.route == Route.SWEEP:
        if not EDGE < enemy.y < HEIGHT - EDGE:
            enemy.phase = 0.0 if enemy.y < HEIGHT / 2 else math.pi
        climb = -SWEEP_SPEED if enemy.phase else SWEEP_SPEED
    elif enemy.route == Route.CHASE and enemy.x - world.x > POINT_BLANK:
        climb = min(max(world.y - enemy.y, -CHASE_SPEED), CHASE_SPEED)
    enemy.vx = -pace * ENEMIES[enemy.kind].speed
    enemy.vy = min(max(pace * climb, EDGE - enemy.y), HEIGHT - EDGE - enemy.y)


@helper
def _fire(world: World, enemy: Hazard) -> None:
    bullets = ENEMIES[enemy.kind].bullets
    enemy.reload -= 1
    if not bullets or enemy.reload > 0 or enemy.x - world.x <= POINT_BLANK:
        return
    enemy.reload = RELOAD
    aim = math.atan2(world.y - enemy.y, world.x - enemy.x)
    for number in range(min(bullets, MOST_HAZARDS - world.hazard_count)):
        angle = aim + (number - (bullets - 1) / 2) * VOLLEY_ANGLE
        bullet = _add(world, enemy.wave, enemy.x, enemy.y, BULLET_RADIUS)
        bullet.kind, bullet.health = BULLET, 1.0
        bullet.vx, bullet.vy = BULLET_SPEED * math.cos(angle), BULLET_SPEED * math.sin(angle)


# The player's ship and its shots.


UP, DOWN, LEFT, RIGHT, FIRE, WEAPON_1 = (int(key) for key in list(Key)[:6])
FURTHEST_RIGHT = 0.75 * WIDTH  # so that no enemy enters on top of the ship
RESISTED = 0.25  # the share of its damage that a resisted shot does
SLOW_TICKS = 45
SPREAD = 2.0  # a side shot's speed up or down


@helper
def heading(keys: int) -> tuple[float, float]:
    """The ship's velocity, which is no faster on a diagonal."""
    across = int(keys & RIGHT != 0) - int(keys & LEFT != 0)
    down = int(keys & DOWN != 0) - int(keys & UP != 0)
    speed = SHIP_SPEED * 0.5**0.5 if across and down else SHIP_SPEED
    return across * speed, down * speed


@helper
def within_field(x: float, y: float) -> tuple[float, float]:
    return min(max(x, SHIP_RADIUS), FURTHEST_RIGHT), min(max(y, SHIP_RADIUS), HEIGHT - SHIP_RADIUS)


@helper
def steer(world: World, keys: int) -> None:
    vx, vy = heading(keys)
    x, y = within_field(world.x + vx, world.y + vy)
    world.recent_distance[world.tick % RECENT] = ((x - world.x) ** 2 + (y - world.y) ** 2) ** 0.5
    world.x, world.y = x, y
    for weapon in range(len(WEAPONS)):
        if keys & (WEAPON_1 << weapon):
            world.weapon = weapon
    world.recent_weapon[world.tick % RECENT] = world.weapon


@helper
def fire(world: World, keys: int) -> None:
    world.reload = max(world.reload - 1, 0)
    if world.reload or not keys & FIRE:
        return
    traits = WEAPONS[world.weapon]
    world.reload = traits.reload
    for side in range(-traits.side_shots, traits.side_shots + 1):
        if world.shot_count < MOST_SHOTS:
            shot = world.shots[world.shot_count]
            shot.x, shot.y, shot.vy, shot.weapon = world.x, world.y, side * SPREAD, world.weapon
            world.shot_count += 1


@helper
def move_shots(world: World) -> None:
    for index in range(world.shot_count - 1, -1, -1):
        shot = world.shots[index]
        shot.x += WEAPONS[shot.weapon].speed
        shot.y += shot.vy
        if shot.x > WIDTH or _strikes(world, shot):
            world.shot_count -= 1
            world.shots[index] = world.shots[world.shot_count]


@helper
def _strikes(world: World, shot: Shot) -> bool:
    traits = WEAPONS[shot.weapon]
    for index in range(world.hazard_count):
        enemy = world.hazards[index]
        reach = enemy.radius + traits.radius
        touches = (enemy.x - shot.x) ** 2 + (enemy.y - shot.y) ** 2 <= reach**2
        if not touches or enemy.kind == BULLET or enemy.health <= 0:
            continue
        resists = ENEMIES[enemy.kind].resists == shot.weapon
        enemy.health -= traits.damage * (RESISTED if resists else 1.0)
        if shot.weapon == Weapon.FROST and not resists:
            enemy.slowed = SLOW_TICKS
        if enemy.health <= 0:
            world.score += ENEMIES[enemy.kind].points
        return True
    return False


# One tick of the game, for people and autopilots alike.


CLOSE = 24.0  # the clearance within which a pass is a close call
SAFE_TICKS = 2 * TICKS_PER_SECOND
LONGEST_LULL = TICKS_PER_SECOND  # on an empty field, before the next wave is due


@entry_point
def play(worlds: np.ndarray, inputs: np.ndarray) -> int:
    """Play until the inputs run out or the waves need attention. Returns the ticks played."""
    world, played = worlds[0], 0
    while played < len(inputs) and not paused(world):
        tick(world, inputs[played])
        played += 1
    return played


@helper
def paused(world: World) -> bool:
    return world.lives == 0 or world.wave_ended != 0 or world.tick >= world.next_wave


@helper
def tick(world: World, keys: int) -> None:
    steer(world, keys)
    fire(world, keys)
    move_shots(world)
    move_hazards(world)
    _collide(world)
    _count_close_calls(world)
    _clear_away(world)
    world.safe = max(world.safe - 1, 0)
    world.tick += 1
    if not world.hazard_count:
        world.next_wave = min(world.next_wave, world.tick + LONGEST_LULL)


@helper
def _is_within(world: World, hazard: Hazard, clearance: float) -> bool:
    reach = SHIP_RADIUS + hazard.radius + clearance
    return (hazard.x - world.x) ** 2 + (hazard.y - world.y) ** 2 <= reach**2


@helper
def _is_gone(hazard: Hazard) -> bool:
    return hazard.health <= 0 or min(hazard.x, hazard.y, HEIGHT - hazard.y) < -hazard.radius


@helper
def _collide(world: World) -> None:
    for index in range(world.hazard_count):
        hazard = world.hazards[index]
        if not world.safe and hazard.health > 0 and _is_within(world, hazard, 0.0):
            hazard.health = 0.0
            world.lives -= 1
            world.deaths += 1
            world.safe = SAFE_TICKS + 1  # this tick is one of them


@helper
def _count_close_calls(world: World) -> None:
    """A pass counts when it is over, and only if the ship was at risk throughout and lived."""
    for index in range(world.hazard_count):
        hazard = world.hazards[index]
        near = _is_within(world, hazard, CLOSE)
        if near and hazard.passing == Pass.FAR:
            hazard.passing = Pass.NEAR.value
        if hazard.passing == Pass.NEAR and (world.safe or not near or _is_gone(hazard)):
            hazard.passing = Pass.SPENT.value
            world.close_calls += not world.safe


@helper
def _clear_away(world: World) -> None:
    for index in range(world.hazard_count - 1, -1, -1):
        if _is_gone(world.hazards[index]):
            wave = world.hazards[index].wave
            world.hazard_count -= 1
            world.hazards[index] = world.hazards[world.hazard_count]
            world.wave_ended |= not _is_under_way(world, wave)


@helper
def _is_under_way(world: World, wave: int) -> bool:
    for index in range(world.hazard_count):  # noqa: SIM110 (Numba compiles no generator)
        if world.hazards[index].wave == wave:
            return True
    return False
