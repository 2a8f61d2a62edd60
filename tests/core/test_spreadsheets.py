import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import REPOSITORY
from telemetry.faulty import rates_of

from levelcast.core.files import csv_text, write_csv

TEXTS = st.text("=+-@\uff1d;,\"' \t\r\n\u00a0\x00a(", max_size=6)


@settings(max_examples=150)
@given(st.lists(TEXTS, min_size=4, max_size=4))
def test_no_cell_starts_a_formula_wherever_a_spreadsheet_splits(texts):
    text = csv_text(pd.DataFrame([texts[2:]], columns=texts[:2]))
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not any(cell.lstrip().startswith(tuple("=+-@\uff1d")) for cell in row)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_of_any_type_is_guarded(dtype):
    frame = pd.DataFrame({"=a": pd.Series(["=1+1", None, "x;@y"], dtype=dtype), "b": [1, 2, 3]})
    assert csv_text(frame) == "'=a,b\n'=1+1,1\n,2\nx;'@y,3\n"
    assert frame.iloc[0, 0] == "=1+1"


def test_numbers_and_harmless_names_are_as_they_were(tmp_path):
    levels, counts = ["007", "1.10", "é-a, b"], pd.Series([-3, None, 5], dtype=object)
    frame = pd.DataFrame({"level": levels, "gain": [-1 / 3, None, 2], "count": counts})
    write_csv(frame, tmp_path / "a.csv", float_format="%.2g")
    expected = 'level,gain,count\n007,-0.33,-3\n1.10,,\n"é-a, b",2,5\n'
    assert (tmp_path / "a.csv").read_bytes() == expected.encode()


def test_nothing_else_writes_csv():
    writers = (".to_csv(", "csv.writer(", "csv.DictWriter(", "csv.write_csv(")
    package = REPOSITORY / "src/levelcast"
    found = {
        (path.relative_to(package).as_posix(), writer)
        for path in package.rglob("*.py")
        for writer in writers
        if writer in path.read_text("utf-8")
    }
    # The reader's scratch copy of a workbook must keep its cells, and no user ever sees it.
    assert found == {("core/files.py", ".to_csv("), ("telemetry/file_formats.py", "csv.writer(")}


def test_guarded_ids_read_back_as_they_were(tmp_path):
    ids = ["-x", "=1+1", "a;@b", "it's", "'quoted'", "007"]
    write_csv(pd.DataFrame({"level": ids, "won": 1}), tmp_path / "attempts.csv")
    assert set(rates_of(tmp_path / "attempts.csv")[0].level) == set(ids)
