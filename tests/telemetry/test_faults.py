"""Broken files end in our own error, which names the cause and no player."""

import gzip
import io
import traceback
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry.faulty import rates_of as read

from levelcast.core.errors import LevelcastError

BROKEN = [
    ("t.csv", "a,ID,1\nb,ID,0\n", "has no header"),
    ("t.csv", "a,ID,won\nb,ID,lost\n", "no column 'level'"),
    ("t.csv", "a,ID,1\nlevel,player,won\nb,ID,0\n", "row 1: looks like data"),
    ("t.csv", 'level,player,won\n"a\nb",ID,1\na,ID,x,1\n', "line 3: has more cells"),
    ("t.csv", 'level,player,won\na,"ID,1\nb,ID,0\n', "line 2: has a quote"),
    ("t.csv", 'level,won,player\na,1,"ID\nb,0,"ID\n', "line 2: has a quote"),
    ("t.csv", 'level,won,player\na,1,"ID\n', "line 2: has a quote"),
    ("t.csv", "level,won,player\na,ID\nb,1,ID\n", "row 2, column won: the value is not"),
    ("t.csv", "level,won,time,player\na,1,ID@x.test,b\n", "column time: the value is not"),
    ("t.jsonl", '{"player": "ID"}\n{"player": "ID",\n', "line 2: is not one whole JSON"),
    ("t.jsonl", '{"ID": {"rank": 1}}\n', "no column 'level'"),
    ("t.json", '[{"player": "ID"},{"a":', "cut short"),
    ("t.parquet", "level,player\na,ID\n", "damaged, cut short or no table"),
    ("t.xlsx", "PK\x03\x04ID", "cannot be read as a workbook"),
    ("t.csv", "\x01\x02\x03\x04\0ID", "holds no table|has no header"),
    ("t.csv", "\n \n", "has no rows"),
]


@pytest.mark.parametrize(("name", "text", "message"), BROKEN)
def test_an_error_names_the_cause_and_no_player(tmp_path, name, text, message):
    player = "zelda"
    (tmp_path / name).write_text(text.replace("ID", player))
    with pytest.raises(LevelcastError, match=message) as error:
        read(tmp_path / name)
    assert (error.value.file, bool(error.value.remedy)) == (tmp_path / name, True)
    assert player not in "".join(traceback.format_exception(error.value))


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(LevelcastError, match=r"t.csv: cannot be read"):
        read(tmp_path / "t.csv")
    with pytest.raises(LevelcastError, match="has no rows"):
        read(tmp_path)


FRAME = pd.DataFrame(
    {"level": "007", "player": ["é", "b"], "won": 1, "time": "31/01/2024 18:05", "seed": 2**63}
)
WORKBOOK = io.BytesIO()
FRAME.drop(columns="seed").to_excel(WORKBOOK)
SOUND = [
    FRAME.to_csv().encode(),
    FRAME.to_csv().encode("utf-16"),
    gzip.compress(FRAME.to_csv().encode(), mtime=0),
    FRAME.to_json(orient="records", lines=True).encode(),
    FRAME.to_parquet(),
    WORKBOOK.getvalue(),
]
SPLINTERS = st.binary(max_size=3) | st.text('"\n\r\0,;{}[]\\:e9', max_size=3).map(str.encode)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, len(SOUND) - 1), st.lists(st.tuples(st.integers(0, 9999), SPLINTERS), max_size=3)
)
def test_a_damaged_file_ends_in_a_result_or_our_error(tmp_path_factory, form, damage):
    data = bytearray(SOUND[form])
    for at, splinter in damage:
        at %= len(data)
        data[at : at + max(len(splinter), 1)] = splinter
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data)
    with suppress(*([LevelcastError] if damage else [])):
        read(path)
