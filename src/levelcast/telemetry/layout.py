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


def plain_name(name: str) -> str:
    """`Level ID`, `level-id` and `levelId` all become `level_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


class TableLayout(Model):
    """What is left unset is inferred from the file, or else refused as ambiguous."""

    columns: dict[str, str | None] = Field(default_factory=dict)  # ours: theirs, or none to ignore
    dates: DateOrder | None = None  # what 01/02/2024 means
    decimal: DecimalMark | None = None  # what 1.200 means
    encoding: str | None = None  # of text that is neither UTF-8, UTF-16 nor Windows-1252
    sheet: str | None = None  # where several of a workbook's could be the table

    @field_validator("columns")
    @classmethod
    def _plain_and_distinct(cls, columns: dict[str, str | None]) -> dict[str, str | None]:
        theirs = {name: plain_name(name) for name in columns.values() if name is not None}
        given = [theirs[name] for name in columns.values() if name is not None]
        for name, plain in theirs.items():
            if not plain or given.count(plain) > 1:
                raise ValueError(f"{name!r} must name a column, and be given only once")
        return {plain_name(ours): name for ours, name in columns.items()}

    @field_validator("dates", "decimal", mode="before")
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

    @classmethod
    def from_options(
        cls,
        columns: Sequence[str] | None = None,
        dates: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        *,
        base: "TableLayout | None" = None,
    ) -> "TableLayout":
        """From flags such as `--column level=stage_no`, which override `base`."""
        base = base or cls()
        pairs = dict(base.columns)
        for option in columns or ():
            ours, equals, theirs = option.partition("=")
            if not (ours.strip() and equals):
                raise LevelcastError(
                    f"{option!r} does not pair two names",
                    place="--column",
                    remedy="Give our name and then yours, as in --column level=stage_no",
                )
            pairs[plain_name(ours)] = theirs.strip() or None
        flags = {"dates": dates, "decimal": decimal, "encoding": encoding, "sheet": sheet}
        given = {key: value for key, value in flags.items() if value}
        return validate(cls, base.model_dump() | given | {"columns": pairs})


INFERRED = TableLayout()
