"""Simulated players of the shooter, who press keys late and on an imperfect view of the field."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from levelcast.adapt.shooter_rules import (
    BULLET,
    DOWN,
    ENEMIES,
    FIRE,
    HEIGHT,
    HOME_X,
    LEFT,
    MOST_HAZARDS,
    RIGHT,
    SHIP_RADIUS,
    SHIP_SPEED,
    UP,
    WEAPON_1,
    WEAPONS,
    WIDTH,
    Weapon,
    World,
    heading,
    numbers,
    paused,
    tick,
    within_field,
)
from levelcast.core.compiled import entry_point, helper
from levelcast.core.seeds import generator, stable_hash

Mind: TypeAlias = Any

SKILLS = {"newbie": (0.0, 0.2), "average": (0.4, 0.6), "expert": (0.8, 1.0)}
LONGEST_REACTION = 31
GLANCE, RETHINK = 3, 45  # ticks between looks at the field, and between choices of weapon and aim
HORIZON, STRIDE = 18, 2  # how far ahead a move is imagined, and in what steps
MOVES = (0, UP, DOWN, LEFT, RIGHT, UP | LEFT, UP | RIGHT, DOWN | LEFT, DOWN | RIGHT)
# What a pilot minds, where a certain collision costs about 1 at each step that it is imagined.
OFF_TARGET, FROM_HOME, NEW_KEYS = 0.002, 0.0008, 0.02


class Ability(NamedTuple):
    reaction: int  # ticks from seeing to pressing, up to LONGEST_REACTION
    blur: float  # the standard error of a position as seen
    aim_error: float  # the standard error of the height aimed at
    weapon_sense: float  # the chance of noticing that a target resists the weapon
    favourite: int  # the weapon that is used otherwise
    caution: float  # the clearance below which a hazard is felt as a risk


@dataclass(frozen=True)
class Player:
    """One number, skill, sets how quick, sharp-eyed and accurate a player is."""

    seed: int  # of their game and their slips, in every arm of an experiment
    skill: float  # from 0 to 1
    favourite: Weapon
    caution: float  # a matter of style, which is not tied to skill

    @property
    def ability(self) -> Ability:
        return Ability(
            reaction=round(self._between(14, 6)),  # 470 to 200 ms
            blur=self._between(16.0, 3.0),
            aim_error=self._between(30.0, 4.0),
            weapon_sense=self._between(0.0, 0.9),
            favourite=int(self.favourite),
            caution=self.caution,
        )

    def _between(self, worst: float, best: float) -> float:
        return worst + (best - worst) * self.skill


def draw_players(tier: str, count: int, *, seed: int, purpose: str) -> list[Player]:
    players = []
    for number in range(count):
        key = (seed, "shooter", purpose, tier, number)
        random = generator(*key, "traits")
        skill, caution = random.uniform(*SKILLS[tier]), random.uniform(18.0, 30.0)
        players.append(Player(stable_hash(*key), skill, Weapon(number % len(Weapon)), caution))
    return players


SIGHTING = np.dtype(numbers(np.float64, "x", "y", "vx", "vy", "radius"), align=True)
MIND = np.dtype(
    [
        ("random", np.uint64),
        ("aim_offset", np.float64),
        *numbers(np.int64, "move", "weapon", "seen_count"),
        ("pending", np.int64, LONGEST_REACTION + 1),  # keys on their way, in a ring by tick
        ("seen", SIGHTING, MOST_HAZARDS),
    ],
    align=True,
)


class Autopilot:
    def __init__(self, ability: Ability, seed: int) -> None:
        self.ability = ability
        self.minds = np.zeros(1, MIND)
        self.minds["random"] = seed


@entry_point
def fly(worlds: np.ndarray, minds: np.ndarray, ability: Ability, ticks: int) -> int:
    """As `shooter_rules.play`, with the pilot's keys for inputs."""
    world, mind, played = worlds[0], minds[0], 0
    ring = len(mind.pending)
    while played < ticks and not paused(world):
        if world.tick % RETHINK == 0:
            _rethink(world, mind, ability)
        if world.tick % GLANCE == 0:
            mind.move = _best_move(world, mind, ability)
        keys = mind.move | FIRE | WEAPON_1 << mind.weapon
        mind.pending[(world.tick + ability.reaction) % ring] = keys
        tick(world, mind.pending[world.tick % ring])
        played += 1
    return played


@helper
def _uniform(mind: Mind) -> float:
    """Knuth's linear congruential generator, of which the top bits are good."""
    mind.random = mind.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (mind.random >> np.uint64(11)) * 2.0**-53


@helper
def _noise(mind: Mind) -> float:
    """Bell-shaped, with mean 0 and standard deviation 1."""
    return 2 * (_uniform(mind) + _uniform(mind) + _uniform(mind)) - 3


@helper
def _target(world: World) -> int:
    """The enemy ahead that is easiest to line up with, or -1."""
    best, least = -1, math.inf
    for index in range(world.hazard_count):
        enemy = world.hazards[index]
        effort = enemy.x + 2 * abs(enemy.y - world.y)
        if enemy.kind != BULLET and world.x + 80 < enemy.x < WIDTH and effort < least:
            best, least = index, effort
    return best


@helper
def _rethink(world: World, mind: Mind, ability: Ability) -> None:
    mind.aim_offset = ability.aim_error * _noise(mind)
    mind.weapon = ability.favourite
    target = _target(world)
    notices = _uniform(mind) < ability.weapon_sense
    if notices and target >= 0 and ENEMIES[world.hazards[target].kind].resists == mind.weapon:
        mind.weapon = (mind.weapon + 1) % len(WEAPONS)


@helper
def _best_move(world: World, mind: Mind, ability: Ability) -> int:
    x, y = world.x, world.y  # where the keys that are on their way will leave the ship
    for ahead in range(ability.reaction):
        vx, vy = heading(mind.pending[(world.tick + ahead) % len(mind.pending)])
        x, y = within_field(x + vx, y + vy)
    _look(world, mind, ability, x, y)
    target = _target(world)
    goal = (world.hazards[target].y if target >= 0 else HEIGHT / 2) + mind.aim_offset
    best, least = 0, math.inf
    for move in MOVES:
        vx, vy = heading(move)
        next_x, next_y = within_field(x + GLANCE * vx, y + GLANCE * vy)
        cost = OFF_TARGET * abs(next_y - goal) + FROM_HOME * abs(next_x - HOME_X)
        cost += NEW_KEYS * (move != mind.move) + _risk(mind, ability.caution, x, y, vx, vy)
        if cost < least:
            best, least = move, cost
    return best


@helper
def _look(world: World, mind: Mind, ability: Ability, x: float, y: float) -> None:
    """Note where the near hazards would be after the reaction time, if they flew straight."""
    mind.seen_count = 0
    for index in range(world.hazard_count):
        hazard, seen = world.hazards[index], mind.seen[mind.seen_count]
        seen.x = hazard.x + ability.reaction * hazard.vx
        seen.y = hazard.y + ability.reaction * hazard.vy
        half = HORIZON / 2
        across, down = seen.x + half * hazard.vx - x, seen.y + half * hazard.vy - y
        if hazard.x < WIDTH and across**2 + down**2 < (1.8 * HORIZON * SHIP_SPEED) ** 2:
            seen.x += ability.blur * _noise(mind)
            seen.y += ability.blur * _noise(mind)
            seen.vx, seen.vy, seen.radius = hazard.vx, hazard.vy, hazard.radius
            mind.seen_count += 1


@helper
def _risk(mind: Mind, caution: float, x: float, y: float, vx: float, vy: float) -> float:
    """How near to hazards a move would come if it were kept up. Sooner weighs more."""
    risk = 0.0
    for ahead in range(STRIDE, HORIZON + 1, STRIDE):
        ship_x, ship_y = within_field(x + ahead * vx, y + ahead * vy)
        for index in range(mind.seen_count):
            seen = mind.seen[index]
            across, down = seen.x + ahead * seen.vx - ship_x, seen.y + ahead * seen.vy - ship_y
            reach = SHIP_RADIUS + seen.radius + caution
            if across**2 + down**2 < reach**2:
                intrusion = (reach - math.sqrt(across**2 + down**2)) / caution
                risk += intrusion**2 * 2 * STRIDE / (ahead + STRIDE)
    return risk
