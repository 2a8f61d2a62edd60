"""What is kept of a game: its waves, and for a person's game, who played and what they thought."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from levelcast.adapt.director.design import Choice
from levelcast.adapt_study.record_file import Rating, read_record_folder
from levelcast.adapt_study.shooter.sources import Source
from levelcast.adapt_study.shooter.waves import PARTS, STATES
from levelcast.core.documents import Model
from levelcast.core.files import write_json
from levelcast.core.formats import ARCADE_RECORD_FORMAT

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


def write_record(folder: Path, record: ShooterRecord) -> Path:
    """A record with the same id is replaced, which is how a rating is added."""
    path = folder / f"{record.id}.json"
    write_json(path, record.model_dump(mode="json"))
    return path


def read_records(folder: Path) -> tuple[list[ShooterRecord], list[str]]:
    return read_record_folder(ShooterRecord, folder, game_of=lambda record: record.id)
