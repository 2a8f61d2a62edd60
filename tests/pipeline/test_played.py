"""Levels that are edited in place after they were played, through the rules and `check-data`."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.games.registry import load_game
from levelcast.pipeline import data
from levelcast.pipeline.job import digest_path, run_job
from levelcast.pipeline.params import Params
from levelcast.telemetry import ingest
from levelcast.telemetry.tables import read_table

LEVEL = (Path(__file__).parents[2] / "levels/01-first-bite.yaml").read_text()
RAW, DATA, LEDGER = Path("data/raw"), Path("results/s/data"), Path("ledger/s")
STUDY = {"study": "s", "game": "match3", "data": {"source": "files"}}


class Studio:
    """Levels a to c differ in their move limits, by which the tests know a version."""

    def __init__(self):
        self.rows, self.splits = [], {}
        Path("params.yaml").write_text(yaml.safe_dump(STUDY))
        (RAW / "levels/old").mkdir(parents=True)
        for level, moves in zip("abc", (10, 11, 12), strict=True):
            self.save(level, moves)

    def save(self, level, moves, comment=""):
        path = RAW / f"levels/{level}.yaml"
        path.write_text(comment + re.sub(r"(?m)^moves: \d+", f"moves: {moves}", LEVEL))
        return load_game("match3").load_level(path).version

    def play(self, levels, wins, attempts, day=None, **more):
        more |= {"time": f"2025-01-{day:02} 12:00:00"} if day else {}
        for level in levels:
            self.rows += [{"level": level, "won": int(n < wins), **more} for n in range(attempts)]

    def release(self, *lines):
        (RAW / "releases.csv").write_text("\n".join(lines))

    def export(self):
        pd.DataFrame(self.rows).to_csv(RAW / "attempts.csv", index=False)

    def job(self, rule, output, **inputs):
        params = Params(**STUDY, agents={"random": {"kind": "random"}}, splits=self.splits)
        spec = {"output": str(DATA / output), "params": params.model_dump(mode="json")}
        spec["params"]["data.source"] = "files"  # as the rules declare it, and receipts hold it
        spec["inputs"] = {name: list(map(str, paths)) for name, paths in inputs.items()}
        run_job(getattr(data, rule), spec | {"wildcards": {}})

    def run(self):
        """Level a's wins and attempts, by the move limit of each version and whether it is old."""
        self.export()
        before = digest_path(RAW)
        self.job("check_levels", "levels", raw=[RAW / "levels"], releases=RAW.glob("releases.*"))
        self.job("ingest", "tables", raw=[RAW], levels=[DATA / "levels"])
        assert digest_path(RAW) == before
        found = {}
        for row in read_table(DATA / "tables/rates.parquet").itertuples():
            if row.level.startswith("a"):
                moves = yaml.safe_load((DATA / f"levels/{row.level}.yaml").read_text())["moves"]
                found[f"old {moves}" if "@" in row.level else moves] = (row.wins, row.attempts)
        return found

    def pinned(self):
        self.job("pin", "pinned", levels=[DATA / "levels"], tables=[DATA / "tables"])
        return [digest_path(DATA / "pinned" / part) for part in ("levels", "tables", "splits.json")]

    def check(self, *flags):
        self.export()
        before = digest_path(Path())
        result = CliRunner().invoke(app, ["check-data", "--json", *flags])
        assert digest_path(Path()) == before
        return result


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Studio()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("first_run")):
        studio = Studio()
        studio.play("abc", 1, 6, day=10)
        assert studio.run() == {10: (1, 6)}
    return folder, studio.rows


@pytest.fixture
def played(studio, first_run):
    folder, rows = first_run
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    studio.rows += rows
    return studio


def test_each_version_keeps_its_attempts_through_two_edits(played):
    played.splits["learn_until"] = "2025-01-10"
    pinned = played.pinned()
    played.save("a", 20)
    assert played.run() == played.run() == {"old 10": (1, 6)}
    played.play("a", 3, 5, day=17)
    assert played.run() == {"old 10": (1, 6), 20: (3, 5)}
    played.save("a", 30)
    played.run()
    played.play("a", 2, 2, day=24)
    assert played.run() == {"old 10": (1, 6), "old 20": (3, 5), 30: (2, 2)}
    assert played.pinned() == pinned


def test_an_edit_with_new_attempts_stops_until_it_is_dated(played):
    played.release("level,released", "a,2025-01-01")
    played.run()
    played.save("a", 20)
    played.play("a", 0, 2, day=12)
    played.play("a", 3, 5, day=17)
    for _ in range(2):
        with pytest.raises(LevelcastError, match=r"'a' was edited.* 7 new attempts.*releases.csv"):
            played.run()
    played.release("level,released", "a,2025-01-15")
    assert played.run() == played.run() == {"old 10": (1, 8), 20: (3, 5)}

    played.save("a", 30)
    played.play("a", 1, 1, day=20)
    with pytest.raises(LevelcastError, match="1 new attempts"):
        played.run()
    played.release("level,released", "a,2025-01-19")
    assert played.run() == {"old 10": (1, 8), "old 20": (3, 5), 30: (1, 1)}


@pytest.mark.parametrize(
    "table",
    [
        ["level,released", "a,2025-01-15"],
        ["level,level_version,released", "a,v1,2025-01-01", "a,v2,2025-01-15"],
    ],
)
def test_an_edit_can_be_dated_a_week_later(played, table):
    played.save("a", 20)
    played.run()
    played.play("a", 0, 2, day=12)
    played.play("a", 3, 5, day=17)
    played.release(*table)
    assert played.run() == played.run() == {"old 10": (1, 8), 20: (3, 5)}


def test_a_clock_that_is_far_ahead_hides_no_new_attempts(played):
    played.play("a", 1, 1, time="2099-01-01 12:00:00")
    played.run()
    played.save("a", 20)
    played.play("a", 3, 5, day=17)
    with pytest.raises(LevelcastError, match="may be on either version"):
        played.run()


@pytest.mark.parametrize("day", [None, 10])
def test_attempts_that_give_a_hash(studio, day):
    first = studio.save("a", 10)
    studio.play("a", 1, 6, day, level_version=first)
    studio.run()
    studio.play("a", 0, 2, day and 12, level_version=first)
    studio.play("a", 3, 5, day and 17, level_version=studio.save("a", 20))
    assert studio.run() == {"old 10": (1, 8), 20: (3, 5)}


@pytest.mark.parametrize("first_row", [[], ["a,v1,2025-01-01"]])
def test_attempts_that_give_the_studios_label(studio, first_row):
    studio.release("level,level_version,released", "a,v1,2025-01-01")
    studio.play("a", 1, 6, level_version="v1")
    studio.run()
    studio.save("a", 20)
    assert studio.run() == {"old 10": (1, 6)}
    studio.release("level,level_version,released", *first_row, "a,v2,2025-01-15")
    studio.play("a", 3, 5, level_version="v2")
    assert studio.run() == {"old 10": (1, 6), 20: (3, 5)}


@pytest.mark.parametrize("summed", [False, True])
def test_with_no_times_only_the_same_attempts_can_be_placed(studio, summed):
    def play(wins, attempts, **more):
        if summed:
            studio.rows.append({"level": "a", "attempts": attempts, "wins": wins, **more})
        else:
            studio.play("a", wins, attempts, **more)

    play(2, 6)
    studio.run()
    second = studio.save("a", 20)
    assert studio.run() == studio.run() == {"old 10": (2, 6)}
    play(3, 5)
    with pytest.raises(LevelcastError, match=f"after 6 attempts. It now has 11.*{second} after"):
        studio.run()
    studio.rows = studio.rows[: 1 if summed else 6]
    play(3, 5, level_version=second)
    assert studio.run() == {"old 10": (2, 6), 20: (3, 5)}


def test_dated_sums_that_replace_the_earlier_ones_stop(studio):
    studio.rows = [{"level": "a", "attempts": 6, "wins": 2, "time": "2025-01-10"}]
    studio.run()
    studio.save("a", 20)
    studio.run()
    studio.rows.append({"level": "a", "attempts": 5, "wins": 3, "time": "2025-01-17"})
    assert studio.run() == {"old 10": (2, 6), 20: (3, 5)}
    studio.rows = [{"level": "a", "attempts": 11, "wins": 5, "time": "2025-01-17"}]
    with pytest.raises(LevelcastError, match="sums from before that are gone"):
        studio.run()


def test_drafts_comments_and_undone_edits_leave_no_trace(played):
    played.save("a", 20)
    played.run()
    played.save("a", 30)
    assert played.run() == {"old 10": (1, 6)}
    played.save("a", 10)
    played.save("d", 10)
    assert played.run() == {10: (1, 6)}
    played.save("a", 10, "# The tutorial\n")
    played.save("d", 20)
    played.play("ad", 1, 1, day=17)
    assert played.run() == {10: (2, 7)}
    assert [path.stem for path in sorted((DATA / "levels").glob("[!.]*"))] == list("abcd")


def test_a_version_that_comes_back_after_another_was_played(played):
    for moves, day in ((20, 17), (10, 24)):
        played.save("a", moves)
        played.run()
        played.play("a", 2, day, day=day)
        found = played.run()
    assert found == {"old 10": (1, 6), "old 20": (2, 17), 10: (2, 24)}
    played.save("a", 30)
    played.run()
    rates = read_table(DATA / "tables/rates.parquet")
    assert sorted(rates.loc[rates["level"].str.startswith("a@"), "attempts"]) == [6, 17, 24]


def test_a_removed_level_keeps_its_attempts_and_may_return(played):
    played.splits["learn_until"] = "2025-01-10"
    pinned = played.pinned()
    (RAW / "levels/a.yaml").unlink()
    played.play("a", 1, 1, day=12)
    assert played.run() == played.run() == {"old 10": (2, 7)}
    assert played.pinned() == pinned
    played.save("a", 10)
    assert played.run() == {10: (2, 7)}


@pytest.mark.parametrize("noticed_first", [False, True])
def test_an_old_file_takes_the_place_of_the_studys_copy(played, noticed_first):
    played.save("a", 20)
    if noticed_first:
        played.run()
    played.save("old/a@2025-01-14", 10)
    played.play("a", 0, 2, day=12)
    played.play("a", 3, 5, day=17)
    assert played.run() == played.run() == {"old 10": (1, 8), 20: (3, 5)}
    assert [path.stem for path in (DATA / "levels").glob("*@*")] == ["a@2025-01-14"]
    (RAW / "levels/old/a@2025-01-14.yaml").unlink()
    assert played.run() == {"old 10": (1, 8), 20: (3, 5)}


@pytest.mark.parametrize("noticed_first", [False, True])
def test_a_correction_is_made_in_the_copy_too(played, noticed_first):
    played.save("a", 20)
    if noticed_first:
        played.run()
    for copy in (DATA / "played").glob("a@*"):
        shutil.copy(RAW / "levels/a.yaml", copy)
    assert played.run() == played.run() == {20: (1, 6)}


def test_without_the_results_the_ledger_still_knows_of_the_edit(played, capsys):
    played.save("a", 20)
    shutil.rmtree("results")
    assert played.run() == {}
    assert "lost its copy of a@" in capsys.readouterr().out
    played.play("a", 3, 5, day=17)
    assert played.run() == {20: (3, 5)}
    played.save("old/a@2025-01-14", 10)
    assert played.run() == {"old 10": (1, 6), 20: (3, 5)}


@pytest.mark.parametrize("lost", [[LEDGER], [LEDGER, DATA / "played"]])
def test_without_a_record_the_results_say_what_was_played(played, lost):
    for folder in lost:
        shutil.rmtree(folder)
    played.save("a", 20)
    played.play("a", 3, 5, day=17)
    for _ in range(2):
        with pytest.raises(LevelcastError, match="5 new attempts"):
            played.run()
    played.release("level,released", "a,2025-01-15")
    assert played.run() == {"old 10": (1, 6), 20: (3, 5)}


def test_the_ledger_gets_no_level_no_repeat_and_nothing_from_an_experiment(played, monkeypatch):
    before = digest_path(LEDGER)
    played.run()
    monkeypatch.setenv("DVC_EXP_BASELINE_REV", "0")
    played.save("a", 20)
    assert played.run() == {"old 10": (1, 6)}
    assert digest_path(LEDGER) == before
    assert [path.suffix for path in LEDGER.rglob("*") if path.is_file()] == [".json"]


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_check_data_says_what_the_run_would(played, flags, monkeypatch):
    monkeypatch.setattr(ingest, "SAMPLED_ATTEMPTS", 10)
    played.save("a", 20)
    notes = json.loads(played.check(*flags).stdout)["notes"]
    assert any("stay with the earlier versions: a@" in note for note in notes)
    played.play("a", 3, 5, day=17)
    result = played.check(*flags)
    assert result.exit_code
    assert "5 new attempts" in f"{result.output}{result.exception}"
