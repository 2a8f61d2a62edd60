"""A person's game of Tetris or of the shooter, from its first tick to its record."""

import secrets
import uuid
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args

from levelcast.adapt import shooter_rules, tetris_rules
from levelcast.adapt.records import RECLASSIFY, ArcadeRecord
from levelcast.adapt.shooter import (
    SOURCES,
    DirectedGame,
    ShooterRecord,
    Source,
    describe_enemy,
    intensity,
)
from levelcast.adapt.skill import ClusterModel, SkillModel
from levelcast.adapt.skill_help import RATES, SkillHelp
from levelcast.adapt.tetris import Tetris, TetrisRecord, columns_of
from levelcast.adapt.tetris_bot import default_model
from levelcast.core.errors import LevelcastError
from levelcast.studio.guards import ConflictError, NotFoundError
from levelcast.studio.plays import MOST_PLAYS

Json = dict[str, Any]
TetrisMode = Literal["help", "reclassify", "plain"]


class Play(ABC):
    game: Tetris | DirectedGame
    rules: ModuleType  # with the game's `Key` and `TICKS_PER_SECOND`
    number: int | None = None  # in the blind study

    def __init__(self, participant: str, folder: Path) -> None:
        self.id, self.participant, self.folder = uuid.uuid4().hex, participant, folder
        self.seed = secrets.randbits(48)
        self.result: Json | None = None  # once it has ended and is saved
        self._tick = self._saved_tick = 0

    @abstractmethod
    def _record(self) -> ArcadeRecord | None:
        """None if nothing has happened yet that is worth one."""

    @abstractmethod
    def _summary(self) -> Json: ...

    @classmethod
    def controls(cls) -> Json:
        keys = {key.name.lower(): int(key) for key in cls.rules.Key}
        return {"ticks_per_second": cls.rules.TICKS_PER_SECOND, "keys": keys}

    def view(self) -> Json:
        frame = self.game.frame()
        return {"id": self.id, "tick": self._tick, "frame": frame, "result": self.result}

    def advance(self, first_tick: int, keys: Sequence[int]) -> None:
        """Ticks that were played already are skipped, so a request can be sent again."""
        if self.result:
            return
        if max(keys, default=0) > (most := sum(self.rules.Key)):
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
        self.result = self.result or {"saved": self._write(None), **self._summary()}

    def rate(self, rating: int) -> None:
        if self.number:
            raise ConflictError("this game is part of a study", remedy="Rate it through the study")
        if not self.result:
            raise ConflictError("this game is not over", remedy="End it first")
        if not self._write(rating):
            raise ConflictError("this game was too short to be saved", remedy="Play another")

    def _write(self, rating: int | None) -> str | None:
        """The name of the file, if there was anything to write."""
        record = self._record()
        return record.rated(rating).write(self.folder).name if record else None


class TetrisPlay(Play):
    """In the blind study, nothing that it answers says whether help is on."""

    game: Tetris
    rules = tetris_rules

    def __init__(
        self, participant: str, folder: Path, mode: TetrisMode, model: SkillModel | None
    ) -> None:
        super().__init__(participant, folder)
        model = None if mode == "plain" else model or default_model()
        self.game = Tetris(
            self.seed, model, reclassify=RECLASSIFY if mode == "reclassify" else None
        )

    @classmethod
    def prepare(cls, model: SkillModel | None) -> Json:
        """Compiles all that play needs, as a stall at the first help would show."""
        model = model or default_model()
        game = Tetris(0, model)
        game.advance([tetris_rules.Key.HARD_DROP])
        game.piece_merits(look_ahead=True)
        game.frame()
        rates = dict(zip(model.tiers, RATES, strict=True))
        # Only Lora's vote has a choice between judging once and judging again.
        modes = get_args(TetrisMode) if isinstance(model, ClusterModel) else ("help", "plain")
        return cls.controls() | {"modes": modes, "rates": rates}

    def view(self) -> Json:
        game = self.game
        given = {"tier": game.tier, "pieces": sum(row < game.pieces for row in game.chosen)}
        return super().view() | {"help": given if game.helped and not self.number else None}

    def _record(self) -> TetrisRecord | None:
        if not self.game.pieces:
            return None
        return TetrisRecord.of(self.game, participant=self.participant, number=self.number)

    def _summary(self) -> Json:
        return {"pieces": self.game.pieces}


class ShooterPlay(Play):
    game: DirectedGame
    rules = shooter_rules

    def __init__(self, participant: str, folder: Path, source: Source) -> None:
        super().__init__(participant, folder)
        self._source, self.game = source, DirectedGame(self.seed, SOURCES[source])

    @classmethod
    def prepare(cls) -> Json:
        """Compiles all that play needs."""
        firing = [shooter_rules.Key.FIRE] * 2 * shooter_rules.TICKS_PER_SECOND
        DirectedGame(0, SOURCES["director"]).advance(firing)
        enemies = list(map(describe_enemy, shooter_rules.Enemy))
        return cls.controls() | {"modes": list(SOURCES), "enemies": enemies}

    def _record(self) -> ShooterRecord | None:
        if not (trace := self.game.trace()).waves:
            return None
        who, source = self.participant, self._source
        return ShooterRecord(
            id=self.id, participant=who, seed=self.seed, source=source, trace=trace
        )

    def _summary(self) -> Json:
        waves = self.game.trace().waves
        return {"waves": [{"intensity": intensity(it.action), "deaths": it.deaths} for it in waves]}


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


def load_model(path: Path) -> SkillModel:
    """Refused now if it cannot help in Tetris, and not in the middle of somebody's study."""
    model = SkillModel.load(path)
    try:
        columns_of(model.features)
        SkillHelp(model)
    except LevelcastError as error:
        raise error.in_file(path) from None
    return model
