"""`tables`, `telemetry`, `splits` and `quality` in params.yaml."""

import codecs
import itertools
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order

DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal["point", "comma"]
EventKind = Literal["start", "win", "loss", "quit", "end", "ignore"]


def plain_name(name: str) -> str:
    """`Level ID`, `level-id` and `levelId` all become `level_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


class TableLayout(Model):
    """What is left unset is inferred from the file, or else refused as ambiguous."""

    # Ours: theirs. Several are joined by +, and None ignores a column that has our name.
    columns: dict[str, str | None] = Field(default_factory=dict)
    events: dict[str, EventKind] = Field(default_factory=dict)  # by an event's or outcome's name
    unfinished: Literal["loss", "censored"] = "loss"  # a start with no end
    # An end that follows a loss with no start between them, as when a player buys more moves.
    second_end: Literal["same_attempt", "new_attempt"] | None = None
    rows: Literal["oldest_first", "newest_first"] | None = None  # where times do not decide
    dates: DateOrder | None = None  # what 01/02/2024 means
    decimal: DecimalMark | None = None  # what 1.200 means
    encoding: str | None = None  # of text that is neither UTF-8, UTF-16 nor Windows-1252
    sheet: str | None = None  # where several of a workbook's could be the table
    query: str | None = None  # SQL that makes a table of attempts from the table `export`

    @field_validator("columns", mode="before")
    @classmethod
    def _join_lists(cls, columns: Any) -> Any:
        if not isinstance(columns, dict):
            return columns
        return {
            ours: "+".join(map(str, theirs)) if isinstance(theirs, list) else theirs
            for ours, theirs in columns.items()
        }

    @field_validator("columns")
    @classmethod
    def _plain_and_distinct(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        theirs = {name: plain_name(name) for name in columns.values() if name is not None}
        given = [theirs[name] for name in columns.values() if name is not None]
        for name, plain in theirs.items():
            if not plain or given.count(plain) > 1:
                raise ValueError(f"{name!r} must name a column, and be given only once")
        return {plain_name(ours): name for ours, name in columns.items()}

    @field_validator("events", mode="before")
    @classmethod
    def _names_as_text(cls, events: Any) -> Any:
        if not isinstance(events, dict):
            return events
        return {str(name).strip().casefold(): kind for name, kind in events.items()}

    @field_validator("dates", "decimal", "rows", mode="before")
    @classmethod
    def _any_spelling(cls, choice: Any) -> Any:
        if not isinstance(choice, str):
            return choice
        return {".": "point", ",": "comma"}.get(choice, plain_name(choice))

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "".encode(encoding)  # unlike a look-up, this refuses codecs that are not for text
        except (LookupError, ValueError):
            raise ValueError(f"{encoding!r} is not an encoding. Try cp1251 or cp932") from None
        return codecs.lookup(encoding).name

    def with_options(
        self,
        columns: Sequence[str] | None = None,
        events: Sequence[str] | None = None,
        **flags: str | None,
    ) -> "TableLayout":
        """These settings, overridden by flags such as `--column level=stage_no`."""
        named = {
            plain_name(ours): theirs or None
            for ours, theirs in _pairs(columns, "--column level=stage_no")
        }
        kinds = dict(_pairs(events, "--event level_beaten=win"))
        given: dict[str, Any] = {key: value for key, value in flags.items() if value}
        given |= {"columns": self.columns | named, "events": {**self.events, **kinds}}
        return validate(TableLayout, self.model_dump() | given)


def _pairs(options: Sequence[str] | None, example: str) -> list[tuple[str, str]]:
    for option in options or ():
        if "=" not in option.strip()[1:]:
            raise LevelcastError(
                f"{option!r} does not pair two names",
                place=example.split()[0],
                remedy=f"Write it as in {example}",
            )
    split = (option.partition("=") for option in options or ())
    return [(name.strip(), value.strip()) for name, _, value in split]


INFERRED = TableLayout()


MAIN_SPLIT = "main"
RECORDINGS = "data/studio"  # where a study keeps the attempts played in the studio


def inner_name(first: str, second: str) -> str:
    """The split that holds out two folds at once."""
    return "_".join(sorted((first, second), key=natural_order))


def parents_of(split: str) -> list[str]:
    """An inner split's two folds, or any other split alone."""
    return split.split("_")


def is_inner(split: str) -> bool:
    return len(parents_of(split)) > 1


class TelemetryParams(Model):
    """The definition of the pass rate."""

    until_first_win: bool = True  # leave out attempts after a player's first win
    extra_moves_lose: bool = True  # a win that needed extra moves is a loss
    count_designers: bool = False
    count_testers: bool = False
    count_assisted: bool = False
    first_day: date | None = None  # both days are included, in UTC
    last_day: date | None = None

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("first_day is after last_day. Swap them")
        return self


class MovesPerLevel(Model):
    train: PositiveInt = 2000
    validation: PositiveInt = 200
    test: PositiveInt = 200  # also the number taken from each held-out level


class SplitParams(Model):
    """Which levels are held out: `folds` or `first_held_out` if set, else a share of the last."""

    held_out: Annotated[float, Field(gt=0, lt=1)] = 0.2  # the share of played levels, from the end
    # Or the level at which they start.
    first_held_out: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None  # or cross-validate by level
    by_group: bool = False  # with folds: hold out whole groups of the table of features
    learn_until: date | None = None  # the last day, in UTC, whose telemetry networks learn from
    cross_fit: bool = True  # with 3 folds or more: calibrate on levels that the network never saw
    moves_per_level: MovesPerLevel = MovesPerLevel()

    @model_validator(mode="after")
    def _one_way_to_hold_out(self) -> Self:
        if self.folds and self.first_held_out is not None:
            raise ValueError("folds and first_held_out are both set. Keep one")
        if self.by_group and not self.folds:
            raise ValueError("by_group needs folds. Set folds, such as 5")
        return self

    @property
    def names(self) -> list[str]:
        return [*(f"fold{fold}" for fold in range(self.folds or 0)), MAIN_SPLIT]

    @property
    def inner_names(self) -> list[str]:
        folds = self.names[:-1] if self.cross_fit and (self.folds or 0) > 2 else []
        return [inner_name(*pair) for pair in itertools.combinations(folds, 2)]


Limit = Annotated[float, Field(ge=0, le=1)] | None


class QualityParams(Model):
    """For each kind of finding, the share above which a run stops. With None it never does."""

    duplicate_attempts: Limit = 0.01  # rows that repeat an id; the first is kept
    duplicate_events: Limit = None  # events sent twice; the first is kept
    unfinished_attempts: Limit = None  # starts with no end
    missing_levels: Limit = None  # rows that name no level; left out
    more_wins_than_attempts: Limit = 0.05  # rows of sums; summed as given
    impossible_levels: Limit = 0.01  # more wins than attempts in all; left out
    no_attempts: Limit = None  # rows of sums with 0 attempts
    unknown_levels: Limit = 0.01  # rows whose level has no file; left out
    edited_levels: Limit = None  # rows of an unknown level_version; left out
    orphan_moves: Limit = 0.01  # moves of no attempt; left out
    duplicate_moves: Limit = 0.01  # repeated steps; the first is kept
    illegal_moves: Limit = 0.01  # left out
    moves_past_limit: Limit = None  # in a game without ExtraMoves; left out
    missing_steps: Limit = 0.05  # replayed attempts with a gap; used up to it
    unreplayable_moves: Limit = 0.05  # after a gap, or beside an illegal move; left out
    truncated_attempts: Limit = None  # with moves missing from the log; used
    wrong_outcomes: Limit = None  # replays that end unlike the log; used

    unplayed_levels: Limit = None  # only forecast
    few_attempts: Limit = None  # levels under fewest_attempts; used
    few_moves: Limit = None  # levels under fewest_moves; used
    fewest_attempts: NonNegativeInt = 100  # that count, on a level
    fewest_moves: NonNegativeInt = 500  # that can be learnt from, on a level

    def limit(self, kind: str) -> float | None:
        """What is left out by design has no limit."""
        return getattr(self, kind, None)

    def tolerating(self, share: float | None) -> "QualityParams":
        """These parameters, with every limit raised to `share`."""
        if share is None:
            return self
        lower = [name for name, limit in self if isinstance(limit, float) and limit < share]
        return self.model_copy(update=dict.fromkeys(lower, share))


USUAL_LIMITS = QualityParams()


class Download(Model):
    url: Annotated[str, StringConstraints(pattern=r"^https?://\S+/\w[\w.-]*$")]  # of one file
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]


class _Data(BaseModel):
    folder: Path = Path("data/raw")
    last_level: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None


class TableSettings(BaseModel):
    """What the commands take from params.yaml. Its other keys are the workflow's to check."""

    study: str | None = None
    game: str | None = None
    data: _Data = _Data()
    tables: TableLayout = TableLayout()
    quality: QualityParams = QualityParams()
    telemetry: TelemetryParams = TelemetryParams()
