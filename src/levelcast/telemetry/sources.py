"""Opening users' CSV and Parquet files, however their headers and separators were written."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.reading.finding import SUFFIXES, find_table, table_parts
from levelcast.telemetry.rows import Rows

__all__ = ["SUFFIXES", "find_table", "read_chunks", "read_rows", "table_parts"]

_ALIASES = {
    "attempt_id": "attempt",
    "dt": "time",
    "level_id": "level",
    "num_attempts": "attempts",
    "num_success": "wins",
    "player_id": "player",
    "success": "won",
    "timestamp": "time",
    "user_id": "player",
}
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_CHUNK_ROWS = 100_000


def read_rows(path: Path, known: Collection[str], layout: TableLayout = INFERRED) -> Rows:
    """A whole table. Its header is the line that has the most of the `known` names."""
    chunks = list(read_chunks(path, known, layout))
    if not chunks:
        raise LevelcastError("has no rows", file=path, remedy="Export the table again")
    table = pa.concat_tables(chunk.table for chunk in chunks)
    return Rows(path, table, np.concatenate([chunk.numbers for chunk in chunks]))


def read_chunks(
    path: Path, known: Collection[str], layout: TableLayout = INFERRED
) -> Iterator[Rows]:
    """A table in pieces, each from one file, which is its `path`."""
    for part in table_parts(path):
        yield from _part_chunks(part, known)


def _part_chunks(path: Path, known: Collection[str]) -> Iterator[Rows]:
    if path.suffix.lower() == ".parquet":
        yield from _parquet_chunks(path, known)
        return
    rows = _read_csv(path, known)
    for start in range(0, len(rows), _CHUNK_ROWS):
        yield rows.take(np.arange(start, min(start + _CHUNK_ROWS, len(rows))))


def _parquet_chunks(path: Path, known: Collection[str]) -> Iterator[Rows]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            names = _column_names(file.schema_arrow.names, known, path)
            done = 0
            for batch in file.iter_batches(_CHUNK_ROWS):
                table = pa.Table.from_arrays(batch.columns, names)
                yield Rows(path, table, np.arange(len(table)) + done + 1)
                done += len(table)
    except (OSError, pa.ArrowException) as error:
        raise LevelcastError(
            f"cannot be read as Parquet ({error})",
            file=path,
            remedy="Check the path, or export the table again",
        ) from None


def _read_csv(path: Path, known: Collection[str]) -> Rows:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text or not text.strip():
        raise LevelcastError(
            "holds no table in text",
            file=path,
            remedy="Save it as CSV in UTF-8, or as Parquet under a name that ends in .parquet",
        )
    lines = text.split("\n", _LINES_ABOVE_HEADER)
    above, separator = _find_header(lines[:_LINES_ABOVE_HEADER], known)
    try:
        cells = pd.read_csv(
            io.BytesIO(("\n" * above + "\n".join(lines[above:])).encode()),
            sep=separator,
            header=None,
            skiprows=above,
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise LevelcastError(
            f"is not a regular table ({str(error).split('C error: ')[-1].strip()})",
            file=path,
            remedy=f"Give each row the header's columns, and quote values that hold {separator!r}",
        ) from None
    header = cells.iloc[0]
    blank = cells.apply(lambda column: column.str.strip() == "").all(axis=1)
    is_header = (cells == header).all(axis=1)  # exports joined end to end repeat it
    body = cells[~(blank | is_header)]
    columns = [pa.array(body[column], pa.string()) for column in body]
    table = pa.Table.from_arrays(columns, _column_names(list(header), known, path))
    return Rows(path, table, body.index.to_numpy() + above + 1)


def _find_header(lines: list[str], known: Collection[str]) -> tuple[int, str]:
    """How many lines stand above the header, and its separator."""

    def names_known(choice: tuple[int, str]) -> int:
        line = lines[choice[0]][: csv.field_size_limit()]
        cells = next(csv.reader([line], delimiter=choice[1], skipinitialspace=True), [])
        return len({_ALIASES.get(name, name) for name in map(_plain, cells)} & set(known))

    filled = [index for index, line in enumerate(lines) if line.strip()] or [0]
    return max(((index, mark) for index in filled for mark in _SEPARATORS), key=names_known)


def _plain(name: str) -> str:
    """`Level ID`, `level-id` and `levelId` all become `level_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def _column_names(header: list[str], known: Collection[str], path: Path) -> list[str]:
    plain = [_plain(name) for name in header]
    names = [name if _ALIASES.get(name, name) in plain else _ALIASES[name] for name in plain]
    for name in known:
        if names.count(name) > 1:
            twins = [found for found, meant in zip(header, names, strict=True) if meant == name]
            raise LevelcastError(
                f"the columns {twins[0]!r} and {twins[1]!r} both stand for {name!r}",
                file=path,
                place="header",
                remedy="Remove or rename one",
            )
    return names
