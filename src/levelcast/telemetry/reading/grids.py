"""Rows of text cells under a header, as delimited files and workbooks both have them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.telemetry.reading import limits
from levelcast.telemetry.reading.values import PADDING


class Piece(NamedTuple):
    """Some rows of a file under its own names for the columns, and their numbers there."""

    table: pa.Table
    numbers: np.ndarray


def table_of(rows: Sequence[Sequence[str]], header: Sequence[str]) -> pa.Table:
    """A row that stops short ends in empty cells."""
    limits.check_shape(len(rows), len(header))
    columns = [
        pa.array([row[at] if at < len(row) else "" for row in rows], pa.string())
        for at in range(len(header))
    ]
    return pa.Table.from_arrays(columns, list(header))


def data_rows(table: pa.Table, first_number: int) -> Piece:
    """Without empty rows, or the header again as in exports joined end to end."""
    keep = np.ones(len(table), bool)
    for unwanted in ([""] * table.num_columns, table.column_names):
        alike = np.arange(len(table))
        for column, text in zip(table.columns, unwanted, strict=True):
            cells = pc.utf8_trim(column.take(alike), PADDING)
            alike = alike[pc.equal(cells, text.strip(PADDING)).to_numpy()]
            if not len(alike):
                break
        keep[alike] = False
    return Piece(table if keep.all() else table.filter(keep), np.flatnonzero(keep) + first_number)
