"""What requests may carry, and the answer that other editors rely on."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from levelcast.core.documents import Model
from levelcast.studio.drafts import MOST_MOVES, Draft, read_draft

MOST_ATTEMPTS = 10_000

Word = Annotated[str, Field(min_length=1, max_length=200)]
Whole = Annotated[int, Field(ge=0, lt=2**31)]
MoveLimit = Annotated[int, Field(ge=1, le=MOST_MOVES)]


class LevelBody(Model):
    name: Word = "draft"  # seeds the luck, and places the level in the study's order
    document: dict[str, Any] | None = None
    text: str | None = None
    client: Word | None = None

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if (self.document is None) == (self.text is None):
            raise ValueError("give the level once, as `document` or as `text`")
        return self

    def draft(self) -> Draft:
        return read_draft(self.name, self.document or self.text or "")


class SeededBody(LevelBody):
    seed: Whole = 0


class ForecastBody(SeededBody):
    attempts: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)] | None = None


class LocksBody(Model):
    cells: tuple[Word, ...] = ()
    goals: tuple[Word, ...] = ()
    moves: tuple[MoveLimit, MoveLimit] | None = None


class TuneBody(SeededBody):
    target: Annotated[float, Field(gt=0, lt=1)]
    locks: LocksBody = LocksBody()
    edits: bool = True


class WatchBody(SeededBody):
    agent: Word | None = None
    attempt: Whole = 0


class PlayBody(LevelBody):
    seed: Whole | None = None


class MoveBody(Model):
    code: Whole


class SaveBody(Model):
    document: dict[str, Any]
    stamp: Word | None = None


class ForecastAnswer(Model):
    level: str
    version: str
    rate: float | None = None  # these three are null if the forecaster is uncalibrated
    low: float | None = None
    high: float | None = None
    difficulty: float | None = None  # and only then is this given
    attempts: int
    agent_rate: float
    errors: list[str]
    warnings: list[str]
