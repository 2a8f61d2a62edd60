"""Users' tables, in any format, as one file or a folder of parts."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.reading.columns import Naming
from levelcast.telemetry.reading.finding import find_table, table_parts
from levelcast.telemetry.reading.formats import read_pieces
from levelcast.telemetry.reading.values import as_text
from levelcast.telemetry.rows import Rows

__all__ = ["find_table", "join_rows", "read_chunks", "read_rows", "table_parts"]


def read_rows(path: Path, known: Collection[str], layout: TableLayout = INFERRED) -> Rows:
    """A whole table. Its header is the row that has the most of the `known` names."""
    return join_rows(path, list(read_chunks(path, known, layout)))


def read_chunks(
    path: Path, known: Collection[str], layout: TableLayout = INFERRED
) -> Iterator[Rows]:
    """A table in pieces of bounded size, each from one file, which is its `path`."""
    naming = Naming(known, layout)
    for part in table_parts(path):
        try:
            for table, numbers in read_pieces(part, naming):
                table = table.rename_columns(naming.names(table.column_names))
                for name, value in _partition(part, naming).items():
                    if name not in table.column_names:
                        table = table.append_column(name, pa.repeat(value, len(table)))
                yield Rows(part, table, numbers, layout)
        except LevelcastError as error:
            raise error.in_file(part) from None


def join_rows(path: Path, chunks: Sequence[Rows]) -> Rows:
    """Chunks of the table at `path` as one. A column that a chunk lacks is empty there."""
    if not chunks:
        raise LevelcastError("has no rows", file=path, remedy="Export the table again")
    types: dict[str, set[pa.DataType]] = {}
    for chunk in chunks:
        for field in chunk.table.schema:
            types.setdefault(field.name, set()).add(field.type)
    mixed = {name for name, found in types.items() if len(found - {pa.null()}) > 1}
    tables = [_with_text(chunk.table, mixed) for chunk in chunks]
    table = pa.concat_tables(tables, promote_options="default")
    rows = Rows(path, table, np.concatenate([chunk.numbers for chunk in chunks]), chunks[0].layout)
    parts = {part: index for index, part in enumerate(dict.fromkeys(it.path for it in chunks))}
    if list(parts) == [path]:
        return rows
    indices = np.array([parts[chunk.path] for chunk in chunks], np.int32)
    return replace(rows, parts=tuple(parts), part_of=indices.repeat([len(it) for it in chunks]))


def _partition(part: Path, naming: Naming) -> dict[str, str]:
    """The known columns that Spark and its kin keep in folders' names, as in dt=2024-01-31."""
    found = {}
    for folder in part.parents:
        key, equals, value = folder.name.partition("=")
        if not equals:
            break
        if naming.count_known([key]) and value != "__HIVE_DEFAULT_PARTITION__":
            found[naming.names([key])[0]] = unquote(value)
    return found


def _with_text(table: pa.Table, as_texts: Collection[str]) -> pa.Table:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns[name] = as_text(column) if name in as_texts else column
        except pa.ArrowException:  # lists or bytes, most likely in a column that nobody reads
            texts = [None if value is None else str(value) for value in column.to_pylist()]
            columns[name] = pa.array(texts, pa.large_string())
    return pa.table(columns)
