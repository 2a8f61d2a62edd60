"""A user's table of attempts in batches, each of which reads as it would within the whole."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from levelcast.telemetry import tables
from levelcast.telemetry.attempts import COLUMNS, COUNTS
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.reading import values
from levelcast.telemetry.reading.times import telling_times
from levelcast.telemetry.rows import Rows
from levelcast.telemetry.sources import join_rows, read_chunks


def attempt_batches(path: Path, layout: TableLayout) -> Iterator[Rows]:
    """A large table is read twice, since its last row may show how its first is to be read."""
    batches = _joined(path, layout)
    start = [next(batches)]
    if (second := next(batches, None)) is None:
        yield start.pop()
        return
    columns, telling = _survey(chain([start.pop(), second], batches))
    for batch in _joined(path, layout):
        table = batch.table
        for name in (name for name in columns if name not in batch):
            table = table.append_column(name, pa.nulls(len(table)))
        yield replace(batch, table=table, telling=telling)


def _joined(path: Path, layout: TableLayout) -> Iterator[Rows]:
    held: list[Rows] = []
    count = 0
    for chunk in read_chunks(path, COLUMNS, layout):
        if count >= tables.BATCH_ROWS:
            yield join_rows(path, held)
            held, count = [], 0
        held.append(chunk)
        count += len(chunk)
    yield join_rows(path, held)


def _survey(batches: Iterable[Rows]) -> tuple[list[str], dict[str, list[str]]]:
    """The known columns that any batch has, and `Rows.telling`."""
    columns: set[str] = set()
    telling: dict[str, list[str]] = {name: [] for name in ("time", *COUNTS)}
    for batch in batches:
        columns.update(batch.table.column_names)
        for name, earlier in telling.items():
            texts = [*earlier, *_texts(batch, name)]
            if name == "time":
                telling[name] = telling_times(pd.Series(texts, dtype="string[pyarrow]"))
            else:
                telling[name] = values.telling_numbers(texts)
    return [name for name in COLUMNS if name in columns], telling


def _texts(batch: Rows, name: str) -> list[str]:
    if name in batch and not pa.types.is_timestamp(batch.table[name].type):
        with suppress(pa.ArrowException):  # reported when the batch is parsed
            distinct = values.as_text(batch.table[name]).unique().drop_null().to_pylist()
            return [it for it in map(values.trimmed, distinct) if it.lower() not in values.EMPTY]
    return []
