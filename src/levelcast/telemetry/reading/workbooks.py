"""Excel workbooks: the one sheet that holds the table, saved as CSV."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading.files import ROWS_ABOVE_HEADER, Recognise, check_expansion

LARGEST, LARGEST_UNPACKED, MOST_CELLS = 100 << 20, 1024 << 20, 50_000_000

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    IndexError,
)
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})([0-9]{1,20})""")


def save_as_csv(path: Path, target: Path, wanted: str | None, recognise: Recognise) -> None:
    """The sheet that the user names, or else the only one with a header of ours."""
    try:
        _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [it.name for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        names = [name for name in names if name.casefold() == (wanted or "").casefold()] or names
        sheets = {name: book.get_sheet_by_name(name) for name in names}
        known = {
            name: max(map(recognise, islice(_rows(sheet), ROWS_ABOVE_HEADER + 1)), default=0)
            for name, sheet in sheets.items()
        }
        names = [name for name in names if known[name] > 1] or [max(names, key=known.__getitem__)]
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # Rust's, which cannot be imported
        if not (is_panic or isinstance(error, _DAMAGE)):
            raise
        raise LevelcastError(
            "cannot be read as a workbook: it is damaged, has a password or is another kind of zip",
            remedy="Unzip it, or open it and save it again with no password",
        ) from None
    if len(names) > 1:
        raise LevelcastError(
            f"the sheets {names[0]!r} and {names[1]!r} could each be the table",
            remedy="Name one as tables.sheet in params.yaml, or save each as a file in one folder",
        )
    with target.open("w", encoding="utf-8", newline="") as copy:
        csv.writer(copy).writerows(_rows(sheets[names[0]]))


def _check_size(path: Path) -> None:
    """Calamine allocates the whole rectangle around a sheet's cells, so measure that first."""
    _require(path.stat().st_size <= LARGEST, f"{LARGEST >> 20} MB")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_expansion(path.stat().st_size, unpacked)
        _require(unpacked <= LARGEST_UNPACKED, f"{LARGEST_UNPACKED >> 20} MB unpacked")
        for name in (name for name in archive.namelist() if "worksheets/" in name.lower()):
            letters, rows = set(), 0
            for cell in _CELL.finditer(archive.read(name)):
                letters.add(cell[1].upper())
                rows = max(rows, int(cell[2]))
            widths = (sum((c - 64) * 26**at for at, c in enumerate(it[::-1])) for it in letters)
            _require(rows * max(widths, default=0) <= MOST_CELLS, f"{MOST_CELLS:,} cells")


def _require(is_within: bool, limit: str) -> None:
    if not is_within:
        remedy = "Export the table as CSV or Parquet, which may have any size"
        raise LevelcastError(f"is over the {limit} allowed for a workbook", remedy=remedy)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.start is not None else ():
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= 1e15:  # Excel keeps 15 digits, and no id or seed is read from this form
        return f"{cell:.15e}"
    return str(int(cell)) if cell.is_integer() else str(cell)
