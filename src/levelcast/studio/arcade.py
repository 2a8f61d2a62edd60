"""A person's game of Tetris or of the shooter, from its first tick to its record."""

import secrets
import uuid
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, get_args

from levelcast.adapt.records import RECLASSIFY
from levelcast.adapt.shooter import (
    SOURCES,
    DirectedGame,
    ShooterRecord,
    Source,
    intensity,
    write_shooter_record,
)
from levelcast.adapt.shooter_rules import (
    ENEMIES,
    NO_WEAPON,
    SHOOTER_TICKS_PER_SECOND,
    Enemy,
    ShooterKey,
    Weapon,
)
from levelcast.adapt.skill import RATES, SkillHelp, SkillModel
from levelcast.adapt.tetris import HelpedGame, TetrisRecord, columns_of, write_tetris_record
from levelcast.adapt.tetris_bot import default_model
from levelcast.adapt.tetris_rules import TICKS_PER_SECOND, Key
from levelcast.core.errors import LevelcastError
from levelcast.studio.guards import ConflictError, NotFoundError
from levelcast.studio.plays import MOST_PLAYS

# A person's game, from its first tick to its record.


Json = dict[str, Any]


class TickedGame(Protocol):
    @property
    def over(self) -> bool: ...
    def advance(self, ticks: Sequence[int], /) -> None: ...
    def frame(self) -> Json: ...


class Play(ABC):
    keys: ClassVar[dict[str, int]]
    game: TickedGame

    def __init__(self, participant: str, folder: Path) -> None:
        self.id, self.participant, self.folder = uuid.uuid4().hex, participant, folder
        self.seed = secrets.randbits(48)
        self.result: Json | None = None  # once it has ended and is saved
        self._tick = self._saved_tick = 0

    @abstractmethod
    def _write(self, rating: int | None) -> Path | None:
        """None if nothing has happened yet that is worth a record."""

    @abstractmethod
    def _summary(self, saved: Path | None) -> Json: ...

    def view(self) -> Json:
        frame = self.game.frame()
        return {"id": self.id, "tick": self._tick, "frame": frame, "result": self.result}

    def advance(self, first_tick: int, keys: Sequence[int]) -> None:
        """Ticks that were played already are skipped, so a request can be sent again."""
        if self.result:
            return
        if max(keys, default=0) > (most := sum(self.keys.values())):
            problem = f"{max(keys)} is no sum of this game's keys"
            raise LevelcastError(problem, place="keys", remedy=f"Send 0 to {most}")
        if first_tick > self._tick:
            problem = f"only {self._tick} ticks have been played"
            raise ConflictError(problem, place="tick", remedy="Send those that are missing first")
        unplayed = keys[self._tick - first_tick :]
        self.game.advance(unplayed)
        self._tick += len(unplayed)
        if self.game.over:
            self.end()

    def save(self) -> None:
        """Only if there is more to save, or a record that was withdrawn would come back."""
        if not self.result and self._tick > self._saved_tick:
            self._write(None)
            self._saved_tick = self._tick

    def end(self) -> None:
        """If the record cannot be written, the game stays open for another try."""
        self.result = self.result or self._summary(self._write(None))

    def rate(self, rating: int) -> None:
        if not self.result:
            raise ConflictError("this game is not over", remedy="End it first")
        if not self._write(rating):
            raise ConflictError("this game was too short to be saved", remedy="Play another")


# Tetris in the arcade.


TetrisMode = Literal["help", "reclassify", "plain"]


def load_model(path: Path) -> SkillModel:
    """Refused now if it cannot help in Tetris, and not in the middle of somebody's study."""
    model = SkillModel.load(path)
    try:
        columns_of(model.features)
        SkillHelp(model)
    except LevelcastError as error:
        raise error.in_file(path) from None
    return model


def prepare_tetris(model: SkillModel | None) -> Json:
    """Compile all that play needs, and describe the game. A stall at the first help would show."""
    model = model or default_model()
    rehearsal = HelpedGame(0, model)
    rehearsal.advance([Key.HARD_DROP])
    rehearsal.piece_merits(look_ahead=True)
    rehearsal.frame()
    return {
        "ticks_per_second": TICKS_PER_SECOND,
        "keys": TetrisPlay.keys,
        "modes": get_args(TetrisMode),
        "rates": dict(zip(model.tiers, RATES, strict=True)),
    }


class TetrisPlay(Play):
    keys: ClassVar = {name.lower(): int(key) for name, key in Key.__members__.items()}
    game: HelpedGame
    number: int | None = None  # in the blind study

    def __init__(
        self, participant: str, folder: Path, mode: TetrisMode, model: SkillModel | None
    ) -> None:
        super().__init__(participant, folder)
        model = None if mode == "plain" else model or default_model()
        reclassify = RECLASSIFY if mode == "reclassify" else None
        self.game = HelpedGame(self.seed, model, reclassify=reclassify)

    def view(self) -> Json:
        return super().view() | {"help": self._help()}

    def _help(self) -> Json | None:
        game = self.game
        placed = sum(row < game.pieces for row in game.chosen)
        return {"tier": game.tier, "pieces": placed} if game.helped else None

    def _write(self, rating: int | None) -> Path | None:
        if not self.game.pieces:
            return None
        record = TetrisRecord.of(self.game, participant=self.participant, number=self.number)
        return write_tetris_record(self.folder, record.rated(rating))

    def _summary(self, saved: Path | None) -> Json:
        return {"saved": saved and saved.name, "pieces": self.game.pieces}


class BlindPlay(TetrisPlay):
    """A game of the study. Nothing that it answers says whether help is on."""

    def __init__(
        self,
        participant: str,
        folder: Path,
        mode: TetrisMode,
        model: SkillModel | None,
        number: int,
    ) -> None:
        super().__init__(participant, folder, mode, model)
        self.number = number

    def rate(self, rating: int) -> None:
        raise ConflictError("this game is part of a study", remedy="Rate it through the study")

    def _help(self) -> None:
        return None


# The shooter in the arcade.


def prepare_shooter() -> Json:
    """Compile all that play needs, and describe the game."""
    DirectedGame.start(0, "director").advance([ShooterKey.FIRE] * 2 * SHOOTER_TICKS_PER_SECOND)
    return {
        "ticks_per_second": SHOOTER_TICKS_PER_SECOND,
        "keys": ShooterPlay.keys,
        "modes": SOURCES,
        "enemies": [_described(kind) for kind in Enemy],
    }


def _described(kind: Enemy) -> Json:
    traits = ENEMIES[kind]
    resists = None if traits.resists == NO_WEAPON else Weapon(traits.resists).name.lower()
    return {"kind": kind.name.lower(), "resists": resists}


class ShooterPlay(Play):
    keys: ClassVar = {name.lower(): int(key) for name, key in ShooterKey.__members__.items()}
    game: DirectedGame

    def __init__(self, participant: str, folder: Path, source: Source) -> None:
        super().__init__(participant, folder)
        self._source = source
        self.game = DirectedGame.start(self.seed, source)

    def _write(self, rating: int | None) -> Path | None:
        if not (trace := self.game.trace()).waves:
            return None
        record = ShooterRecord(
            id=self.id,
            participant=self.participant,
            seed=self.seed,
            source=self._source,
            rating=rating,
            trace=trace,
        )
        return write_shooter_record(self.folder, record)

    def _summary(self, saved: Path | None) -> Json:
        waves = [
            {"intensity": intensity(wave.action), "deaths": wave.deaths}
            for wave in self.game.trace().waves
        ]
        return {"saved": saved and saved.name, "waves": waves}


# The games that are being played.


class ArcadePlays:
    """When there are too many, the one left alone the longest is saved and forgotten."""

    def __init__(self) -> None:
        self._plays: OrderedDict[str, Play] = OrderedDict()

    def __iter__(self) -> Iterator[Play]:
        return iter(self._plays.values())

    def add(self, play: Play) -> Play:
        if len(self._plays) >= MOST_PLAYS:
            next(iter(self)).save()
            self._plays.popitem(last=False)
        self._plays[play.id] = play
        return play

    def get(self, key: str) -> Play:
        if key not in self._plays:
            raise NotFoundError("the studio no longer has this game", remedy="Start another")
        self._plays.move_to_end(key)
        return self._plays[key]
