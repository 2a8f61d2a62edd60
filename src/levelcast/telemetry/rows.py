"""Typed columns out of a user's table, with errors that point at the row."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.errors import LevelcastError
from levelcast.core.spreadsheets import unguarded
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.reading import values
from levelcast.telemetry.reading.columns import mapping_advice
from levelcast.telemetry.reading.times import parse_times

LARGEST_COUNT = 2**31 - 1

_PRIVATE = ("player", "attempt")  # an attempt's id is often made from its player's
_LIKE_AN_ID = re.compile(r"@|\w{8}|[^\W\d][_:-]?\d{3}")


@dataclass(frozen=True)
class Rows:
    """Rows of a file, or of the `parts` of a folder.

    `numbers` are a spreadsheet's for CSV and Excel, lines for JSON, and count from 1 for Parquet.
    """

    path: Path
    table: pa.Table
    numbers: np.ndarray
    layout: TableLayout = INFERRED
    parts: tuple[Path, ...] = ()
    part_of: np.ndarray | None = None  # each row's index in `parts`
    # By column, values from the rest of the table that show how it writes dates and numbers.
    telling: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, name: str) -> bool:
        return name in self.table.column_names

    def take(self, indices: np.ndarray) -> "Rows":
        part_of = None if self.part_of is None else self.part_of[indices]
        table, numbers = self.table.take(indices), self.numbers[indices]
        return replace(self, table=table, numbers=numbers, part_of=part_of)

    def locate(self, index: int) -> tuple[Path, int]:
        """The file and the number there of the row at `index`."""
        file = self.path if self.part_of is None else self.parts[self.part_of[index]]
        return file, int(self.numbers[index])

    def require(self, *names: str, remedy: str) -> None:
        """The header is not quoted, since it may be a row of data with a player's id."""
        for name in names:
            if name not in self:
                raise LevelcastError(
                    f"there is no column {name!r}",
                    file=self.path,
                    place="header",
                    remedy=f"{remedy}. If it has another name, say so {mapping_advice(name)}",
                )

    def refuse(self, bad: Any, name: str, problem: str, remedy: str) -> None:
        """Raise for the first row where `bad` holds, quoting its value in the column `name`."""
        indices = np.flatnonzero(bad)
        if not len(indices):
            return
        file, number = self.locate(indices[0])
        others = f" (and {len(indices) - 1} more)" if len(indices) > 1 else ""
        place = f"row {number}{others}, column {name}"
        shown = self._shown(indices[0], name)
        raise LevelcastError(f"{shown} {problem}", file=file, place=place, remedy=remedy)

    def ids(self, name: str, *, required: bool = False) -> np.ndarray:
        """Strings as written, so that 007 stays 007. An absent id is the empty string."""
        texts, codes = self._distinct(name)
        self.refuse(
            _spread(values.is_rounded, texts, codes),
            name,
            "is an id that has been rounded, as spreadsheets do to long numbers",
            "Export the table again, with this column as text",
        )
        texts = [unguarded(text) for text in texts]
        if name == "player":  # a level's id must match its file's name, and so stays as it is
            texts = [unicodedata.normalize("NFC", text) for text in texts]
        ids = _spread(str if required else _unless_empty, texts, codes)
        if required:
            remedy = "Fill it in, or remove the row if it holds totals, units or notes"
            self.refuse(ids == "", name, "is not an id", remedy)
        return ids

    def flags(self, name: str, *, default: bool | None = None) -> np.ndarray:
        flags = _spread(
            lambda text: values.flag(text) if _unless_empty(text) else default,
            *self._distinct(name),
        )
        self.refuse(pd.isna(flags), name, "is not yes or no", "Write 1/0, true/false or yes/no")
        return flags.astype(bool)

    def counts(self, name: str, *, default: int | None = None) -> np.ndarray:
        """Whole numbers from 0, as int64; `default` stands in for empty values."""
        counts = self._integers(name)
        counts = self._written_counts(name, default) if counts is None else counts.astype(np.int64)
        self.refuse(
            (counts < 0) | (counts > LARGEST_COUNT),
            name,
            f"is not a whole number from 0 to {LARGEST_COUNT}",
            "Write digits only",
        )
        return counts

    def uint64s(self, name: str) -> np.ndarray | None:
        """Seeds, exact to 64 bits, or None where there is no such column.

        A negative seed stands for its bits, as languages without unsigned numbers log them.
        """
        if name not in self:
            return None
        seeds = self._integers(name)
        if seeds is None:
            seeds = _spread(_seed, *self._distinct(name))
            remedy = "Write all its digits, as text where numbers would be rounded"
            self.refuse(pd.isna(seeds), name, "is not a whole number of 64 bits", remedy)
        return seeds.astype(np.uint64)

    def times(self, name: str, *, required: bool = True) -> pd.Series:
        """Instants in UTC. Unless they are `required`, empty ones are NaT."""
        if name in self and pa.types.is_timestamp(self.table[name].type):
            instants = self.table[name].cast(pa.timestamp("us", "UTC"), safe=False)
            times, empty = instants.to_pandas().rename(None), instants.is_null().to_numpy()
        else:
            distinct, codes = self._distinct(name)
            distinct += self.telling.get(name, ())
            texts = pd.Series(map(_unless_empty, distinct), dtype="string[pyarrow]")
            parsed, undecided = parse_times(texts, self.layout.dates)
            self.refuse(
                undecided[codes],
                name,
                "may have its day or its month first, and the other dates do not settle it",
                "Set --dates or tables.dates to day_first or month_first, or write the year first",
            )
            times = parsed.take(codes).reset_index(drop=True)
            empty = (texts == "").to_numpy(bool)[codes]
        self.refuse(
            times.isna().to_numpy() & (required | ~empty),
            name,
            "is not a time",
            "Write the year first, as in 2024-01-31 18:05:00+01:00, or give Unix seconds",
        )
        return times

    def _integers(self, name: str) -> np.ndarray | None:
        """The column, if it is stored as whole numbers and has no gaps."""
        column = self.table[name] if name in self else None
        if column is None or not pa.types.is_integer(column.type) or column.null_count:
            return None
        return column.to_numpy()

    def _written_counts(self, name: str, default: int | None) -> np.ndarray:
        """-1 where a value is no count."""
        texts, codes = self._distinct(name)
        texts += self.telling.get(name, ())
        # One part's decimal mark says nothing about another's.
        mark = self.layout.decimal or (None if self.parts else values.shown_mark(texts))

        def parse(text: str) -> int:
            count = values.whole_number(text, mark) if _unless_empty(text) else default
            return -1 if count is None or count > LARGEST_COUNT else count

        counts = np.array([parse(text) for text in texts], np.int64)[codes]
        if mark is None and (counts < 0).any():
            self.refuse(
                _spread(values.is_ambiguous, texts, codes),
                name,
                "may have a decimal mark or a thousands separator",
                "Set --decimal or tables.decimal to point or comma, or write digits only",
            )
        return counts

    def _distinct(self, name: str) -> tuple[list[str], np.ndarray]:
        """The distinct values, and each row's index among them. An absent column is empty."""
        if name not in self:
            return [""], np.zeros(len(self), np.int32)
        try:
            text = values.as_text(self.table[name]).fill_null("")
        except pa.ArrowException:
            raise LevelcastError(
                "holds lists, bytes or other values that are not text",
                file=self.path,
                place=f"column {name}",
                remedy="Store text or numbers there",
            ) from None
        encoded = pc.dictionary_encode(text.combine_chunks())
        return list(map(values.trimmed, encoded.dictionary.to_pylist())), encoded.indices.to_numpy()

    def _shown(self, index: int, name: str) -> str:
        """A value for a message, unless it may be a player's id, as in a row that has slipped."""
        value = self.table[name][index].as_py() if name in self else None
        if value in (None, ""):
            return "an empty value"
        text = str(value).strip()
        players = self._distinct("player")[0]
        is_private = (
            name in _PRIVATE
            or any(player == text or (len(player) > 2 and player in text) for player in players)
            or (name != "level" and _LIKE_AN_ID.search(text))
        )
        return "the value" if is_private else f"{value!r:.60}"


def _spread(parse: Callable[[str], Any], texts: list[str], codes: np.ndarray) -> np.ndarray:
    """Parse each distinct value once."""
    return np.array([parse(text) for text in texts], object)[codes]


def _unless_empty(text: str) -> str:
    return "" if text.lower() in values.EMPTY else text


def _seed(text: str) -> int | None:
    if re.fullmatch("0[xX][0-9a-fA-F]{1,16}", text):
        return int(text, 16)
    if re.fullmatch(r"[+-]?[0-9]{1,20}", text) and -(2**63) <= int(text) < 2**64:
        return int(text) % 2**64
    return int(text[:-2]) if re.fullmatch(r"[0-9]{1,15}[.,]0", text) else None
