"""Excel workbooks: the one sheet that holds the table, with its cells as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits
from levelcast.telemetry.reading.columns import ROWS_ABOVE_HEADER, Naming
from levelcast.telemetry.reading.finding import EXPORT_AGAIN
from levelcast.telemetry.reading.grids import Piece, data_rows, table_of

_DAMAGE = (CalamineError, zipfile.BadZipFile, RuntimeError, ValueError)
_BATCH_ROWS = 50_000
_EXACT_BELOW = 1e15  # Excel keeps 15 digits
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})[0-9]""")
_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]{0,9}([0-9]{1,20})""")


def workbook_pieces(stream: io.BufferedReader, naming: Naming) -> Iterator[Piece]:
    data = stream.read(limits.LARGEST_WORKBOOK + 1)
    _check_size(len(data), limits.LARGEST_WORKBOOK, "is")
    try:
        if data.startswith(b"PK"):
            _check_archive(data)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), naming)
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # Rust's, which cannot be imported
        if not (is_panic or isinstance(error, _DAMAGE)):
            raise
        raise LevelcastError(
            "cannot be read as a workbook: it is damaged, has a password or is something else",
            remedy="Open it and save it again, with no password",
        ) from None
    above = naming.header_index(_top(sheet))
    rows = islice(_rows(sheet), above, None)
    header, first = next(rows), above + 2
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield data_rows(table_of(batch, header), first)
        first += len(batch)


def _check_size(size: int, limit: int, verb: str) -> None:
    if size > limit:
        raise LevelcastError(
            f"{verb} more than the {limit // limits.MEGABYTE} MB allowed for a workbook",
            remedy="Export the table as CSV or Parquet, which may have any size",
        )


def _check_archive(data: bytes) -> None:
    """Calamine allocates the whole rectangle around a sheet's cells, so measure that first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise LevelcastError(
                "is a zip archive, and not an .xlsx workbook",
                remedy="Unzip it, or save it as .xlsx",
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(len(data), unpacked)
        _check_size(unpacked, limits.LARGEST_UNPACKED_WORKBOOK, "unpacks to")
        for member in archive.infolist():
            if "worksheets/" in member.filename.lower():
                with archive.open(member) as sheet:
                    rows, columns, xml = 0, 0, b""
                    while more := sheet.read(limits.MEGABYTE):
                        xml = xml[-64:] + more
                        rows = max([rows, *map(int, _ROW.findall(xml))])
                        columns = max([columns, *map(_column_number, set(_COLUMN.findall(xml)))])
                        limits.check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _choose_sheet(book: CalamineWorkbook, naming: Naming) -> CalamineSheet:
    """The sheet that the user names, or else the only one with a header of ours."""
    names = [about.name for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    if wanted := naming.layout.sheet:
        names = [name for name in names if name.casefold() == wanted.casefold()] or names
    if not names:
        raise LevelcastError("has no sheet of cells", remedy=EXPORT_AGAIN)
    if len(names) > 1:
        known = {
            name: max(map(naming.count_known, _top(book.get_sheet_by_name(name))), default=0)
            for name in names
        }
        names = [name for name in names if known[name] > 1] or [max(names, key=known.__getitem__)]
    if len(names) > 1:
        raise LevelcastError(
            f"the sheets {names[0]!r} and {names[1]!r} could each be the table",
            remedy="Name one as tables.sheet in params.yaml, or save each as a file in one folder",
        )
    return book.get_sheet_by_name(names[0])


def _top(sheet: CalamineSheet) -> list[list[str]]:
    return list(islice(_rows(sheet), ROWS_ABOVE_HEADER + 1))


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.start is not None else ():
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= _EXACT_BELOW:
        return f"{cell:.15e}"  # which no id or seed is read from
    return str(int(cell)) if cell.is_integer() else str(cell)
