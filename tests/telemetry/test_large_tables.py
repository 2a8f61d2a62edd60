"""Tables that pass in batches, and from many parts, give what they would give in one piece."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
from telemetry.faulty import play_countdown, report_on, write_logs
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.telemetry import database, tables
from levelcast.telemetry import file_formats as files
from levelcast.telemetry.examples import best_players
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.recordings import logged_move, write_recording
from levelcast.telemetry.tables import read_table, same_rows, write_batches


def shrink(monkeypatch):
    monkeypatch.setattr(database, "_BATCH_ROWS", 7)
    monkeypatch.setattr(tables, "BATCH_ROWS", 7)
    monkeypatch.setattr(files, "_BLOCK", 300)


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


def test_ingesting_in_batches_changes_no_table_and_no_count(tmp_path, monkeypatch):
    def ingested(folder):
        folder.mkdir()
        write_logs(folder, *faulty_logs())
        report = report_on(folder)
        return report, {path.name: read_table(path) for path in folder.rglob("*.parquet")}

    report, whole = ingested(tmp_path / "whole")
    shrink(monkeypatch)
    again, in_pieces = ingested(tmp_path / "pieces")
    assert again == report
    assert "player6" not in str(report)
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


def test_a_table_is_written_alike_wherever_it_was_cut(tmp_path, monkeypatch):
    shrink(monkeypatch)
    table = pa.table({"number": range(30)})
    write_batches([table], tmp_path / "whole")
    write_batches([table[:3], table[3:20], table[20:]], tmp_path / "cut")
    write_batches([table[:28]], tmp_path / "short")
    assert (tmp_path / "cut").read_bytes() == (tmp_path / "whole").read_bytes()
    assert same_rows(tmp_path / "cut", tmp_path / "whole")
    assert not same_rows(tmp_path / "short", tmp_path / "whole")


def test_the_best_players_are_found_in_any_order_of_rows(tmp_path):
    players = np.tile(np.arange(20), 6)  # the higher the number, the more attempts a win takes
    columns = {"level": np.repeat(list("abcdef"), 20), "player": players.astype(str)}
    table = pd.DataFrame(columns).assign(attempts=players + 1, passes=1, counted=True)
    table = table.sample(frac=1, random_state=0)
    tables.write_table(table, tmp_path / "attempts.parquet")
    assert best_players(tmp_path, list("abcdef")) == set("01234")


def test_recordings_count_with_their_level(tmp_path, monkeypatch):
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
    report_on(tmp_path, game, levels, params=params, recordings=tmp_path / "studio")
    assert read_table(stored / "rates.parquet")["attempts"].tolist() == [20, 21, 20, 1]
    assert len(read_table(stored / "attempts.parquet")) == 62
    for name in "bd":
        assert read_table(stored / "moves" / f"{name}.parquet")["attempt"].tolist() == [
            f"at-{name}"
        ]


def test_ctrl_c_in_a_query_is_an_interrupt_like_any_other():
    program = """
import _thread, signal, threading
from levelcast.telemetry.database import database
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
try:
    with database(1) as db:
        threading.Timer(0.2, _thread.interrupt_main).start()
        db.rows(f"SELECT sum(hash(range)) FROM range({10**18})")
except KeyboardInterrupt:
    print("stopped")
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"stopped\n"
