"""A game of the shooter with a source of waves, and its record."""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol, Self, get_args

import numpy as np
from pydantic import Field, StringConstraints, field_validator

from levelcast.adapt import shooter_rules
from levelcast.adapt.director import Choice, Director, Learning, Part, Wave
from levelcast.adapt.records import Rating, read_record_folder
from levelcast.adapt.shooter_bot import Autopilot, fly
from levelcast.adapt.shooter_rules import (
    BULLET,
    ENEMIES,
    HEIGHT,
    LIVES,
    NO_WEAPON,
    RECENT,
    SHIP_RADIUS,
    SHIP_SPEED,
    SHOOTER_TICKS_PER_SECOND,
    WEAPONS,
    WIDTH,
    Attack,
    Enemy,
    Formation,
    Route,
    Weapon,
    new_world,
)
from levelcast.adapt.stream import Stream
from levelcast.core.documents import Model
from levelcast.core.files import write_json
from levelcast.core.formats import ARCADE_RECORD_FORMAT
from levelcast.core.seeds import stable_hash

# The shooter as Python sees it.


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
        return shooter_rules.play(self._worlds, np.array(inputs, np.int64))

    def fly(self, pilot: Autopilot, ticks: int) -> int:
        """Returns how many of the ticks were played."""
        return fly(self._worlds, pilot.minds, pilot.ability, ticks)

    def send(self, number: int, attack: Attack) -> None:
        """A wave's height follows from the seed and its number, whatever came before it."""
        height = stable_hash(self._seed, "wave", number) / 2**64
        kinds = np.resize(np.array(attack.enemies, np.int64), attack.count)
        formation, route = int(attack.formation), int(attack.route)
        shooter_rules.launch(self._worlds, number, formation, route, kinds, height)
        self.world["next_wave"] = self.tick + round(attack.gap * SHOOTER_TICKS_PER_SECOND)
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


# The shooter in the director's terms: twelve states, and the parts of a wave.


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


# Where waves come from: the director, or something to compare it with.


Source = Literal["director", "random", "fixed"]
SOURCES: tuple[Source, ...] = get_args(Source)

_STAGE = 10  # waves of the fixed script between steps in count and pace


class WaveSource(Protocol):
    def start_wave(self, state: int) -> Wave: ...
    def report(self, *, close_calls: int, deaths: int) -> None: ...
    def finish_wave(self, number: int, state: int) -> None: ...


class _Deaf:
    """Takes no notice of how its waves go."""

    def report(self, *, close_calls: int, deaths: int) -> None:
        return

    def finish_wave(self, number: int, state: int) -> None:
        return


class _Baseline(_Deaf, ABC):
    _started = 0

    @abstractmethod
    def _choose(self, part: Part) -> Choice: ...

    def start_wave(self, state: int) -> Wave:
        wave = Wave(self._started, {part.name: self._choose(part) for part in PARTS})
        self._started += 1
        return wave


class RandomWaves(_Baseline):
    """Any wave that the director could send, each as likely as the next."""

    def __init__(self, seed: int) -> None:
        self._stream = Stream(seed)

    def _choose(self, part: Part) -> Choice:
        return part.choices[self._stream.below(len(part.choices))]


class GentleWaves(RandomWaves):
    """Random, but always the fewest enemies at the longest gap: what mere ease achieves."""

    def _choose(self, part: Part) -> Choice:
        return part.choices[0] if part.graded else super()._choose(part)


class FixedWaves(_Baseline):
    """One script for everybody: waves grow and quicken by stages, and the other parts vary."""

    def __init__(self) -> None:
        self._script = Stream(0)

    def _choose(self, part: Part) -> Choice:
        if part.graded:
            return part.choices[min(self._started // _STAGE, len(part.choices) - 1)]
        return part.choices[self._script.below(len(part.choices))]


class FrozenDirector(_Deaf):
    """Goes on choosing by what a director has learnt so far."""

    def __init__(self, director: Director) -> None:
        state = director.to_json()
        state["learning"]["bonus"] = 0
        self._director = Director.from_json(state)

    def start_wave(self, state: int) -> Wave:
        return self._director.start_wave(state)


class CeilingsAlone(Director):
    """Every reward is zero, so each choice is drawn by lot from those under its ceiling."""

    def __init__(self, seed: int) -> None:
        super().__init__(STATES, PARTS, Learning(death_penalty=0, wave_cost=0, bonus=0), seed=seed)

    def report(self, *, close_calls: int = 0, deaths: int = 0) -> None:
        super().report(deaths=deaths)


def shooter_director(seed: int) -> Director:
    return Director(STATES, PARTS, seed=seed)


def papers_director(seed: int) -> Director:
    """As published, with no part graded. It does best with settings of its own."""
    parts = [part.model_copy(update={"graded": False}) for part in PARTS]
    return Director(STATES, parts, Learning(death_penalty=40, alpha1=0.8, alpha2=0.85), seed=seed)


# Each takes a seed. People play against those of `Source`.
DIRECTORS: dict[str, Callable[[int], Director]] = {
    "director": shooter_director,
    "paper": papers_director,
    "ceilings": CeilingsAlone,
}
ARMS: dict[str, Callable[[int], WaveSource]] = {
    **DIRECTORS,
    "random": RandomWaves,
    "fixed": lambda _: FixedWaves(),
    "gentle": GentleWaves,
}


# What is kept of a game: its waves, and for a person's game, who played and what they thought.


Count = Annotated[int, Field(ge=0, le=10**9)]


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


class ShooterRecord(Model):
    format: int = ARCADE_RECORD_FORMAT
    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")]
    participant: Annotated[str, StringConstraints(max_length=200)]
    seed: int
    source: Source
    rating: Rating | None = None
    trace: Trace


def write_shooter_record(folder: Path, record: ShooterRecord) -> Path:
    """A record with the same id is replaced, which is how a rating is added."""
    path = folder / f"{record.id}.json"
    write_json(path, record.model_dump(mode="json"))
    return path


def read_records(folder: Path) -> tuple[list[ShooterRecord], list[str]]:
    return read_record_folder(ShooterRecord, folder, game_of=lambda record: record.id)


# The shooter joined to a source of waves.


class _Start(NamedTuple):
    tick: int
    state: int
    action: dict[str, Choice]
    tally: Tally


class DirectedGame:
    def __init__(self, seed: int, source: WaveSource, lives: int = LIVES) -> None:
        self.source = source
        self._shooter = Shooter(seed, lives)
        self._starts: list[_Start] = []
        self._reported = self._shooter.tally

    @classmethod
    def start(cls, seed: int, source: str, lives: int = LIVES) -> Self:
        """`source` is a name in `ARMS`."""
        return cls(seed, ARMS[source](stable_hash(seed, "waves")), lives)

    @property
    def over(self) -> bool:
        return self._shooter.over

    def advance(self, inputs: Sequence[int]) -> None:
        """Play one tick for each input, which is a sum of `Key`s. Any after the end are ignored."""
        while len(inputs) and not self.over:
            inputs = inputs[self._shooter.play(inputs) :]
            self._see_to_waves()

    def fly(self, pilot: Autopilot, ticks: int) -> None:
        while ticks and not self.over:
            ticks -= self._shooter.fly(pilot, ticks)
            self._see_to_waves()

    def frame(self) -> dict[str, Any]:
        return self._shooter.frame() | {"wave": len(self._starts)}

    def trace(self) -> Trace:
        tallies = [start.tally for start in self._starts] + [self._shooter.tally]
        waves = tuple(
            PlayedWave(tick=tick, state=state, action=action, **after.since(before)._asdict())
            for (tick, state, action, before), after in zip(self._starts, tallies[1:], strict=True)
        )
        shooter = self._shooter
        return Trace(ticks=shooter.tick, score=shooter.score, finished=self.over, waves=waves)

    def _see_to_waves(self) -> None:
        shooter = self._shooter
        ended = shooter.take_ended_waves()
        if not ended and not shooter.wave_due:
            return  # or the director's sums would depend on how the inputs were batched
        self.source.report(**shooter.tally.since(self._reported)._asdict())
        self._reported = shooter.tally
        state = state_of(*shooter.habits())
        for number in ended:
            self.source.finish_wave(number, state)
        if shooter.wave_due:
            number, action = self.source.start_wave(state)
            shooter.send(number, attack_of(action))
            self._starts.append(_Start(shooter.tick, state, action, shooter.tally))
