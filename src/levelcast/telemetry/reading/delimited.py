"""CSV and its kin. Arrow reads a block whose lines are regular, and Python's reader any other."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.csv as arrow_csv

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits
from levelcast.telemetry.reading.columns import ROWS_ABOVE_HEADER, Naming
from levelcast.telemetry.reading.finding import EXPORT_AGAIN
from levelcast.telemetry.reading.grids import Piece, data_rows, table_of
from levelcast.telemetry.reading.streams import Text

_SEPARATORS = ",;\t|"


def delimited_pieces(block: str, text: Text, naming: Naming) -> Iterator[Piece]:
    """`block` is the first of the `text`."""
    top = block.split("\n", ROWS_ABOVE_HEADER + 1)[:-1]
    if "\0" in top[0]:
        raise LevelcastError("holds no table in text", remedy=EXPORT_AGAIN)
    readings = {mark: [_cells(line, mark) for line in top] for mark in _SEPARATORS}
    separator = max(readings, key=lambda mark: max(map(naming.count_known, readings[mark])))
    above = naming.header_index(readings[separator])
    header = readings[separator][above]
    limits.check_shape(1, len(header))
    line = row = above + 2  # they part where a quoted cell holds a line break
    block = block.split("\n", above + 1)[-1] or text.block()
    while block:
        lines = block.count("\n")
        limits.check_shape(lines, len(header))
        table = _regular(block, lines, header, separator)
        if table is None:
            table, lines = _irregular(block, text, header, separator, line)
        yield data_rows(table, row)
        line, row, block = line + lines, row + len(table), text.block()


def _cells(line: str, separator: str) -> list[str]:
    start = line[: csv.field_size_limit()]
    return next(csv.reader([start], delimiter=separator, skipinitialspace=True), [])


def _regular(block: str, lines: int, header: list[str], separator: str) -> pa.Table | None:
    """None unless each line is one whole row."""
    if ' "' in block and re.search(rf'[{separator}\n] +"(?!"[^{separator}\n])', f"\n{block}"):
        return None  # Arrow would keep quotes that follow a space as part of the value
    data = block.encode()
    names = [str(at) for at in range(len(header))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines or "\n" in table.columns[-1][-1].as_py():  # a quote is still open
        return None
    return table.rename_columns(header)


def _irregular(
    block: str, text: Text, header: list[str], separator: str, first_line: int
) -> tuple[pa.Table, int]:
    """The block's rows and how many lines they took, which may run on past its end."""
    block = re.sub(rf'" +(?=[{separator}\n])', '"', block)
    lines = [f"{line}\n" for line in block.split("\n")[:-1]]
    source = chain(lines, iter(text.line, ""))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    while reader.line_num < len(lines):
        line = first_line + reader.line_num
        try:
            cells = next(reader)
        except csv.Error:
            raise LevelcastError(
                f"has a quote that is not closed where its cell ends, or a cell of more than "
                f"{csv.field_size_limit():,} characters",
                place=f"line {line}",
                remedy='Close the quote, and write a quote inside a cell as ""',
            ) from None
        if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
            raise LevelcastError(
                f"has {len(cells)} cells, but the header has {len(header)}",
                place=f"line {line}",
                remedy=f"Put quotes around values that hold {separator!r}",
            )
        rows.append(cells)
    return table_of(rows, header), reader.line_num
