import json

import numpy as np
import pandas as pd
import pytest
from countdown import Countdown
from telemetry.faulty import PILES, faults, finding, play_countdown, report_on, write_logs
from typer.testing import CliRunner

from levelcast.cli.app import app
from levelcast.games import registry
from levelcast.telemetry import ingest
from levelcast.telemetry.quality import FaultyDataError


@pytest.fixture
def raw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "load_game", {"countdown": Countdown()}.get)
    (tmp_path / "params.yaml").write_text("game: countdown\ndata: {folder: logs}\n")
    (tmp_path / "logs/levels").mkdir(parents=True)
    for name, pile in PILES.items():
        (tmp_path / f"logs/levels/{name}.txt").write_text(f"{pile.counters} {pile.move_limit}")
    return tmp_path / "logs"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def check(*arguments):
    return json.loads(run("check-data", "--json", *arguments).stdout)


def test_it_gives_the_workflows_report(raw):
    attempts, moves = play_countdown(30)
    write_logs(raw, attempts + attempts[:2], moves[:-1])
    expected = report_on(raw)
    assert faults(expected) == {"duplicate_attempts": 2, "truncated_attempts": 1}
    assert check("--tolerate", 1) == check("--tolerate", 1, "--all") == expected


def test_the_report_is_shown_before_the_error(raw):
    attempts, _ = play_countdown(10)
    write_logs(raw, attempts + attempts[:1])
    result = run("check-data", "--html", "page.html")
    assert isinstance(result.exception, FaultyDataError)
    assert "attempts.csv, row 12, level 'low': a copy of row 2" in result.stdout
    assert "These data stop a run" in (raw.parent / "page.html").read_text()
    with (raw.parent / "params.yaml").open("a") as params:
        params.write("quality: {duplicate_attempts: 0.1}\n")
    assert run("check-data").exit_code == 0


def test_attempts_on_an_old_version_are_no_fault(raw):
    (raw / "attempts.csv").write_text("level,won,level_version\nlow,1,v1\nhigh,0,\n")
    assert faults(check()) == {"edited_levels": 1}
    (raw / "levels/old").mkdir()
    (raw / "levels/old/low@v1.txt").write_text("5 5")
    assert faults(check()) == {}


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_sample_blames_no_fault_on_where_it_was_cut(raw, monkeypatch, shuffled):
    monkeypatch.setattr(ingest, "SAMPLED_ATTEMPTS", 150)
    monkeypatch.setattr(ingest, "SAMPLED_MOVES", 700)
    attempts, moves = play_countdown(200)
    moves[next(i for i, move in enumerate(moves) if i > 20 and not move["step"])]["move"] = 9
    write_logs(raw, attempts)
    if shuffled:
        moves[40:] = np.random.default_rng(0).permutation(moves[40:])
    (raw / "moves").mkdir()
    for day, rows in enumerate(np.array_split(moves, 3)):
        pd.DataFrame(list(rows)).to_csv(raw / f"moves/day{day}.csv", index=False)

    report = check()
    assert report["sampled"]
    assert report["usable"]["attempts"] == 150
    assert set(faults(report)) - {"unreplayable_moves"} == {"illegal_moves"}
    assert (finding(report, "missing_steps")["of"] == 0) == shuffled
    assert finding(report, "orphan_moves")["of"] == 0
    assert check("--all")["usable"]["attempts"] == 200


def test_flags_and_params_say_how_a_table_is_written(raw):
    (raw / "attempts.csv").write_text("stage_no,beat_it\nlow,1\nlow,0\n")
    (raw.parent / "params.yaml").write_text("tables: {columns: {level: stage_no}}\n")
    result = run("rates", raw / "attempts.csv", "--column", "won=beat_it", "--json")
    assert [(row["level"], row["rate"]) for row in json.loads(result.stdout)] == [("low", 0.5)]


def test_rates_can_be_told_to_tolerate_duplicates(raw):
    (raw / "attempts.csv").write_text("attempt,level,won\na,low,1\na,low,1\nb,low,0\n")
    assert "--tolerate" in str(run("rates", raw / "attempts.csv").exception)
    result = run("rates", raw / "attempts.csv", "--tolerate", 0.5, "--json")
    assert json.loads(result.stdout)[0]["rate"] == 0.5
    assert "1 of 3 rows repeat the id" in result.stderr
