"""`tables` in params.yaml: what a user's files cannot say about themselves."""

import codecs
import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, field_validator

from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError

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
