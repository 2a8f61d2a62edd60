"""The tables that levelcast writes: Parquet files that carry their format version."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.types import is_fixed_size_binary

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.core.formats import TABLE_FORMAT, require_format

BATCH_ROWS = 250_000
FEATURES = "features.parquet"  # among a study's tables, if it has one of level features

_FORMAT_KEY = b"levelcast_format"


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_arrow(pa.Table.from_pandas(frame, preserve_index=False), path)


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    return read_arrow(path, columns).to_pandas()


def write_arrow(table: pa.Table, path: Path) -> None:
    with atomic(path) as draft, _writer(table.schema, draft) as writer:
        writer.write_table(table)


def read_arrow(path: Path, columns: list[str] | None = None) -> pa.Table:
    with _opened(path) as file:
        return file.read(columns)


def read_schema(path: Path) -> pa.Schema:
    with _opened(path) as file:
        return file.schema_arrow


def write_batches(tables: Iterable[pa.Table], path: Path) -> None:
    """`tables` as one, in bytes that do not depend on where it was cut. None make no file."""
    with ExitStack() as stack:
        writer = None
        for batch in _evenly(tables):
            if writer is None:
                draft = stack.enter_context(atomic(path))
                writer = stack.enter_context(_writer(batch.schema, draft))
            writer.write_table(batch)


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """A table of any size, `BATCH_ROWS` at a time."""
    with _opened(path) as file:
        yield from _evenly(map(pa.table, file.iter_batches(BATCH_ROWS, columns=columns)))


def same_rows(first: Path, second: Path) -> bool:
    pairs = zip_longest(read_batches(first), read_batches(second))
    return all(ours is not None and theirs is not None and ours == theirs for ours, theirs in pairs)


def _evenly(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """In batches of `BATCH_ROWS` and then the rest, all with the first table's types."""
    rest = None
    for table in tables:
        rest = table if rest is None else pa.concat_tables([rest, table.cast(rest.schema)])
        while len(rest) > BATCH_ROWS:
            yield rest.slice(0, BATCH_ROWS).combine_chunks()
            rest = rest.slice(BATCH_ROWS)
    if rest is not None:
        yield rest.combine_chunks()


def _writer(schema: pa.Schema, path: Path) -> pq.ParquetWriter:
    schema = schema.with_metadata({**(schema.metadata or {}), _FORMAT_KEY: str(TABLE_FORMAT)})
    # Boards seldom repeat, so a dictionary of them only costs time.
    repeating = [field.name for field in schema if not is_fixed_size_binary(field.type)]
    return pq.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=repeating, write_statistics=False
    )


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            found = (file.schema_arrow.metadata or {}).get(_FORMAT_KEY, b"")
            remedy = "Run the step that writes the file again"
            version = int(found) if found.isdigit() else None
            require_format(version, TABLE_FORMAT, path, remedy=remedy)
            yield file
    except (OSError, pa.ArrowException) as error:
        raise LevelcastError(
            f"cannot be read as Parquet ({error})",
            file=path,
            remedy="Check the path, or run the step that writes the file again",
        ) from None
