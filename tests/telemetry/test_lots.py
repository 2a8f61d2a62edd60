"""Tables larger than a lot give what they would give in one piece."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from telemetry.faulty import PILES, play_countdown, report_on, write_logs
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import lots, tables
from levelcast.telemetry.attempts import parse_attempts
from levelcast.telemetry.batches import attempt_batches
from levelcast.telemetry.best import best_players
from levelcast.telemetry.ingest import ingest
from levelcast.telemetry.layout import INFERRED
from levelcast.telemetry.lots import KEY, by_key, in_lots, keyed
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.pinning import attempts_until, pinned_attempts
from levelcast.telemetry.reading import streams
from levelcast.telemetry.recordings import logged_move, write_recording
from levelcast.telemetry.tables import read_table, same_rows, write_batches


def shrink(monkeypatch, block=300):
    monkeypatch.setattr(lots, "LOT_BYTES", 4000)
    monkeypatch.setattr(lots, "_PILES", 4)
    monkeypatch.setattr(tables, "BATCH_ROWS", 7)
    monkeypatch.setattr(streams, "BLOCK", block)


@pytest.mark.parametrize("count", [1, 3, 50, 2**32])
def test_lots_are_small_and_hold_whole_keys_in_order(tmp_path, monkeypatch, count):
    shrink(monkeypatch)
    keys = np.random.default_rng(count).integers(count, size=1000)
    table = keyed(pa.table({"row": np.arange(len(keys))}), keys)
    found = list(
        in_lots((table.slice(at, 30) for at in range(0, 1000, 30)), range(count), tmp_path)
    )
    rows = [row for lot in found for _, (own,) in by_key(lot) for row in own["row"].to_pylist()]
    assert rows == np.argsort(keys, kind="stable").tolist()
    held = [pa.concat_tables(lot) for lot in found]
    assert sum(len(lot[KEY].unique()) for lot in held) == len(set(keys))
    assert all(lot.nbytes <= lots.LOT_BYTES or len(lot[KEY].unique()) == 1 for lot in held)
    assert not list(tmp_path.iterdir())


def faulty_logs():
    random = np.random.default_rng(0)
    attempts, moves = play_countdown(60)
    for number, row in enumerate(attempts):
        row |= {"player": f"player{number % 7}", "time": 1.7e9 + random.integers(20)}
    attempts[0]["level"], attempts[1]["level"] = "player6", "lwo"
    attempts[2]["source"], attempts[3]["level_version"] = "tester", "older"
    attempts += [attempts[5], attempts[9] | {"level": "low"}]
    attempts += [row | {"attempt": ""} for row in attempts[10:14]]
    moves += [moves[40] | {"move": 9}, moves[0] | {"attempt": "nobody"}]
    return attempts, [moves[at] for at in random.permutation(len(moves))]


def test_ingesting_in_lots_changes_no_table_and_no_count(tmp_path, monkeypatch):
    def ingested(folder):
        folder.mkdir()
        write_logs(folder, *faulty_logs())
        report, stored = report_on(folder), folder / "tables"
        assert "player6" not in str(report)
        for found in report["findings"]:
            found["examples"].sort(key=str)
        report["findings"] = [
            each | {"examples": each["count"] <= 3 and each["examples"]}
            for each in report["findings"]
        ]
        pinned = pinned_attempts(attempts_until(stored, None), {it: it for it in PILES}, folder)
        write_batches(pinned, stored / "pinned.parquet")
        found = {path.name: read_table(path) for path in stored.rglob("*.parquet")}
        attempts = found["attempts.parquet"]
        found["attempts.parquet"] = attempts.sort_values("level", kind="stable", ignore_index=True)
        return report, found

    report, whole = ingested(tmp_path / "whole")
    shrink(monkeypatch)
    again, in_pieces = ingested(tmp_path / "lots")
    assert again == report
    assert sum(found["count"] > 0 for found in report["findings"]) >= 7
    assert in_pieces.keys() == whole.keys()
    for name, table in whole.items():
        pd.testing.assert_frame_equal(in_pieces[name], table)


def test_a_days_log_may_mix_levels_and_columns(tmp_path, monkeypatch):
    shrink(monkeypatch)
    levels = {str(number): Corridor(str(number)) for number in range(6)}
    names = [f"{level}-{retry}" for retry in range(5) for level in levels]
    write_logs(tmp_path, [{"attempt": name, "level": name[0], "won": 1} for name in names])
    for step in range(3):
        day = [moves_along(name, [0, 1, 2, 3])[step] for name in names]
        if step == 1:
            day = [dict(reversed(move.items())) for move in day if move["attempt"] < "1"]
        write_moves(day, tmp_path / "moves" / f"{step}.parquet")
    report_on(tmp_path, Walk(), levels)
    for level in levels:
        stored = read_table(tmp_path / "tables" / "moves" / f"{level}.parquet")
        assert stored["step"].tolist() == ([0, 1, 2] if level == "0" else [0, 2]) * 5
        assert (stored["counter_moves_left"] == 3 - stored["step"]).all()


@pytest.mark.parametrize(
    ("column", "usual", "last", "expected"),
    [
        ("time", "01/02/2024", "13/02/2024", pd.Timestamp("2024-02-01", tz="UTC")),
        ("time", "01/02/2024", "02/13/2024", pd.Timestamp("2024-01-02", tz="UTC")),
        ("time", "40000", "7", pd.Timestamp(40000, unit="s", tz="UTC")),
        ("score", "1.200", "1.200.000", 1200),
    ],
)
def test_the_last_row_shows_how_to_read_the_first(
    tmp_path, monkeypatch, column, usual, last, expected
):
    shrink(monkeypatch, block=60)
    lines = [f"level,won,{column}", *[f"a,1,{usual}"] * 40, f"a,1,{last}"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    first, *others = attempt_batches(tmp_path / "t.csv", INFERRED)
    assert len(others) > 1
    assert parse_attempts(first, TelemetryParams())[0][column][0] == expected


def test_dates_that_batches_order_differently_are_refused(tmp_path, monkeypatch):
    shrink(monkeypatch, block=60)
    lines = ["level,won,time", *["low,1,13/02/2024"] * 20, *["low,1,02/13/2024"] * 20]
    (tmp_path / "attempts.csv").write_text("\n".join(lines))
    with pytest.raises(LevelcastError, match=r"row 2 .* its day or its month first"):
        report_on(tmp_path)


def test_a_table_is_written_alike_wherever_it_was_cut(tmp_path, monkeypatch):
    shrink(monkeypatch)
    table = pa.table({"number": range(30)})
    write_batches([table], tmp_path / "whole")
    write_batches([table[:3], table[3:20], table[20:]], tmp_path / "cut")
    write_batches([table[:28]], tmp_path / "short")
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()
    assert same_rows(tmp_path / "cut", tmp_path / "whole")
    assert not same_rows(tmp_path / "short", tmp_path / "whole")


def test_the_best_players_are_found_across_batches():
    players = np.tile(np.arange(20), 6)  # the higher the number, the more attempts a win takes
    columns = {"level": np.repeat(list("abcdef"), 20), "player": players.astype(str)}
    table = pd.DataFrame(columns).assign(attempts=players + 1, passes=1, counted=True)
    table = table.sample(frac=1, random_state=0)
    batches = [table[at : at + 9] for at in range(0, len(table), 9)]
    assert best_players(lambda: batches, list("abcdef")) == set("01234")


def test_recordings_count_with_their_level_in_whichever_lot_it_is(tmp_path, monkeypatch):
    shrink(monkeypatch)
    game, levels = Walk(), {name: Corridor(name) for name in "abcd"}
    write_logs(tmp_path, [{"level": name, "won": 0} for name in "abc" * 20])
    for name in "bd":
        batch = game.reset(levels[name], np.zeros(1, np.uint64))
        move = logged_move(game, batch, game.legal_moves(batch).codes[0])
        write_recording(
            tmp_path / "studio" / f"at-{name}", levels[name], game.outcome(batch), [move]
        )
    params, stored = TelemetryParams(count_designers=True), tmp_path / "tables"
    ingest(
        game, levels, tmp_path, stored, params, assign=lambda it: it, recordings=tmp_path / "studio"
    )
    assert read_table(stored / "rates.parquet")["attempts"].tolist() == [20, 21, 20, 1]
    assert len(read_table(stored / "attempts.parquet")) == 62
    for name in "bd":
        assert read_table(stored / "moves" / f"{name}.parquet")["attempt"].tolist() == [
            f"at-{name}"
        ]
