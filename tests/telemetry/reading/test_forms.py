"""Every form of one small table must read as the values written out in `EXPECTED`."""

import gzip
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.sources import find_table, read_rows, table_parts

KNOWN = ("level", "player", "won", "time", "score", "seed")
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
    "joined.csv": (HEADER + LINES[0]).encode("cp1252")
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


def values(rows):
    return {
        "level": list(rows.ids("level", required=True)),
        "player": list(rows.ids("player")),
        "won": list(rows.flags("won")),
        "time": list(rows.times("time")),
        "score": list(rows.counts("score")),
    }


@pytest.mark.parametrize("name", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert values(read_rows(save(tmp_path / name, FORMS[name]), KNOWN)) == EXPECTED


def test_parts_may_differ_in_format_and_in_the_order_of_columns(tmp_path):
    first = save(tmp_path / "day2.csv.gz", gzip.compress(f"Title\n{HEADER}{LINES[0]}".encode()))
    save(tmp_path / "day3.csv", HEADER)
    second = save(tmp_path / "day10.parquet", FRAME.iloc[1:2, ::-1].assign(tags=[[1]]).to_parquet())
    third = save(tmp_path / "later" / "a.jsonl", JSON.splitlines()[2].replace("}", ',"tags":1}'))
    for clutter in ("_SUCCESS", ".DS_Store", "~$day2.xlsx", "README.txt", "_temporary/a.csv"):
        save(tmp_path / clutter, "x")
    rows = read_rows(tmp_path, KNOWN)
    assert values(rows) == EXPECTED
    assert [rows.locate(index) for index in range(3)] == [(first, 3), (second, 1), (third, 1)]
    with pytest.raises(LevelcastError, match=r"day10.parquet, row 1, column level: '7' is odd"):
        rows.take([2, 1]).refuse([False, True], "level", "is odd", "")


def test_a_part_in_no_known_format_is_not_passed_over(tmp_path):
    save(tmp_path / "1.csv", CSV)
    save(tmp_path / "2.csv.zst", b"\x28\xb5\x2f\xfd\0")
    with pytest.raises(LevelcastError, match=r"2.csv.zst: is packed with Zstandard"):
        read_rows(tmp_path, KNOWN)


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    part = save(tmp_path / "1.csv", CSV)
    (tmp_path / "again").symlink_to(tmp_path)
    assert table_parts(tmp_path) == [part]


def test_partition_folders_give_their_columns(tmp_path):
    save(tmp_path / "dt=2024-01-13" / "os=ios" / "level_id=007" / "0.csv", "won\n1\n")
    rows = read_rows(tmp_path, KNOWN)
    assert rows.table.to_pylist() == [{"won": "1", "level": "007", "time": "2024-01-13"}]


@pytest.mark.parametrize("name", ["attempts.csv", "Attempts.JSONL.GZ", "ATTEMPTS/1.csv"])
def test_a_table_is_found_by_its_name(tmp_path, name):
    for other in ("attempts.csv.dvc", "attempts.old.csv", "attempts.md"):
        save(tmp_path / other, "")
    assert find_table(tmp_path, "attempts") is None
    save(tmp_path / name, "")
    assert find_table(tmp_path, "attempts") == tmp_path / name.partition("/")[0]
    save(tmp_path / "attempts.xlsx", "")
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
    assert list(read_rows(save(tmp_path / name, data), KNOWN).numbers) == numbers


def test_two_sheets_that_could_be_the_table_need_a_choice(tmp_path):
    path = save(tmp_path / "t.xlsx", workbook(January=SHEET[:2], All=SHEET))
    with pytest.raises(LevelcastError, match=r"'January' and 'All'.*tables.sheet"):
        read_rows(path, KNOWN)
    assert values(read_rows(path, KNOWN, TableLayout(sheet="all"))) == EXPECTED


def test_another_encoding_can_be_named(tmp_path):
    path = save(tmp_path / "t.csv", "level,won\n洞窟ー1,1\n".encode("cp932"))
    with pytest.raises(LevelcastError, match=r"tables.encoding"):
        read_rows(path, KNOWN)
    assert read_rows(path, KNOWN, TableLayout(encoding="cp932")).ids("level")[0] == "洞窟ー1"


def test_json_keeps_seeds_whole_and_dated_levels_as_written(tmp_path):
    seeds = [1] * 300 + [2**64 - 1, 2**53 + 1]
    for count in (302, 2):  # the types are learnt from the first lines
        lines = [json.dumps({"level": "2024-01-31", "seed": seed}) for seed in seeds[-count:]]
        rows = read_rows(save(tmp_path / "t.jsonl", "\n".join(lines)), KNOWN)
        assert rows.uint64s("seed").tolist() == seeds[-count:]
        assert set(rows.ids("level")) == {"2024-01-31"}


def test_a_board_in_json_may_be_a_list_of_rows(tmp_path):
    text = '{"layer": {"jelly": [[1, 2], [3, 4]]}}\n{}\n{"layer": {"jelly": [[5, 6], [7, 8]]}}'
    rows = read_rows(save(tmp_path / "t.jsonl", text), KNOWN)
    assert rows.table["layer_jelly"].to_pylist() == [[1, 2, 3, 4], [], [5, 6, 7, 8]]


@pytest.mark.parametrize("seed", [2.0**60, 1e15])
def test_a_number_that_excel_has_rounded_is_no_id_and_no_seed(tmp_path, seed):
    rows = read_rows(save(tmp_path / "t.xlsx", workbook(a=[["player", "seed"], [seed] * 2])), KNOWN)
    with pytest.raises(LevelcastError, match="rounded"):
        rows.ids("player")
    with pytest.raises(LevelcastError, match="rounded"):
        rows.uint64s("seed")
