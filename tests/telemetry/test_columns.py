import pytest

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import database
from levelcast.telemetry.params import TableLayout

KNOWN = ("level", "player", "won", "attempts", "wins", "time", "source")


@pytest.fixture
def found(tmp_path):
    """For each known name, the number of the column that it was read from."""

    def read(header, *options):
        path = tmp_path / "t.csv"
        path.write_text(f"Title\n{header}\n{','.join(map(str, range(header.count(',') + 1)))}\n")
        with database() as db:
            columns = Columns.open(db, [path], KNOWN, TableLayout().with_options(options))
        return {
            role: columns.table.names.index(columns[role][0]) for role in KNOWN if columns[role]
        }

    return read


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("level_id,user_id,success", [], {"level": 0, "player": 1, "won": 2}),
        ("Num Attempts,numSuccess,LVL", [], {"attempts": 0, "wins": 1, "level": 2}),
        ("level_name,level_id,dt,timestamp", [], {"level": 1, "time": 3}),
        ("Stage No.,ok", ["level=stage_no", "Won = OK"], {"level": 0, "won": 1}),
        ("level,stage", ["level=stage"], {"level": 1}),
        ("user_id,player_id", ["player=user_id"], {"player": 0}),
        ("wins,attempts", ["wins=attempts", "attempts=wins"], {"attempts": 0, "wins": 1}),
        ("level,success", ["wins=success"], {"level": 0, "wins": 1}),
        ("level,source", ["source="], {"level": 0}),
        ("level,time", ["level=stage", "step=time"], {"level": 0, "time": 1}),
    ],
)
def test_columns_are_recognised_or_mapped(found, header, options, expected):
    assert found(header, *options) == expected


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("board,ok", [], "no header that names a column"),
        ("level,account", ["player=acount"], "no column 'acount'"),
        ("level,account", ["playr=account"], "Did you mean 'player'"),
        ("level", ["level"], "--column level=stage_no"),
        ("level", ["level=a", "won=A"], "only once"),
    ],
)
def test_doubt_about_a_column_is_an_error(found, header, options, message):
    with pytest.raises(LevelcastError, match=message):
        found(header, *options)


def test_flags_override_the_settings():
    base = TableLayout(columns={"level": "a", "won": "b"}, dates="month_first", decimal="comma")
    assert base.with_options(["level=c"], dates="Day-First") == TableLayout(
        columns={"level": "c", "won": "b"}, dates="day_first", decimal="comma"
    )


@pytest.mark.parametrize("option", [{"dates": "uk"}, {"encoding": "zlib"}, {"decimal": ";"}])
def test_an_unknown_setting_is_refused(option):
    with pytest.raises(LevelcastError, match=next(iter(option))):
        TableLayout().with_options(**option)
