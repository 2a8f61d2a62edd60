"""docs/weekly.md, step by step, on synthetic players' logs that arrive in two weeks."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

PINNED = "2025-01-13"  # players meet a level a day, and level008 on this one
RETUNED, OLD = "level002", "level002@2025-01-20"
EDITED = "level003"  # in place
HEADLINE = "results/smoke/summary/headline.json"


def log_two_weeks(study, exports):
    """Every fifth player starts eight days late, and nobody reaches the last level."""
    study.run("snakemake", "results/smoke/data/generated_telemetry")
    logs = study.results / "data/generated_telemetry"
    attempts = pd.read_csv(logs / "attempts.csv", parse_dates=["time"])
    attempts = attempts[attempts["level"] != "level011"].drop(columns="level_version")
    attempts.loc[attempts["player"].str[-1].isin(["0", "5"]), "time"] += pd.Timedelta(days=8)
    weeks = (attempts["time"] >= "2025-01-14").map({False: "week1", True: "week2"})
    for week, rows in attempts.groupby(weeks):
        for folder in ("attempts", "moves", "levels"):
            (exports / week / folder).mkdir(parents=True)
        rows.to_csv(exports / week / f"attempts/{week}.csv", index=False)
        for path in (logs / "moves").iterdir():
            moves = pq.read_table(path).filter(pc.field("attempt").isin(list(rows["attempt"])))
            if len(moves):
                pq.write_table(moves, exports / week / f"moves/{week}-{path.name}")
    for path in (study.results / "data/generated_levels").glob("*.yaml"):
        shutil.copy(path, exports / ("week1" if path.stem <= "level008" else "week2") / "levels")
    shutil.rmtree(study.results)
    return attempts


def retune(levels):
    path = levels / f"{RETUNED}.yaml"
    (levels / "old").mkdir()
    shutil.copy(path, levels / f"old/{OLD}.yaml")
    ease(path)


def ease(path):
    path.write_text(re.sub(r"(?m)^moves: \d+", "moves: 60", path.read_text()))


def runs_of(study):
    """The names of MLflow's runs, oldest first, with the hash of the data of each."""
    query = """select name, value from runs join tags using (run_uuid)
               where key = 'data_hash' and status = 'FINISHED' order by start_time"""
    with closing(sqlite3.connect(study.folder / "mlflow/mlflow.db")) as database:
        return database.execute(query).fetchall()


def trainings(study):
    """How long each took, which a second training would change."""
    files = study.results.glob("**/networks/**/.receipt.json")
    return {path: json.loads(path.read_text())["seconds"] for path in files}


def weights(study):
    return {path: path.read_bytes() for path in study.results.glob("**/networks/**/*.safetensors")
            if "forecaster" not in path.parts}  # fmt: skip


@pytest.mark.acceptance
def test_the_weekly_routine(unbuilt, tmp_path):
    study, exports, raw = unbuilt, tmp_path / "exports", unbuilt.folder / "data/raw"
    study.use_preset("smoke")
    study.set("synthetic.levels", 11)
    study.set("synthetic.unreleased", 0)
    study.set("networks.eisen", None)
    study.set("agents", {"cnn": {"kind": "imitation", "network": "fast", "attempts": 20}})
    study.set("players.network.max_epochs", 1)
    study.set("forecast.fewest_players", 3)
    logged = log_two_weeks(study, exports)
    study.set("data.source", "files")
    study.set("splits.learn_until", PINNED)

    shutil.copytree(exports / "week1", raw, dirs_exist_ok=True)
    study.run("dvc", "repro")
    study.commit()
    trained, first_weights = trainings(study), weights(study)
    assert {"fast", "cohorts", "strategies"} <= {part for path in trained for part in path.parts}

    shutil.copytree(exports / "week2", raw, dirs_exist_ok=True)
    retune(raw / "levels")
    commented = raw / "levels/level001.yaml"
    commented.write_text(f"# The tutorial\n{commented.read_text()}")
    output = study.run("dvc", "repro")
    assert (trainings(study), weights(study)) == (trained, first_weights)
    assert output.count("Kept the attempts at 7 of 12 levels") == 3

    rates = pd.read_parquet(study.results / "data/tables/rates.parquet").set_index("level")
    assert RETUNED not in rates.index
    assert rates.loc[OLD, "attempts"] == (logged["level"] == RETUNED).sum()
    split = json.loads((study.results / "data/splits.json").read_text())["main"]
    assert OLD in split["train"]
    assert split["held_out"] == ["level007", "level008", "level009", "level010"]
    cohorts = pd.read_parquet(study.results / "players/groups/main/rates.parquet")
    assert set(cohorts["level"]) == set(rates.index)
    unplayed = pd.read_csv(study.results / "evaluation/unplayed.csv")
    assert set(unplayed["level"]) == {RETUNED, "level011"}

    diff = json.loads(study.run("dvc", "metrics", "diff", "--json"))[HEADLINE]
    assert diff["levels"] == {"old": 2, "new": 4, "diff": 2}
    full = "results/smoke/metrics.json"
    diff = json.loads(study.run("dvc", "metrics", "diff", "--json", "--targets", full))[full]
    assert not [key for key in diff if key.startswith("policy.")]
    builds = [data for name, data in runs_of(study) if name.startswith("build")]
    assert len(builds) == len(set(builds)) == 2
    assert study.planned() == set()

    ease(raw / f"levels/{EDITED}.yaml")
    study.run("dvc", "repro")
    assert (trainings(study), weights(study)) == (trained, first_weights)
    later = pd.read_parquet(study.results / "data/tables/rates.parquet").set_index("level")
    assert list(later.filter(like=f"{EDITED}@", axis=0)["rate"]) == [rates.loc[EDITED, "rate"]]
    assert EDITED in set(pd.read_csv(study.results / "evaluation/unplayed.csv")["level"])
    assert study.planned() == set()

    study.commit()
    study.run("git", "config", "user.name", "t")
    study.run("git", "config", "user.email", "t@t.invalid")
    study.run("dvc", "exp", "run", "--name", "narrow", "-S", "forecast.coverage=0.5")
    changed = json.loads(study.run("dvc", "exp", "diff", "HEAD", "narrow", "--json"))
    assert list(changed["params"]["params.yaml"]) == ["forecast.coverage"]
    assert changed["metrics"][HEADLINE]
    assert trainings(study) == trained
