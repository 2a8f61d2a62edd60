"""The player's ship and its shots."""

from levelcast.core.compiled import helper
from levelcast.games.arcade.shooter.kinds import ENEMIES, HEIGHT, WEAPONS, WIDTH, Key, Weapon
from levelcast.games.arcade.shooter.world import (
    BULLET,
    MOST_SHOTS,
    RECENT,
    SHIP_RADIUS,
    SHIP_SPEED,
    Shot,
    World,
)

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
