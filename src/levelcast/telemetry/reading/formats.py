"""Any one file, read as what its first bytes say that it is."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading.columns import Naming
from levelcast.telemetry.reading.delimited import delimited_pieces
from levelcast.telemetry.reading.finding import EXPORT_AGAIN, format_by_name
from levelcast.telemetry.reading.grids import Piece
from levelcast.telemetry.reading.json_lines import json_pieces
from levelcast.telemetry.reading.parquet import parquet_pieces
from levelcast.telemetry.reading.streams import Text, open_bytes

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_PACKING = {
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"BZh9": "bzip2",
    b"\xfd7zXZ": "xz",
    b"7z\xbc\xaf": "7-Zip",
    b"\x1f\x8b": "gzip twice over",
}
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')


def read_pieces(path: Path, naming: Naming) -> Iterator[Piece]:
    """Pieces that have rows. Errors leave the file for the caller to name."""
    try:
        with open_bytes(path) as stream:
            for table, numbers in _pieces(stream, format_by_name(path), naming):
                if len(numbers):
                    yield Piece(_flat(table), numbers)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise LevelcastError(
            "cannot be unpacked: it is damaged or cut short", remedy="Copy or export it again"
        ) from None
    except UnicodeError:
        raise LevelcastError(
            f"is not text in {naming.layout.encoding or 'UTF-8, UTF-16 or Windows-1252'}",
            remedy="Save it as UTF-8, or name its encoding as tables.encoding in params.yaml",
        ) from None
    except OSError as error:
        problem = f"cannot be read ({error.strerror or 'it is damaged'})"
        raise LevelcastError(problem, remedy="Check the path") from None


def _pieces(stream: io.BufferedReader, named: str | None, naming: Naming) -> Iterator[Piece]:
    start = stream.peek(8)[:8]
    for mark, packing in _OTHER_PACKING.items():
        if start.startswith(mark):
            raise LevelcastError(f"is packed with {packing}", remedy="Unpack it, or use gzip")
    if start.startswith(b"PAR1") or named == "parquet":
        yield from parquet_pieces(stream)
    elif start.startswith(_WORKBOOKS):
        from levelcast.telemetry.reading.workbooks import workbook_pieces

        yield from workbook_pieces(stream, naming)
    else:
        with closing(Text(stream, naming.layout.encoding)) as text:
            yield from _text_pieces(text, named, naming)


def _text_pieces(text: Text, named: str | None, naming: Naming) -> Iterator[Piece]:
    block = text.block()
    if named == "json" or _JSON.match(block):
        yield from json_pieces(block, text)
    elif block.strip():
        yield from delimited_pieces(block, text, naming)
    else:
        raise LevelcastError("holds no table in text", remedy=EXPORT_AGAIN)


def _flat(table: pa.Table) -> pa.Table:
    """An object's fields become columns, and a board given as rows becomes one list."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    for at, field in enumerate(table.schema):
        if pa.types.is_list(field.type) and pa.types.is_list(field.type.value_type):
            outer = table.column(at).combine_chunks()
            cells = pa.ListArray.from_arrays(
                outer.values.offsets.take(outer.offsets), outer.values.values
            )
            table = table.set_column(at, field.name, cells)
    return table
