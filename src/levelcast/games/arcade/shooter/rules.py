"""One tick of the game, for people and autopilots alike."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.arcade.shooter.hazards import move_hazards
from levelcast.games.arcade.shooter.kinds import HEIGHT, TICKS_PER_SECOND
from levelcast.games.arcade.shooter.ship import fire, move_shots, steer
from levelcast.games.arcade.shooter.world import SHIP_RADIUS, Hazard, Pass, World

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
