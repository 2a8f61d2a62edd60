"""The tables that levelcast writes: Parquet files that carry their format version."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.types import is_fixed_size_binary

from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic
from levelcast.core.formats import TABLE_FORMAT, require_format

_FORMAT_KEY = b"levelcast_format"


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_arrow(pa.Table.from_pandas(frame, preserve_index=False), path)


def read_table(path: Path) -> pd.DataFrame:
    return read_arrow(path).to_pandas()


def write_arrow(table: pa.Table, path: Path) -> None:
    metadata = {**(table.schema.metadata or {}), _FORMAT_KEY: str(TABLE_FORMAT)}
    table = table.replace_schema_metadata(metadata)
    # Boards seldom repeat, so a dictionary of them only costs time.
    repeating = [field.name for field in table.schema if not is_fixed_size_binary(field.type)]
    with atomic(path) as draft:
        pq.write_table(
            table, draft, compression="zstd", use_dictionary=repeating, write_statistics=False
        )


def read_arrow(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except (OSError, pa.ArrowException) as error:
        raise LevelcastError(
            f"cannot be read as Parquet ({error})",
            file=path,
            remedy="Check the path, or run the step that writes the file again",
        ) from None
    found = (table.schema.metadata or {}).get(_FORMAT_KEY, b"").decode(errors="replace")
    version = int(found) if found.isdecimal() else None
    require_format(version, TABLE_FORMAT, path, remedy="Run the step that writes the file again")
    return table
