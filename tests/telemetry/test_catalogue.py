"""Old versions, the table of releases, and which version an attempt was played on."""

import pytest

from levelcast.core.errors import LevelcastError
from levelcast.games.registry import load_game
from levelcast.telemetry.database import database
from levelcast.telemetry.params import TableLayout
from levelcast.telemetry.releases import build_catalogue, old_files, read_releases
from levelcast.telemetry.versions import Catalogue

TODAY = {"7": "hash-c", "10": "hash-x"}


def assigned(catalogue, *rows):
    """Rows of level 7 are (level_version, time); level 10 is there to be left alone."""
    rows = [("10", "", None), *(("7", *row) for row in rows)]
    stored = Catalogue.model_validate_json(catalogue.model_dump_json())
    with database() as db:
        numbered = [(pos, *row) for pos, row in enumerate(rows)]
        table = db.table_of(
            numbered, pos="INTEGER", level="VARCHAR", level_version="VARCHAR", time="TIMESTAMP"
        )
        result = stored.assign(
            db, db.view(f"SELECT * REPLACE (epoch_us(time) AS time) FROM {table}")
        )
        first, *rest = db.rows(f"SELECT level, level_version FROM {result} ORDER BY pos")
    assert first == ("10", "")
    return rest


@pytest.fixture
def releases(tmp_path):
    def releases(*lines):
        (tmp_path / "releases.csv").write_text("\n".join(lines))
        return read_releases([tmp_path / "releases.csv"], TableLayout())

    return releases


def test_by_hash_or_by_the_studios_label():
    catalogue = build_catalogue(TODAY, {"7@v1": "hash-a"}, [])
    stated = [(version, None) for version in ("hash-a", "v1", "hash-c", "v0")]
    assert assigned(catalogue, *stated) == [
        ("7@v1", "hash-a"),
        ("7@v1", "hash-a"),
        ("7", "hash-c"),
        ("7", "v0"),
    ]


def test_by_date_the_named_day_is_the_old_versions_last():
    catalogue = build_catalogue(TODAY, {"7@2025-02-28": "hash-b", "7@2025-01-31": "hash-a"}, [])
    times = ["2024-01-01", "2025-01-31 23:59:59", "2025-02-01", "2025-03-01"]
    levels = [level for level, _ in assigned(catalogue, *(("", time) for time in times))]
    assert levels == ["7@2025-01-31", "7@2025-01-31", "7@2025-02-28", "7"]


def test_a_stated_version_outweighs_the_date():
    catalogue = build_catalogue(TODAY, {"7@2025-01-31": "hash-a"}, [])
    assert assigned(catalogue, ("hash-a", "2025-06-01")) == [("7@2025-01-31", "hash-a")]


def test_dates_tell_apart_a_version_and_its_return():
    catalogue = build_catalogue(TODAY, {"7@2025-01-31": "hash-c", "7@2025-02-28": "hash-b"}, [])
    pairs = assigned(catalogue, ("hash-c", "2025-01-15"), ("hash-c", "2025-03-15"))
    assert [level for level, _ in pairs] == ["7@2025-01-31", "7"]


@pytest.mark.parametrize(("old", "time"), [("7@v1", "2025-01-01"), ("7@2025-01-31", None)])
def test_attempts_that_could_be_on_either_version_are_refused(old, time):
    with pytest.raises(LevelcastError, match="'7' has 2 versions, and 1 of its attempts"):
        assigned(build_catalogue(TODAY, {old: "hash-a"}, []), ("", time))


def test_the_table_dates_the_versions_and_names_todays(releases):
    rows = releases(
        "level,level_version,released",
        "7,v3,2025-03-01 12:00",
        "7,v1,2025-01-01 00:00",
        "7,v2,2025-02-01 00:00",
    )
    catalogue = build_catalogue(TODAY, {"7@v2": "hash-b"}, rows)
    played = [("", "2025-01-15"), ("", "2025-03-01 11:59"), ("", "2025-03-01 12:00"), ("v3", None)]
    assert assigned(catalogue, *played) == [
        ("7", "v1"),  # it has no file, so its attempts count for no version
        ("7@v2", "hash-b"),
        ("7", "hash-c"),
        ("7", "hash-c"),
    ]


def test_positions_come_first_and_then_natural_order(releases):
    rows = releases("Level;Position", "boss;20", "007;3", "9;", "gone;1")
    current = dict.fromkeys(["10", "9", "boss", "007"], "hash")
    catalogue = build_catalogue(current, {"boss@a": "old", "5@a": "old"}, rows)
    assert list(catalogue.families) == ["007", "boss@a", "boss", "5@a", "9", "10"]
    assert (catalogue.current, catalogue.old) == (["007", "boss", "9", "10"], ["boss@a", "5@a"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["level,colour", "7,red"], "no column 'position'"),
        (["level,position", "7,1", "7,1"], "row 3.*listed twice"),
        (["level,position", "7,first"], "row 2.*not a whole number"),
        (["level,level_version,position", "7,a,1", "7,b,2"], "row 3.*two positions"),
        (["level,level_version", "7,a", "7,b"], "order is unknown"),
    ],
)
def test_faults_in_the_table(releases, lines, message):
    with pytest.raises(LevelcastError, match=f"releases.csv.*{message}"):
        releases(*lines)


@pytest.mark.parametrize("name", ["7.yaml", "7 copy.yaml", "@v1.yaml", "7@.yaml"])
def test_an_old_file_must_name_its_level_and_its_version(tmp_path, name):
    (tmp_path / "old").mkdir()
    (tmp_path / "7.yaml").touch()
    assert old_files(load_game("rush_hour"), tmp_path) == {}
    (tmp_path / "old" / name).touch()
    with pytest.raises(LevelcastError, match="Name it after its level"):
        old_files(load_game("rush_hour"), tmp_path)


def test_a_label_that_only_looks_like_a_day():
    with pytest.raises(LevelcastError, match="2025-31-01, which is not a day"):
        build_catalogue(TODAY, {"7@2025-31-01": "hash-a"}, [])
