"""docs/weekly.md on synthetic players, who reach six more levels in the second week."""

import json
import shutil

import pandas as pd
import pytest

from levelcast.forecast.forecaster import Forecaster

NEW = [f"level{number:03}" for number in range(17, 23)]


@pytest.mark.acceptance
def test_forecasts_are_entered_and_then_scored(unbuilt):
    study, raw, ledger = unbuilt, unbuilt.folder / "data/raw", unbuilt.folder / "ledger/smoke"
    study.use_preset("smoke")
    for key, value in {
        "synthetic": {"levels": 24, "unreleased": 0, "players": 30},
        "networks": None,
        "players": None,
        "agents": {"greedy": {"kind": "greedy", "attempts": 20}},
        "forecast.fewest_players": 3,
    }.items():
        study.set(key, value)
    study.run("snakemake", "results/smoke/data/generated_telemetry")
    shutil.copytree(study.results / "data/generated_levels", raw / "levels")
    logged = pd.read_csv(study.results / "data/generated_telemetry/attempts.csv")
    shutil.rmtree(study.results)
    study.set("data.source", "files")

    (raw / f"levels/{NEW[-1]}.yaml").rename(study.folder / "later.yaml")
    logged[logged["level"] < NEW[0]].to_csv(raw / "attempts.csv", index=False)
    study.run("snakemake")
    assert study.planned() == set()
    promised = pd.read_csv(study.results / "evaluation/unplayed.csv", index_col="level")["rate"]
    (first,) = ledger.glob("0*")
    written = (first / "entry.json").read_bytes()
    shipped = Forecaster.load(study.results / "forecaster")
    assert shipped.calibration.levels == 16
    level = shipped.game.load_level(raw / f"levels/{NEW[0]}.yaml")
    assert shipped.forecast(level).rate == pytest.approx(promised[NEW[0]], abs=1e-5)

    (study.folder / "later.yaml").rename(raw / f"levels/{NEW[-1]}.yaml")
    logged[logged["level"] <= NEW[-1]].to_csv(raw / "attempts.csv", index=False)
    study.commit()
    study.run("git", "config", "user.name", "t")
    study.run("git", "config", "user.email", "t@t.invalid")
    study.run("dvc", "exp", "run", "-S", "agents.greedy.attempts=30")
    assert list(ledger.glob("0*")) == [first]
    for _ in range(2):
        study.run("snakemake", "--forcerun", "review")
    assert len(list(ledger.glob("0*"))) == 2
    assert (first / "entry.json").read_bytes() == written

    review = json.loads((study.results / "review/review.json").read_text())
    observed = pd.read_parquet(study.results / "data/tables/rates.parquet").set_index("level")
    error = (promised - observed["rate"])[NEW[:-1]].abs().mean()
    assert review["ledger"]["scores"]["mae"] == pytest.approx(error, abs=1e-5)
    assert review["ledger"]["counts"]["waiting"] == 2
    comparison = review["comparison"]
    assert [row["level"] for row in comparison["forecasts"]] == NEW
    assert comparison["entry"] in (study.results / "report.html").read_text(encoding="utf-8")
    logged = (study.folder / "mlflow").rglob("review.json")
    assert review in [json.loads(file.read_text()) for file in logged]

    shutil.rmtree(ledger)
    assert study.planned() == set()
