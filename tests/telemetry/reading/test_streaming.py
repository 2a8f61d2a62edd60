"""Large files: where blocks meet, and the limits."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits, streams
from levelcast.telemetry.sources import read_chunks, read_rows

KNOWN = ("level", "won")
CELLS = st.text('ab1é,;"\n', min_size=1, max_size=5).filter(str.strip)


@settings(max_examples=40, deadline=None, derandomize=True)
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
        patch.setattr(streams, "BLOCK", block)
        found = read_rows(path, KNOWN)
    assert found.table.to_pylist() == records
    assert list(found.numbers) == [index + (1 if as_json else 2) for index in range(len(rows))]


@pytest.mark.parametrize(("header", "line"), [("level,won\n", "{},1\n"), ("", '{{"level": {}}}\n')])
def test_the_first_chunk_comes_before_the_end_is_read(tmp_path, monkeypatch, header, line):
    monkeypatch.setattr(streams, "BLOCK", 1000)
    text = header + "".join(map(line.format, range(30_000)))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(text.encode(), 1)[:-100])
    monkeypatch.setattr(limits, "MEGABYTE", 4096)
    chunks = read_chunks(tmp_path / "cut.gz", KNOWN)
    assert 0 < len(next(chunks)) < 300
    monkeypatch.setattr(streams, "BLOCK", 1 << 23)
    with pytest.raises(LevelcastError, match=r"cut.gz: .*cut short"):
        list(chunks)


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


OVERSIZED = {
    "line": (lambda: b"level,won\n" + b"a" * (limits.LONGEST_LINE + 1), "has a line of more than"),
    "cell": (lambda: b'level,won\n"' + b"a\n" * 100_000, "line 2: has a quote that is not closed"),
    "columns": (lambda: b"level" + b",a" * limits.MOST_COLUMNS + b"\n1\n", "2,000 columns"),
    "blank cells": (lambda: b"level" + b",a" * 1000 + b"\n" * 100_000, "cells at once"),
    "keys": (lambda: "".join(f'{{"{key}":1}}\n' for key in range(3000)).encode(), "2,000 columns"),
    "nesting": (lambda: b'{"a":' * 21 + b"1" + b"}" * 21, "20 levels deep"),
    "endless nesting": (lambda: b'{"a":1}\n' * 300 + b'{"a":' + b"[" * 10**6, "line 301: nests"),
    "gzip": (lambda: gzip.compress(b"PAR1" + bytes(40 << 20)), "500 times its size"),
    "parquet": (
        lambda: pd.DataFrame({"level": ["a" * (40 << 20)]}).to_parquet(compression="zstd"),
        "500 times its size",
    ),
    "far cell": (lambda: workbook("ZZ1000000"), "cells at once"),
    "zip": (padded_workbook, "500 times its size"),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_a_file_beyond_a_limit_is_refused(tmp_path, kind):
    make, message = OVERSIZED[kind]
    (tmp_path / "t").write_bytes(make())
    with pytest.raises(LevelcastError, match=message):
        read_rows(tmp_path / "t", KNOWN)


@pytest.mark.parametrize("limit", ["LARGEST_WORKBOOK", "LARGEST_UNPACKED_WORKBOOK"])
def test_a_workbook_has_a_largest_size(tmp_path, monkeypatch, limit):
    (tmp_path / "t.xlsx").write_bytes(workbook())
    assert len(read_rows(tmp_path / "t.xlsx", KNOWN)) == 1
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(LevelcastError, match="allowed for a workbook"):
        read_rows(tmp_path / "t.xlsx", KNOWN)
