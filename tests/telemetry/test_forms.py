"""Every form of one small table must read as the values written out in `EXPECTED`."""

import bz2
import gzip
import io
import json
import lzma
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from telemetry.reading_back import read_back

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.file_formats import find_table, table_parts
from levelcast.telemetry.params import TableLayout

TIMES = [datetime(2024, 1, 13, 9), datetime(2024, 1, 2, 19, 4, 10), datetime(2024, 2, 3)]
EXPECTED = {
    "level": ["007", "7", "NA"],
    "player": ["José", "Lee, A", "bob"],
    "won": [True, False, True],
    "time": [time.replace(tzinfo=UTC) for time in TIMES],
    "score": [1200, 35, 0],
}
FRAME = pd.DataFrame(EXPECTED | {"time": TIMES})
CSV = FRAME.to_csv(index=False, lineterminator="\n")
SEMICOLONS = FRAME.to_csv(index=False, sep=";", lineterminator="\n")
JSON = FRAME.to_json(orient="records", lines=True, date_format="iso", force_ascii=False)
HEADER, *LINES = CSV.splitlines(keepends=True)


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


SHEET = [list(FRAME), *FRAME.astype(object).values.tolist()]
NESTED = [
    {"levelId": level, "user": {"id": player}, "success": won, "dt": str(time), "score": score}
    for level, player, won, time, score in SHEET[1:]
]
FORMATS = {
    "t.csv": CSV.encode(),
    "t.tsv": FRAME.to_csv(index=False, sep="\t").encode(),
    "t.jsonl": JSON.encode(),
    "t.parquet": FRAME.to_parquet(),
    "t.xlsx": workbook(data=SHEET),
    "t.xls": Path(__file__).with_name("table.xls").read_bytes(),  # SHEET, in Excel's old format
}
FORMS = {
    **FORMATS,
    **{f"{name}.gz": gzip.compress(data) for name, data in FORMATS.items()},
    "semicolons.csv": SEMICOLONS,
    "bars.txt": FRAME.to_csv(index=False, sep="|"),
    "decimal commas.csv": SEMICOLONS.replace(";1200", ";1.200,00").replace(";35", ";35,0"),
    "byte-order mark.csv": CSV.encode("utf-8-sig"),
    **{f"{name}.csv": CSV.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends.csv": CSV.replace("\n", "\r"),
    "separate accents.csv": CSV.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "no last line end.csv": CSV.rstrip(),
    "CAPITALS.CSV": "LEVELID,User ID,SUCCESS,Timestamp,Score\n" + "".join(LINES),
    "stray spaces.csv": SEMICOLONS.replace(";", " ;\N{NO-BREAK SPACE}"),
    "spaces around quotes.csv": CSV.replace(',"Lee, A",', ', "Lee, A" , '),
    "all quoted.csv": FRAME.to_csv(index=False, quoting=1),
    "title rows.csv": 'sep=;\nLevel report\n"Exported";2024-03-01\n\n' + SEMICOLONS,
    "blank rows.csv": "\n" + CSV.replace("\n", "\n\n  \n,,,,\n"),
    "last separator.csv": HEADER + "".join(LINES).replace("\n", ",\n"),
    "yes and no.csv": CSV.replace("True", "yes", 1).replace("True", "TRUE").replace("False", "No"),
    "guarded zeros.csv": CSV.replace("007", '="007"'),
    "t.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "t.csv.bz2": bz2.compress(CSV.encode()),
    "array.json": FRAME.to_json(orient="records", date_format="iso", indent=2),
    "a [1]*'s.parquet": FORMATS["t.parquet"],
    "joined.csv": (HEADER + LINES[0]).encode("utf-8-sig")
    + (HEADER + LINES[1] + LINES[2]).encode("utf-8-sig"),
    "unknown columns.csv": FRAME.assign(note='a "b"\nc', Note="").to_csv(),
    "windows.ndjson": JSON.replace("\n", "\r\n\r\n").encode("utf-16"),
    "mixed types.jsonl": JSON.replace('"7"', "7").replace(":35", ':"35"').replace("false", "0"),
    "nested.json": "\n".join(map(json.dumps, NESTED)),
    "floats and categories.parquet": FRAME.astype({"score": float, "level": "category"})
    .assign(time=FRAME.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    .to_parquet(),
    "titles and other sheets.xlsx": workbook(
        notes=[["Level"]], empty=[], data=[[], ["Export"], [], *([None, *row] for row in SHEET)]
    ),
    "text under the wrong name.xls": CSV,
    "000000_0": FORMATS["t.parquet"],
}


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


@pytest.mark.parametrize("name", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read_back(save(tmp_path / name, FORMS[name]))[0] == EXPECTED


def test_parts_may_differ_in_format_and_in_the_order_of_columns(tmp_path):
    first = save(tmp_path / "day2.csv.gz", gzip.compress(f"Title\n{HEADER}{LINES[0]}".encode()))
    save(tmp_path / "day3.csv", HEADER)
    second = save(tmp_path / "day10.parquet", FRAME.iloc[1:2, ::-1].assign(tags=[[1]]).to_parquet())
    third = save(tmp_path / "later" / "a.jsonl", JSON.splitlines()[2].replace("}", ',"tags":1}'))
    for clutter in (
        "_SUCCESS",
        ".DS_Store",
        "~$day2.xlsx",
        "README.txt",
        "_temporary/a.csv",
        "later_$folder$",
        "a.csv.metadata",
    ):
        save(tmp_path / clutter, "x")
    save(tmp_path / "day4.csv", "")
    save(tmp_path / "day5.csv.gz", gzip.compress(b""))
    assert read_back(tmp_path) == (EXPECTED, [(first, 3), (second, 1), (third, 1)])


def test_a_part_in_no_known_format_is_not_passed_over(tmp_path):
    save(tmp_path / "1.csv", CSV)
    save(tmp_path / "2.csv.xz", lzma.compress(CSV.encode()))
    with pytest.raises(LevelcastError, match=r"2.csv.xz: .*Export it again"):
        read_back(tmp_path)


@pytest.mark.parametrize("log", ["_delta_log/00000000000000000000.json", "metadata/snap-1.avro"])
def test_a_folder_that_keeps_removed_parts_is_refused(tmp_path, log):
    save(tmp_path / "part-0.parquet", FORMATS["t.parquet"])
    save(tmp_path / log, "{}")
    with pytest.raises(LevelcastError, match="rows that were removed"):
        read_back(tmp_path)


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    part = save(tmp_path / "1.csv", CSV)
    (tmp_path / "again").symlink_to(tmp_path)
    assert table_parts(tmp_path) == [part]


def test_partition_folders_give_their_columns(tmp_path):
    save(tmp_path / "dt=2024-01-13" / "os=ios" / "level_id=007" / "0.csv", "won\n1\n")
    day = datetime(2024, 1, 13, tzinfo=UTC)
    assert read_back(tmp_path)[0] == {"won": [True], "level": ["007"], "time": [day]}


@pytest.mark.parametrize(
    "names",
    [
        ["attempts.csv"],
        ["Attempts.JSONL.GZ"],
        ["ATTEMPTS/1.csv"],
        ["attempts.snappy.parquet"],
        ["attempts.csv.zst"],
        ["attempts_0_0_0.csv.gz", "attempts_0_0_1.csv.gz"],
        ["events_20250314.json", "events_20250315.json"],
    ],
)
def test_a_table_is_found_by_its_name(tmp_path, names):
    for other in ("attempts.csv.dvc", "attempts.md"):
        save(tmp_path / other, "")
    assert find_table(tmp_path, "attempts") == []
    save(tmp_path / "attempts.old.csv", "")
    with pytest.raises(LevelcastError, match="may or may not be the table"):
        find_table(tmp_path, "attempts")
    for name in names:
        save(tmp_path / name, "")
    assert find_table(tmp_path, "attempts") == [tmp_path / name.partition("/")[0] for name in names]
    save(tmp_path / ("events.xlsx" if "events" in names[0] else "attempts.xlsx"), "")
    with pytest.raises(LevelcastError, match="holds both"):
        find_table(tmp_path, "attempts")


@pytest.mark.parametrize(
    ("name", "data", "numbers"),
    [
        ("t.csv", 'Title\n\nlevel,won\n"a\nb",1\n\nc,0\n', [4, 6]),
        ("t.jsonl", '\n{"level": "a"}\n\n{"level": "c"}\n', [2, 4]),
        ("t.xlsx", workbook(data=[[], [], ["level", "won"], ["a", 1], [], ["c", 0]]), [4, 6]),
    ],
    ids=["csv", "json", "excel"],
)
def test_rows_are_numbered_as_their_editor_shows_them(tmp_path, name, data, numbers):
    assert [row for _, row in read_back(save(tmp_path / name, data))[1]] == numbers


def test_two_sheets_that_could_be_the_table_need_a_choice(tmp_path):
    path = save(tmp_path / "t.xlsx", workbook(January=SHEET[:2], All=SHEET))
    with pytest.raises(LevelcastError, match=r"'January' and 'All'.*tables.sheet"):
        read_back(path)
    assert read_back(path, TableLayout(sheet="all"))[0] == EXPECTED


@pytest.mark.parametrize(("encoding", "level"), [("cp932", "洞窟ー1"), ("cp1251", "Пещера")])
def test_a_stated_encoding_is_obeyed_strictly(tmp_path, encoding, level):
    path = save(tmp_path / "t.csv", f"level,won\n{level},1\n".encode(encoding))
    assert read_back(path, TableLayout(encoding=encoding))[0]["level"] == [level]
    with pytest.raises(LevelcastError, match=r"is not text in utf-8.*tables.encoding"):
        read_back(path, TableLayout(encoding="utf-8"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = "level,won\n" + f"{'a' * 99},1\n" * 25_000 + "é,1\n"
    assert read_back(save(tmp_path / "t.csv", text.encode(encoding)))[0]["level"][-1] == "é"


def test_json_keeps_seeds_whole_and_dated_levels_as_written(tmp_path):
    seeds = [1] * 300 + [2**64 - 1, 2**53 + 1]
    lines = [json.dumps({"level": "2024-01-31", "seed": seed}) for seed in seeds]
    found, _ = read_back(save(tmp_path / "t.jsonl", "\n".join(lines)))
    assert found == {"level": ["2024-01-31"] * len(seeds), "seed": seeds}


def test_a_level_stored_as_a_decimal_is_its_number(tmp_path):
    levels = pa.array([Decimal(7), Decimal(10)], pa.decimal128(38, 9))
    pq.write_table(pa.table({"level": levels}), tmp_path / "t.parquet")
    assert read_back(tmp_path / "t.parquet")[0] == {"level": ["7", "10"]}


def test_levels_with_a_point_stay_apart(tmp_path):
    path = save(tmp_path / "t.csv", "level\n1.0\n1.1\n1.10\n")
    assert read_back(path)[0] == {"level": ["1.0", "1.1", "1.10"]}


@pytest.mark.parametrize("role", ["player", "seed"])
@pytest.mark.parametrize("number", [2.0**60, 1e15])
def test_a_number_that_excel_has_rounded_is_no_id_and_no_seed(tmp_path, role, number):
    with pytest.raises(LevelcastError, match="rounded"):
        read_back(save(tmp_path / "t.xlsx", workbook(a=[[role], [number]])))
