"""Enemies and their bullets: how they enter, fly and fire."""

import math

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.arcade.shooter.kinds import ENEMIES, HEIGHT, WIDTH, Formation, Route
from levelcast.games.arcade.shooter.world import BULLET, MOST_HAZARDS, Hazard, Pass, World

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
