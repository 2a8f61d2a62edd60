"""Typed columns out of a user's table, with errors that point at the row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.errors import LevelcastError

LARGEST_COUNT = 2**31 - 1

_EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "win", "won"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "loss", "lost"], False),
}
# 1.000 and 1,000 are left out: each is a thousand in one country and one in another.
_WHOLE = re.compile(r"\+?([0-9]+)([.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"[0-9](\.[0-9]+)?[eE]\+?0?[0-9]")  # R writes 100000 as 1e+05
_FIRST_UNIX_MILLISECOND = 1e11  # as seconds, this would be the year 5138


@dataclass(frozen=True)
class Rows:
    """Rows of a file. `numbers` are a spreadsheet's for CSV, and count from 1 for Parquet."""

    path: Path
    table: pa.Table
    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, name: str) -> bool:
        return name in self.table.column_names

    def take(self, indices: np.ndarray) -> "Rows":
        return Rows(self.path, self.table.take(indices), self.numbers[indices])

    def locate(self, index: int) -> tuple[Path, int]:
        """The file and the number there of the row at `index`."""
        return self.path, int(self.numbers[index])

    def uint64s(self, name: str) -> np.ndarray | None:
        """Seeds, exact to 64 bits, or None where there is no such column."""
        return self._parse(name, int).astype(np.uint64) if name in self else None

    def require(self, *names: str, remedy: str) -> None:
        for name in names:
            if name not in self:
                found = ", ".join(self.table.column_names)
                problem = f"there is no column {name!r} among: {found:.200}"
                raise LevelcastError(problem, file=self.path, place="header", remedy=remedy)

    def refuse(self, bad: Any, name: str, problem: str, remedy: str) -> None:
        """Raise for the first row where `bad` holds, quoting its value in the column `name`."""
        indices = np.flatnonzero(bad)
        if not len(indices):
            return
        value = self.table[name][indices[0]].as_py()
        shown = "an empty value" if value in (None, "") else f"{value!r:.60}"
        others = f" (and {len(indices) - 1} more)" if len(indices) > 1 else ""
        place = f"row {self.numbers[indices[0]]}{others}, column {name}"
        raise LevelcastError(f"{shown} {problem}", file=self.path, place=place, remedy=remedy)

    def ids(self, name: str, *, required: bool = False) -> np.ndarray:
        """Strings as written, so that 007 stays 007. An absent id is the empty string."""
        if required:
            ids = self._parse(name, str)
            self.refuse(ids == "", name, "is not an id", "Fill it in, or remove the row")
            return ids
        return self._parse(name, lambda text: "" if text.lower() in _EMPTY else text)

    def flags(self, name: str, *, default: bool | None = None) -> np.ndarray:
        spellings = {**_FLAGS, **dict.fromkeys(_EMPTY, default)}
        flags = self._parse(name, lambda text: spellings.get(text.lower()))
        self.refuse(pd.isna(flags), name, "is not yes or no", "Write 1/0, true/false or yes/no")
        return flags.astype(bool)

    def counts(self, name: str, *, default: int | None = None) -> np.ndarray:
        """Whole numbers from 0, as int64; `default` stands in for empty values."""

        def parse(text: str) -> int:
            if default is not None and text.lower() in _EMPTY:
                return default
            if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
                return int(float(text))
            match = _WHOLE.fullmatch(text) if len(text) < 16 else None
            return int(match[1]) if match else -1

        column = self.table[name] if name in self else None
        if column is not None and pa.types.is_integer(column.type) and not column.null_count:
            counts = column.to_numpy().astype(np.int64)
        else:
            counts = self._parse(name, parse).astype(np.int64)
        self.refuse(
            (counts < 0) | (counts > LARGEST_COUNT),
            name,
            f"is not a whole number from 0 to {LARGEST_COUNT}",
            "Write digits only, with no thousands separator",
        )
        return counts

    def times(self, name: str) -> pd.Series:
        """Instants in UTC, from ISO 8601 or from Unix seconds or milliseconds."""
        text = pd.Series(self.ids(name), dtype="string[pyarrow]")
        is_number = text.str.fullmatch(r"[0-9]{1,13}(\.[0-9]+)?")
        if is_number.mean() > 0.5 and not text.str.fullmatch(r"20[0-9]{6}").all():
            numbers = text.where(is_number).astype("Float64").astype(float)
            per_second = np.where(numbers < _FIRST_UNIX_MILLISECOND, 1, 1000)
            times = pd.to_datetime(numbers * (1e6 / per_second), unit="us", utc=True)
        else:
            text = text.str.removesuffix(" UTC")
            times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        self.refuse(
            times.isna(),
            name,
            "is not a time",
            "Write the year first, as in 2024-01-31 18:05:00, or give Unix seconds",
        )
        return times

    def _parse(self, name: str, parse: Callable[[str], Any]) -> np.ndarray:
        """Parse each distinct value once. An absent column reads as empty values."""
        if name not in self:
            return np.full(len(self), parse(""), object)
        try:
            text = self.table[name].cast(pa.large_string()).fill_null("")
        except pa.ArrowException:
            raise LevelcastError(
                f"holds values of type {self.table[name].type}",
                file=self.path,
                place=f"column {name}",
                remedy="Store text or numbers there",
            ) from None
        encoded = pc.dictionary_encode(text.combine_chunks())
        values = [parse(value.strip()) for value in encoded.dictionary.to_pylist()]
        return np.array(values, object)[encoded.indices.to_numpy()]
