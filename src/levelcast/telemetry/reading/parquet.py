"""Parquet, a batch at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits
from levelcast.telemetry.reading.grids import Piece

_BATCH_ROWS = 100_000


def parquet_pieces(stream: io.BufferedReader) -> Iterator[Piece]:
    if stream.seekable():
        yield from _batches(stream)
        return
    with tempfile.TemporaryFile() as unpacked:  # Parquet is read from its end, and gzip cannot be
        shutil.copyfileobj(stream, unpacked)
        yield from _batches(unpacked)


def _batches(source: IO[bytes]) -> Iterator[Piece]:
    size = source.seek(0, io.SEEK_END)
    try:
        with pq.ParquetFile(source, pre_buffer=False, buffer_size=limits.MEGABYTE) as file:
            about = file.metadata
            groups = [about.row_group(index) for index in range(about.num_row_groups)]
            limits.check_shape(1, about.num_columns)
            limits.check_expansion(size, sum(max(it.total_byte_size, it.num_rows) for it in groups))
            first = 1
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                batch.validate(full=True)
                yield Piece(pa.table(batch), np.arange(len(batch)) + first)
                first += len(batch)
    except (OSError, ValueError, pa.ArrowException):  # their messages may quote the data
        raise LevelcastError(
            "cannot be read as Parquet: it is damaged, cut short or something else",
            remedy="Export the table again",
        ) from None
