"""Large files: where blocks meet, and the limits."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry.reading_back import read_back

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import file_formats as files

KNOWN = ("level", "player")
CELLS = st.text('ab1é,;"\n', min_size=1, max_size=5).map(
    lambda text: f"x{text}x".replace("\n\n", "\n-\n").replace("\n\n", "\n")
)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1), st.integers(10, 60), st.booleans())
def test_rows_come_back_wherever_the_blocks_end(tmp_path_factory, rows, block, as_json):
    path = tmp_path_factory.getbasetemp() / "blocks"
    records = [dict(zip(KNOWN, row, strict=True)) for row in rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        if as_json:
            file.write("\n".join(map(json.dumps, records)))
        else:
            csv.writer(file).writerows([KNOWN, *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BLOCK", block)
        found, places = read_back(path)
    assert list(zip(*found.values(), strict=True)) == rows
    assert [row for _, row in places] == [
        index + (1 if as_json else 2) for index in range(len(rows))
    ]


def test_a_packed_file_that_is_cut_short_is_refused(tmp_path):
    text = "level,won\n" + "".join(f"{number},1\n" for number in range(30_000))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(text.encode(), 1)[:-100])
    with pytest.raises(LevelcastError, match=r"cut.gz: .*cut short"):
        read_back(tmp_path / "cut.gz")


def workbook(cell="A2"):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(KNOWN)
    book.active[cell] = "a"
    book.save(data)
    return data.getvalue()


def padded_workbook():
    data = io.BytesIO(workbook())
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(40 << 20))
    return data.getvalue()


def pa_bytes(table):
    pq.write_table(table, data := io.BytesIO())
    return data.getvalue()


OVERSIZED = {
    "line": (lambda: b"level,won\n" + b"a" * (files.LONGEST_LINE + 1), "more than 8,388,608 bytes"),
    "cell": (lambda: b'level,won\n"' + b"a\n" * 100_000, "line 2: has a quote that is not closed"),
    "columns": (lambda: b"level" + b",a" * files.MOST_COLUMNS + b"\n1\n", "2,000 columns"),
    "keys": (lambda: "".join(f'{{"{key}":1}}\n' for key in range(3000)).encode(), "2,000 columns"),
    "endless nesting": (lambda: b'{"a":1}\n' * 300 + b'{"a":' + b"[" * 10**6, "line 301: is not"),
    "gzip": (lambda: gzip.compress(b"PAR1" + bytes(40 << 20)), "500 times its size"),
    "parquet": (
        lambda: pa_bytes(pa.table({"level": pa.nulls(40 << 20, pa.int8())})),
        "500 times its size",
    ),
    "far cell": (lambda: workbook("ZZ1000000"), "50,000,000 cells"),
    "zip": (padded_workbook, "500 times its size"),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_a_file_beyond_a_limit_is_refused(tmp_path, kind):
    make, message = OVERSIZED[kind]
    (tmp_path / "t").write_bytes(make())
    with pytest.raises(LevelcastError, match=message):
        read_back(tmp_path / "t")


@pytest.mark.parametrize("limit", ["LARGEST", "LARGEST_UNPACKED"])
def test_a_workbook_has_a_largest_size(tmp_path, monkeypatch, limit):
    (tmp_path / "t.xlsx").write_bytes(workbook())
    assert len(read_back(tmp_path / "t.xlsx")[1]) == 1
    monkeypatch.setattr(files, limit, 1000)
    with pytest.raises(LevelcastError, match="allowed for a workbook"):
        read_back(tmp_path / "t.xlsx")
