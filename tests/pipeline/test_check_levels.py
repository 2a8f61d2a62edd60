"""Which levels enter a study, with the rules run directly."""

import json

import pytest
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.pipeline import inputs as loading
from levelcast.pipeline.data import check_levels, ingest
from levelcast.pipeline.job import Job
from levelcast.pipeline.params import DataParams
from levelcast.telemetry.tables import read_table


class WalkInFiles(Walk):
    level_suffixes = (".txt", ".json")

    def load_level(self, path):
        text = path.read_text()
        if text == "frog":
            raise OutOfScopeError("the frog is not supported")
        if text != "sound":
            raise LevelcastError("is malformed", file=path)
        return Corridor(path.stem)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "load_game", lambda *_: WalkInFiles())
    (tmp_path / "raw").mkdir()
    (tmp_path / "out").mkdir()


def run(rule, draft, inputs, last_level=None):
    data = DataParams(source="files", last_level=last_level).model_dump()
    params = {"study": "s", "game": "walk", "data": data}
    params |= {"telemetry": {}, "tables": {}, "quality": {}}
    rule(Job({"wildcards": {}, "params": params, "inputs": inputs}, draft))


@pytest.fixture
def check(tmp_path):
    def check(files, last_level=None):
        for name, text in files.items():
            (tmp_path / "raw" / name).write_text(text)
        run(check_levels, tmp_path / "out/levels", {"raw": ["raw"]}, last_level)
        return {path.name for path in (tmp_path / "out/levels").iterdir()}

    return check


def test_an_out_of_scope_level_is_left_out_with_its_reason(check, tmp_path, capsys):
    assert check({"1.txt": "sound", "2.txt": "frog"}) == {"1.txt", "LEFT_OUT"}
    assert "2.txt: the frog is not supported" in capsys.readouterr().out
    reasons = json.loads((tmp_path / "out/levels/LEFT_OUT").read_text())
    assert reasons == {"2": "the frog is not supported"}


@pytest.mark.parametrize("last_level", ["9", 9])
def test_levels_after_the_last_in_natural_order_are_not_read(check, last_level):
    files = {"2.txt": "sound", "9.txt": "sound", "10.txt": "rubbish"}
    assert check(files, last_level) == {"2.txt", "9.txt", "LEFT_OUT"}


@pytest.mark.parametrize(
    ("files", "last_level", "message"),
    [
        ({"1.txt": "sound", "2.txt": "rubbish"}, None, "2.txt: is malformed"),
        ({"1.txt": "sound"}, "7", "data.last_level: there is no level '7'"),
        ({"1.txt": "sound", "1.json": "sound"}, None, "two files have this name"),
        ({"1.txt": "frog", "2.txt": "sound"}, "1", "raw: every level is left out"),
    ],
)
def test_faults_are_refused(check, files, last_level, message):
    with pytest.raises(LevelcastError, match=message):
        check(files, last_level)


def test_old_versions_enter_the_study_or_stay_out_with_their_levels(check, tmp_path):
    (tmp_path / "raw/old").mkdir()
    files = {"1.txt": "sound", "old/1@a.txt": "sound", "2.txt": "sound", "old/2@a.txt": "rubbish"}
    assert check(files, "1") == {"1.txt", "1@a.txt", "CATALOGUE", "LEFT_OUT"}


def test_the_table_of_releases_orders_the_levels_and_may_name_others(tmp_path, capsys):
    for name in ("1", "007"):
        (tmp_path / f"raw/{name}.txt").write_text("sound")
    (tmp_path / "releases.csv").write_text("level,position\n007,1\n1,2\n7,3\n")
    run(check_levels, tmp_path / "out/levels", {"raw": ["raw"], "releases": ["releases.csv"]})
    assert list(json.loads((tmp_path / "out/levels/CATALOGUE").read_text())["levels"]) == [
        "007",
        "1",
    ]
    assert "are ignored (the first is '7')" in capsys.readouterr().out


def test_telemetry_of_levels_that_are_left_out_is_dropped(check, tmp_path):
    check({"1.txt": "sound", "2.txt": "frog", "3.txt": "sound"}, "2")
    attempts, inputs = tmp_path / "raw/attempts.csv", {"raw": ["raw"], "levels": ["out/levels"]}
    attempts.write_text("attempt,level,won,level_version\na,1,1,v2\nb,2,0,\nc,3,1,v2\n")
    moves = [row for attempt in "abc" for row in moves_along(attempt, [0, 1])]
    write_moves(moves, tmp_path / "raw/moves.parquet")
    run(ingest, tmp_path / "tables", inputs)
    findings = json.loads((tmp_path / "tables/quality.json").read_text())["findings"]
    assert {each["kind"]: each["count"] for each in findings}["left_out_levels"] == 2
    for table in ("rates", "attempts"):
        assert list(read_table(tmp_path / f"tables/{table}.parquet")["level"]) == ["1"]
    assert [path.stem for path in (tmp_path / "tables/moves").iterdir()] == ["1"]

    attempts.write_text("level,won\n1,1\n4,1\n")
    with pytest.raises(LevelcastError, match="has no level file"):
        run(ingest, tmp_path / "tables", inputs)
