"""The shooter in the arcade."""

from pathlib import Path
from typing import ClassVar

from levelcast.adapt_study.shooter.directed_game import DirectedGame
from levelcast.adapt_study.shooter.records import ShooterRecord, write_record
from levelcast.adapt_study.shooter.sources import SOURCES, Source
from levelcast.adapt_study.shooter.waves import intensity
from levelcast.games.arcade.shooter.kinds import (
    ENEMIES,
    NO_WEAPON,
    TICKS_PER_SECOND,
    Enemy,
    Key,
    Weapon,
)
from levelcast.studio.arcade.play import Json, Play


def prepare() -> Json:
    """Compile all that play needs, and describe the game."""
    DirectedGame.start(0, "director").advance([Key.FIRE] * 2 * TICKS_PER_SECOND)
    return {
        "ticks_per_second": TICKS_PER_SECOND,
        "keys": ShooterPlay.keys,
        "modes": SOURCES,
        "enemies": [_described(kind) for kind in Enemy],
    }


def _described(kind: Enemy) -> Json:
    traits = ENEMIES[kind]
    resists = None if traits.resists == NO_WEAPON else Weapon(traits.resists).name.lower()
    return {"kind": kind.name.lower(), "resists": resists}


class ShooterPlay(Play):
    keys: ClassVar = {name.lower(): int(key) for name, key in Key.__members__.items()}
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
        return write_record(self.folder, record)

    def _summary(self, saved: Path | None) -> Json:
        waves = [
            {"intensity": intensity(wave.action), "deaths": wave.deaths}
            for wave in self.game.trace().waves
        ]
        return {"saved": saved and saved.name, "waves": waves}
