"""A game of the shooter with a source of waves, and its record."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, StringConstraints, field_validator

from levelcast.adapt import shooter_rules as rules
from levelcast.adapt.director import Choice, Director, Part, Wave
from levelcast.adapt.records import ArcadeRecord, Rating
from levelcast.adapt.shooter_bot import Autopilot, fly
from levelcast.adapt.shooter_rules import BULLET, ENEMIES, LIVES, Enemy, Formation, Route, Weapon
from levelcast.adapt.stream import Stream
from levelcast.core.documents import Model
from levelcast.core.formats import ARCADE_RECORD_FORMAT
from levelcast.core.seeds import stable_hash


def _names(kinds: type[IntEnum]) -> tuple[str, ...]:
    return tuple(kind.name.lower() for kind in kinds)


# The shooter in the director's terms: twelve states, and the parts of a wave.
MOVEMENT_BANDS = (0.5, 0.75)  # their borders, as shares of flying at full speed all the time
FACTORS = (len(Weapon), len(MOVEMENT_BANDS) + 1)
STATES = FACTORS[0] * FACTORS[1]
ENEMY_PARTS = ("enemy_1", "enemy_2", "enemy_3")  # a wave's members are of these in turn
PARTS = (
    Part(name="formation", choices=_names(Formation)),
    Part(name="path", choices=_names(Route)),
    Part(name="count", choices=(3, 4, 6, 8, 10, 12), graded=True),
    Part(name="enemy_1", choices=_names(Enemy)),
    *(Part(name=name, choices=_names(Enemy), like="enemy_1") for name in ENEMY_PARTS[1:]),
    Part(name="gap", choices=(7, 5, 4, 3, 2), graded=True, pace=True),  # seconds
)
_WEAPON_NAMES = _names(Weapon)

Action = Mapping[str, Any]  # a choice for each of PARTS
Count = Annotated[int, Field(ge=0, le=10**9)]


def state_of(weapon: Weapon, movement: float) -> int:
    return weapon * FACTORS[1] + bisect.bisect(MOVEMENT_BANDS, movement)


def enemies_of(action: Action) -> list[Enemy]:
    return [Enemy[action[part].upper()] for part in ENEMY_PARTS]


def intensity(action: Action) -> float:
    """Enemies a second. Being fixed when a wave is chosen, it owes nothing to how the wave goes."""
    return action["count"] / action["gap"]


class RandomWaves:
    """Any wave that the director could send, whatever came of the last.

    `grade` gives, for a wave's number, the index of the choice in every graded part.
    """

    def __init__(self, seed: int, grade: Callable[[int], int] | None = None) -> None:
        self._stream, self._grade, self._started = Stream(seed), grade, 0

    def start_wave(self, state: int) -> Wave:
        wave = Wave(self._started, {part.name: self._choose(part) for part in PARTS})
        self._started += 1
        return wave

    def report(self, *, close_calls: int, deaths: int) -> None:
        pass

    def finish_wave(self, number: int, state: int) -> None:
        pass

    def _choose(self, part: Part) -> Choice:
        if part.graded and self._grade:
            return part.choices[min(self._grade(self._started), len(part.choices) - 1)]
        return part.choices[self._stream.below(len(part.choices))]


WaveSource = Callable[[int], Director | RandomWaves]  # from a seed
Source = Literal["director", "random", "fixed"]
SOURCES: dict[str, WaveSource] = {
    "director": lambda seed: Director(STATES, PARTS, factors=FACTORS, seed=seed),
    "random": RandomWaves,
    # One script for everybody, in which waves grow and quicken after every ten.
    "fixed": lambda seed: RandomWaves(0, grade=lambda number: number // 10),
}


class DirectedGame:
    """The shooter joined to a source of waves."""

    def __init__(self, seed: int, source: WaveSource, lives: int = LIVES) -> None:
        self.source = source(stable_hash(seed, "waves"))
        self._shooter = Shooter(seed, lives)
        self._waves: list[dict[str, Any]] = []  # each one's `tick`, `state` and `action`
        self._tallies: list[Tally] = []  # at the start of each
        self._reported = self._shooter.tally

    @property
    def over(self) -> bool:
        return self._shooter.over

    def advance(self, inputs: Sequence[int]) -> None:
        """Play one tick for each input, which is a sum of `Key`s. Any after the end are ignored."""
        while len(inputs) and not self.over:
            inputs = inputs[self._shooter.play(inputs) :]
            self._update_waves()

    def fly(self, pilot: Autopilot, ticks: int) -> None:
        while ticks and not self.over:
            ticks -= fly(self._shooter.worlds, pilot.minds, pilot.ability, ticks)
            self._update_waves()

    def frame(self) -> dict[str, Any]:
        return self._shooter.frame() | {"wave": len(self._waves)}

    def trace(self) -> "Trace":
        shooter = self._shooter
        ends = [*self._tallies, shooter.tally][1:]
        waves = tuple(
            PlayedWave(**wave, **end.since(start))
            for wave, start, end in zip(self._waves, self._tallies, ends, strict=True)
        )
        return Trace(ticks=shooter.tick, score=shooter.score, finished=self.over, waves=waves)

    def _update_waves(self) -> None:
        shooter = self._shooter
        ended = shooter.take_ended_waves()
        if not ended and not shooter.wave_due:
            return  # or the director's sums would depend on how the inputs were batched
        self.source.report(**shooter.tally.since(self._reported))
        self._reported = shooter.tally
        state = state_of(*shooter.habits())
        for number in ended:
            self.source.finish_wave(number, state)
        if shooter.wave_due:
            number, action = self.source.start_wave(state)
            shooter.send(number, action)
            self._waves.append({"tick": shooter.tick, "state": state, "action": action})
            self._tallies.append(shooter.tally)


class Tally(NamedTuple):
    close_calls: int
    deaths: int

    def since(self, earlier: "Tally") -> dict[str, Any]:
        return {key: now - then for key, now, then in zip(self._fields, self, earlier, strict=True)}


class Shooter:
    """The compiled game. Play pauses when a wave has ended or is due, until the caller acts."""

    def __init__(self, seed: int, lives: int = LIVES) -> None:
        self._seed, self.worlds = seed, rules.new_world(lives)
        self._under_way: list[int] = []

    @property
    def world(self) -> np.void:
        return self.worlds[0]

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
        return rules.play(self.worlds, np.array(inputs, np.int64))

    def send(self, number: int, action: Action) -> None:
        """A wave's height follows from the seed and its number, whatever came before it."""
        height = stable_hash(self._seed, "wave", number) / 2**64
        kinds = np.resize(np.array(enemies_of(action), np.int64), action["count"])
        formation, route = Formation[action["formation"].upper()], Route[action["path"].upper()]
        rules.launch(self.worlds, number, int(formation), int(route), kinds, height)
        self.world["next_wave"] = self.tick + round(action["gap"] * rules.TICKS_PER_SECOND)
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
        return weapon, float(self.world["recent_distance"].sum()) / (
            rules.RECENT * rules.SHIP_SPEED
        )

    def frame(self) -> dict[str, Any]:
        """What there is to draw, as JSON data. Positions are of centres, and y grows downwards."""
        world = self.world
        visible = [each for each in self._hazards if each["x"] - each["radius"] < rules.WIDTH]
        ship = {"radius": rules.SHIP_RADIUS, "safe": bool(world["safe"])}
        return {
            "width": rules.WIDTH,
            "height": rules.HEIGHT,
            "over": self.over,
            **{key: int(world[key]) for key in ("tick", "lives", "score", "close_calls")},
            "weapon": _WEAPON_NAMES[world["weapon"]],
            "weapons": list(_WEAPON_NAMES),
            "ship": _rounded(world, ("x", "y")) | ship,
            "enemies": [_enemy(each) for each in visible if each["kind"] != BULLET],
            "bullets": [_rounded(each) for each in visible if each["kind"] == BULLET],
            "shots": [_shot(shot) for shot in world["shots"][: world["shot_count"]]],
        }

    @property
    def _hazards(self) -> np.ndarray:
        return self.world["hazards"][: self.world["hazard_count"]]


def describe_enemy(kind: int) -> dict[str, Any]:
    resists = ENEMIES[kind].resists
    weapon = None if resists == rules.NO_WEAPON else _WEAPON_NAMES[resists]
    return {"kind": Enemy(kind).name.lower(), "resists": weapon}


def _rounded(thing: np.void, keys: Sequence[str] = ("x", "y", "vx", "vy", "radius")) -> dict:
    return {key: round(float(thing[key]), 1) for key in keys}


def _enemy(enemy: np.void) -> dict[str, Any]:
    health = round(float(enemy["health"]) / ENEMIES[enemy["kind"]].health, 2)
    condition = {"health": health, "slowed": bool(enemy["slowed"])}
    return _rounded(enemy) | describe_enemy(enemy["kind"]) | condition


def _shot(shot: np.void) -> dict[str, Any]:
    traits, name = rules.WEAPONS[shot["weapon"]], _WEAPON_NAMES[shot["weapon"]]
    of_weapon = {"radius": traits.radius, "vx": traits.speed, "weapon": name}
    return _rounded(shot, ("x", "y", "vy")) | of_weapon


class PlayedWave(Model):
    """Close calls and deaths are those from this wave's start until the next one's."""

    tick: Count
    state: Annotated[int, Field(ge=0, lt=STATES)]
    action: dict[str, Choice]
    close_calls: Count
    deaths: Count

    @field_validator("action")
    @classmethod
    def _check_action(cls, action: dict[str, Choice]) -> dict[str, Choice]:
        for part in PARTS:
            if action.get(part.name) not in part.choices:
                choices = ", ".join(map(str, part.choices))
                raise ValueError(f"has no {part.name} that the game knows. Use one of: {choices}")
        return action


class Trace(Model):
    ticks: Count
    score: Count
    finished: bool  # the last life was lost
    waves: tuple[PlayedWave, ...]

    @property
    def close_calls(self) -> int:
        return sum(wave.close_calls for wave in self.waves)

    @property
    def deaths(self) -> int:
        return sum(wave.deaths for wave in self.waves)

    @property
    def enemies(self) -> int:
        return sum(int(wave.action["count"]) for wave in self.waves)


class ShooterRecord(ArcadeRecord):
    format: int = ARCADE_RECORD_FORMAT
    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")]
    participant: Annotated[str, StringConstraints(max_length=200)]
    seed: int
    source: Source
    rating: Rating | None = None
    trace: Trace

    @property
    def name(self) -> str:
        return self.id
