"""What networks may learn from, with the rules from raw files to `pin` run directly."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.core.errors import LevelcastError
from levelcast.pipeline import data
from levelcast.pipeline import inputs as loading
from levelcast.pipeline.inputs import infos_of
from levelcast.pipeline.job import Job, digest_path
from levelcast.pipeline.params import Params
from levelcast.telemetry.tables import read_table

INPUTS = {"levels": ["out/levels"], "tables": ["out/tables"]}


class WalkInFiles(Walk):
    """A level's file holds its version, and perhaps a comment."""

    level_suffixes = (".txt",)

    def load_level(self, path):
        return Corridor(path.stem, version=path.read_text().split("#")[0])


class Studio:
    def __init__(self):
        self.attempts, self.splits = [], {"learn_until": "2025-01-31", "held_out": 0.25}

    def release(self, level, content="first"):
        path = Path(f"raw/levels/{level}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)

    def retune(self, level, last_day):
        self.release(f"old/{level}@{last_day}", Path(f"raw/levels/{level}.txt").read_text())
        self.release(level, f"after {last_day}")

    def play(self, levels, time):
        for level in levels:
            for won in (0, 1):
                name = f"a{len(self.attempts)}"
                row = {"attempt": name, "player": f"p-{name}", "level": level, "won": won}
                self.attempts.append(row | {"time": time})

    def params(self):
        study = {"study": "s", "game": "walk", "agents": {"random": {"kind": "random"}}}
        study |= {"data": {"source": "files"}, "splits": self.splits}
        return Params(**study).model_dump(mode="json")

    def run(self):
        """The digests of all that trainings read."""
        pd.DataFrame(self.attempts).to_csv("raw/attempts.csv", index=False)
        moves = [row for each in self.attempts for row in moves_along(each["attempt"], [0, 1, 2])]
        write_moves(moves, Path("raw/moves.parquet"))
        if Path("out").exists():
            shutil.rmtree("earlier", ignore_errors=True)
            Path("out").rename("earlier")
        Path("out").mkdir()
        for rule, output, inputs in (
            (data.check_levels, "levels", {"raw": ["raw/levels"]}),
            (data.ingest, "tables", {"raw": ["raw"], "levels": ["out/levels"]}),
            (data.split, "splits.json", INPUTS),
            (data.pin, "pinned", INPUTS),
        ):
            spec = {"wildcards": {}, "params": self.params(), "inputs": inputs}
            spec |= {"output": f"earlier/{output}", "may_reuse": True}
            rule(Job(spec, Path("out", output)))
        parts = ("levels", "tables", "splits.json")
        return {part: digest_path(Path("out/pinned", part)) for part in parts}


def splits_in(folder):
    return json.loads(Path(folder, "splits.json").read_text())


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "load_game", lambda *_: WalkInFiles())
    studio = Studio()
    for level in "1234":
        studio.release(level)
    studio.play("1234", "2025-01-31 23:59:59")
    return studio


def test_nothing_after_the_day_shows_even_without_the_earlier_output(studio):
    before = studio.run()
    shutil.rmtree("out")
    studio.release("0")
    studio.release("5")
    studio.retune("2", "2025-02-03")
    studio.play("012345", "2025-02-01 00:00:00")
    studio.play("2", "2025-02-04 00:00:00")
    random.Random(0).shuffle(studio.attempts)
    assert studio.run() == before

    assert splits_in("out")["main"] == {
        "train": ["1", "2@2025-02-03", "2", "3"],
        "held_out": ["0", "4", "5"],
        "later": [],
    }
    pinned = {"train": ["1", "2", "3"], "held_out": ["4"], "later": []}
    assert splits_in("out/pinned")["main"] == pinned
    assert Path("out/pinned/levels/2.txt").read_text() == "first"
    assert read_table(Path("out/pinned/tables/moves/2.parquet"))["attempt"].nunique() == 2
    rates = read_table(Path("out/tables/rates.parquet")).set_index("level")["attempts"]
    assert (rates["2@2025-02-03"], rates["2"]) == (4, 2)


def test_telemetry_of_the_day_itself_and_a_later_day_do_show(studio):
    first = studio.run()
    studio.play("1", "2025-01-30 12:00:00")
    second = studio.run()
    studio.play("1", "2025-02-01 12:00:00")
    studio.splits["learn_until"] = "2025-02-01"
    assert len({first["tables"], second["tables"], studio.run()["tables"]}) == 3


def test_without_a_day_unplayed_levels_retunes_and_comments_do_not_show(studio):
    studio.splits["learn_until"] = None
    before = studio.run()
    studio.release("2b")
    studio.release("1", "first# the tutorial")
    studio.retune("3", "2025-02-01")
    assert studio.run() == before


def test_versions_share_a_fold_and_a_later_level_moves_no_other(studio):
    studio.splits["folds"] = 2
    studio.retune("1", "2025-01-15")
    studio.play("1", "2025-01-10 00:00:00")
    before, folds = studio.run(), splits_in("out")
    studio.release("5")
    studio.play("5", "2025-02-10 00:00:00")
    assert studio.run() == before
    later = splits_in("out")
    for name in ("fold0", "fold1"):
        held_out = later[name]["held_out"]
        assert [level for level in held_out if level != "5"] == folds[name]["held_out"]
        assert ("1" in held_out) == ("1@2025-01-15" in held_out)
    assert sorted("5" in later[name]["held_out"] for name in later) == [False, False, True]


def test_an_old_version_has_its_levels_position(studio):
    studio.retune("2", "2025-02-01")
    studio.run()
    job = Job({"wildcards": {}, "params": studio.params(), "inputs": INPUTS}, Path())
    facts = infos_of(job, ordered=True)
    positions = [(level, each.position) for level, each in facts.items()]
    assert positions == [("1", 1), ("2", 2), ("3", 3), ("4", 4), ("2@2025-02-01", 2)]


def test_a_day_needs_dated_attempts_before_it(studio):
    studio.splits["learn_until"] = "2025-01-30"
    with pytest.raises(LevelcastError, match="learn_until: no attempt was made by 2025-01-30"):
        studio.run()
    for times in ({"time": 5}, {}):
        for row in studio.attempts:
            del row["time"]
            row.update(times)
        with pytest.raises(LevelcastError, match="learn_until: the attempts have no dates"):
            studio.run()
