"""Finding a table's files, and opening each as something that DuckDB can select from."""

import csv
import glob
import itertools
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import duckdb

from levelcast.core.errors import LevelcastError
from levelcast.core.files import encoding_of, natural_order
from levelcast.telemetry.database import Database, literal, parquet
from levelcast.telemetry.params import TableLayout

_SUFFIX = (
    r"(\.(snappy|gz|gzip|zstd?|lz4))?\.(csv|tsv|tab|psv|txt|jsonl?|ndjson|parquet|pq|xls[xm]?)"
    r"(\.(gz|zstd?|bz2))?"
)
_NUMBERED = r"[-_. ]*(part|week|day)?[-_. ]*\d[-_.\d]*"  # as warehouses name the parts of an export
# Exporters leave markers, checksums and notes beside their files, and Excel leaves a lock.
_NOT_A_PART = re.compile(
    r"[._].*|~\$.*|.*(\$folder\$|\.metadata|\.crc|\.md|\.dvc|-manifest(\.\w+)?)"
    r"|(readme|manifest|licen[sc]e|thumbs|desktop)(\..*)?"
)
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.avro": "Iceberg"}


def find_table(folder: Path, name: str) -> list[Path]:
    """The file or folder `name`, or its numbered parts. Attempts may also be named `events`."""
    entries = sorted(folder.iterdir(), key=_by_name) if folder.is_dir() else []

    def named(pattern: str) -> list[Path]:
        return [
            entry
            for entry in entries
            if re.fullmatch(pattern + ("" if entry.is_dir() else _SUFFIX), entry.name.lower())
        ]

    for stem in (name, "events") if name == "attempts" else (name,):
        whole, parts = named(stem), named(stem + _NUMBERED)
        if whole and len(found := whole + parts) > 1:
            raise LevelcastError(
                f"holds both {found[0].name} and {found[1].name}",
                file=folder,
                remedy=f"Keep one, or put both in a folder named {name}",
            )
        if whole or parts:
            return whole or parts
    if near := [entry for entry in named(rf"{name}[-_. ].*") if entry.is_file()]:
        raise LevelcastError(
            f"may or may not be the table of {name}",
            file=near[0],
            remedy=f"If it is, put it in a folder named {name}. If not, move it away",
        )
    return []


def table_parts(*paths: Path) -> list[Path]:
    """The files themselves, and all below the folders in natural order.

    A part is not chosen by its suffix, so that none is left out unnoticed.
    """
    parts = []
    for path in paths:
        if not path.is_dir():
            parts.append(path)
            continue
        for marker, kind in _TRANSACTION_LOGS.items():
            if any(path.glob(marker)):
                raise LevelcastError(
                    f"is a {kind} table, whose folder also holds rows that were removed",
                    file=path,
                    remedy="Export the table as plain Parquet or CSV",
                )
        for entry in sorted(path.iterdir(), key=_by_name):
            is_loop = entry.is_dir() and path.resolve().is_relative_to(entry.resolve())
            if not (is_loop or _NOT_A_PART.fullmatch(entry.name.lower())):
                parts += table_parts(entry)
    return parts


def _by_name(entry: Path) -> tuple[list[str | int], str]:
    return natural_order(entry.name)


# Opening one file. Parquet is read in place. Anything else is first copied as plain UTF-8 text,
# line for line, so that errors can name the row that the user sees.


EXPORT_AGAIN = "Export it again as CSV, JSON Lines, Parquet or Excel"
ROWS_ABOVE_HEADER = 50
MOST_COLUMNS = 2_000
LONGEST_LINE = 8 << 20
MOST_EXPANSION = 500  # gzip's utmost is about 1,000, on one byte repeated

_ALWAYS_UNPACKED = 32 << 20
_BLOCK, _LONG_ROW = 1 << 20, 1 << 12
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bz2"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# DuckDB drops a last row whose quote is open. This blank row makes that an error.
_LAST_ROW = '"\N{ZERO WIDTH SPACE}"\n'

Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells are names of columns that the reader knows."""


@dataclass(frozen=True)
class Source:
    """`sql` selects `line` and the `columns` as c0, c1 and so on. JSON is one nameless column."""

    sql: str
    columns: list[tuple[str, str]]  # names and types
    is_text: bool = True
    lines_above: int = 0
    is_whole: bool = True


def open_file(
    db: Database, path: Path, layout: TableLayout, recognise: Recognise, most_rows: int | None
) -> Source | None:
    """None for an empty file. Only the first `most_rows` are selected, if that is given."""
    most_bytes = 2 * LONGEST_LINE + most_rows * _LONG_ROW if most_rows else math.inf
    with _open(path) as file:
        start = file.read(8)
    if compression := next(
        (name for mark, name in _COMPRESSIONS.items() if start.startswith(mark)), None
    ):
        path = _unpacked(path, compression, db.folder / db.name("unpacked"), most_bytes)
        with _open(path) as file:
            start = file.read(8)
    if start.startswith(b"PAR1") or (start and path.suffix.lower() in (".parquet", ".pq")):
        return _parquet(db, path, most_rows)
    encoding = layout.encoding
    if start.startswith(_WORKBOOKS):
        sheet, encoding = db.folder / db.name("sheet"), "utf-8"
        _save_as_csv(path, sheet, layout.sheet, recognise)
        path = sheet
    try:
        with path.open(
            encoding=encoding or encoding_of(_encoding_sample(path, most_bytes))
        ) as text:
            return _text(db, text, recognise, most_rows)
    except UnicodeError:
        raise LevelcastError(
            f"is not text in {encoding or 'one of UTF-8, UTF-16 and Windows-1252'}",
            remedy=f"{EXPORT_AGAIN}, or name its encoding with --encoding or tables.encoding",
        ) from None
    finally:
        if path.parent == db.folder:
            path.unlink()


@contextmanager
def reading(path: Path, lines_above: int = 0) -> Iterator[None]:
    """Names the file in any error. DuckDB's own messages quote rows, which hold players' ids."""
    try:
        yield
    except LevelcastError as error:
        raise error.in_file(path) from None
    except (duckdb.OutOfMemoryException, duckdb.InterruptException):
        raise
    except duckdb.Error as error:
        if "No space left" in (message := str(error)):
            raise
        problem, remedy, place = "is damaged, cut short or no table", EXPORT_AGAIN, ""
        if line := re.search(r"CSV Error on Line: (\d+)", message):
            place = f"line {int(line[1]) + lines_above}"
            problem = f"has a quote that is not closed, or more than {LONGEST_LINE:,} bytes"
            remedy = 'Close the quote, and write a quote inside a cell as ""'
            if "Expected Number of Columns" in message:
                problem = "has more cells than the header"
                remedy = "Put quotes around values that hold the separator"
        raise LevelcastError(problem, file=path, place=place, remedy=remedy) from None


def typed_source(db: Database, relation: str, index: str) -> Source:
    """A relation whose columns have types, and whose `index` counts its rows from 0."""
    columns = [(row[0], row[1]) for row in db.rows(f"DESCRIBE FROM {relation}")]
    check_width(len(columns))
    names = ", ".join(f"c{at}" for at in range(len(columns)))
    return Source(f"SELECT {index} + 1 AS line, {names} FROM {relation} t({names})", columns, False)


def _check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, MOST_EXPANSION * packed):
        raise LevelcastError(
            f"unpacks to more than {MOST_EXPANSION} times its size, as no real log does",
            remedy="If you trust it, save it as uncompressed CSV",
        )


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        remedy = "Export only the columns that levelcast reads"
        raise LevelcastError(f"has more than {MOST_COLUMNS:,} columns", remedy=remedy)


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise LevelcastError(problem, remedy="Check the path") from None


def _unpacked(path: Path, compression: str, target: Path, most_bytes: float) -> Path:
    import pyarrow as pa

    with pa.input_stream(path, compression) as stream, target.open("wb") as copy:
        while copy.tell() < most_bytes:
            try:
                block = stream.read(_BLOCK)
            except OSError:
                problem = "cannot be unpacked: it is damaged or cut short"
                raise LevelcastError(problem, remedy="Copy or export it again") from None
            if not copy.tell() and block.startswith((b"PAR1", *_WORKBOOKS)):
                most_bytes = math.inf  # these are read from their ends
            if not copy.write(block):
                break
            _check_expansion(path.stat().st_size, copy.tell())
    return target


def _parquet(db: Database, path: Path, most_rows: int | None) -> Source:
    scan = parquet(path)
    rows = db.value(f"SELECT count(*) FROM {scan}")
    _check_expansion(path.stat().st_size, rows)
    source = typed_source(db, scan, "file_row_number")
    if most_rows is None or rows <= most_rows:
        return source
    return replace(source, sql=f"{source.sql} LIMIT {most_rows}", is_whole=False)


def _encoding_sample(path: Path, most_bytes: float) -> bytes:
    """The first block beyond ASCII, since a large file's first accent may come late."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK) + file.readline(LONGEST_LINE)).isascii():
            if not block or b"\0" in block or file.tell() > most_bytes:
                break
        return block


def _text(
    db: Database, text: IO[str], recognise: Recognise, most_rows: int | None
) -> Source | None:
    top = [text.readline(LONGEST_LINE).replace("\ufeff", "") for _ in range(ROWS_ABOVE_HEADER + 1)]
    if not (start := "".join(top).lstrip()):
        return None
    if re.search("[\0-\x08]", top[0]):
        raise LevelcastError("holds no table in text", remedy=EXPORT_AGAIN)
    separator, header, above = "\x01", [""], 0
    if not (is_json := bool(re.match(r'(\[\s*)?\{\s*["}]', start))):
        separator, header, above = _header(top, recognise)
    copy, lines = db.folder / db.name("text"), 0
    # The header comes again where exports were joined.
    repeated = "\n" + top[above - 1].rstrip("\n") + "\n" if above else "\n\n"
    rest = iter(lambda: text.read(_BLOCK) + text.readline(LONGEST_LINE), "")
    with copy.open("w", encoding="utf-8", newline="\n") as file:
        block = ""
        for block in itertools.chain(["".join(top[above:])], rest):
            block = "\n" + block.replace("\ufeff", "")
            for blank in (repeated, "\n\n"):  # DuckDB would not count an empty line
                while blank in block:
                    block = block.replace(blank, "\n \n")
            file.write(block[1:])
            if most_rows and (lines := lines + block.count("\n") - 1) > most_rows:
                break
        is_whole = not most_rows or lines <= most_rows
        file.write(("" if block.endswith("\n") else "\n") + _LAST_ROW * (is_whole and not is_json))
    name, columns = literal(glob.escape(str(copy))), [(each, "VARCHAR") for each in header]
    if start.startswith("[") and is_json:
        scan = f"read_json_objects({name}, format = 'array') WITH ORDINALITY t(c0, line)"
        return Source(f"SELECT c0::VARCHAR AS c0, line FROM {scan}", columns)
    types, quote = {f"c{at}": "VARCHAR" for at in range(len(header))}, "" if is_json else '"'
    sql = f"""
        SELECT * EXCLUDE ordinality, ordinality + {above} AS line FROM read_csv(
            {name}, columns = {types}, delim = '{separator}', quote = '{quote}', escape = '{quote}',
            new_line = '\\n', header = false, auto_detect = false, null_padding = true,
            parallel = false, hive_partitioning = false, max_line_size = {LONGEST_LINE},
            buffer_size = {2 * LONGEST_LINE}
        ) WITH ORDINALITY {"" if is_whole else f"LIMIT {most_rows}"}"""
    return Source(sql, columns, lines_above=above, is_whole=is_whole)


def _header(top: list[str], recognise: Recognise) -> tuple[str, list[str], int]:
    """The separator, names and number of the first row that has the most known names."""

    def cells(line: str, separator: str) -> list[str]:
        reader = csv.reader(
            [line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
        )
        return [cell.strip() for cell in next(reader, [])]

    readings = {mark: [cells(line, mark) for line in top] for mark in ",;\t|"}
    separator = max(readings, key=lambda mark: max(map(recognise, readings[mark])))
    rows = readings[separator]
    header = max(rows, key=recognise)
    if not recognise(header):
        raise LevelcastError(
            "has no header that names a column which levelcast knows",
            remedy="Add one, or give your names with --column level=NAME or tables.columns",
        )
    check_width(len(header))
    number = rows.index(header) + 1
    for above, row in enumerate(rows[: number - 1], 1):
        if sum(map(bool, row)) >= max(sum(map(bool, header)), 3) and any(map(str.isdigit, row)):
            raise LevelcastError(
                f"looks like data, but stands above the header in row {number}",
                place=f"row {above}",
                remedy="Move the header to the top",
            )
    return separator, header, number


# Excel workbooks: the one sheet that holds the table, saved as CSV.


LARGEST, LARGEST_UNPACKED, MOST_CELLS = 100 << 20, 1024 << 20, 50_000_000

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, IndexError)
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})([0-9]{1,20})""")


def _save_as_csv(path: Path, target: Path, wanted: str | None, recognise: Recognise) -> None:
    """The sheet that the user names, or else the only one with a header of ours."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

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
        if not (is_panic or isinstance(error, (CalamineError, *_DAMAGE))):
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
        _check_expansion(path.stat().st_size, unpacked)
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


def _rows(sheet: Any) -> Iterator[list[str]]:
    for row in sheet.iter_rows() if sheet.start is not None else ():
        yield [_cell_text(cell) for cell in row]


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if abs(cell) >= 1e15:  # Excel keeps 15 digits, and no id or seed is read from this form
        return f"{cell:.15e}"
    return str(int(cell)) if cell.is_integer() else str(cell)
