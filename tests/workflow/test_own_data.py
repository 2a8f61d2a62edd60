"""A studio's files in data/raw: here, those that the smoke run generated."""

import json
import os
import re
import shutil

import pytest


@pytest.fixture(scope="module")
def supplied(built, tmp_path_factory):
    study = built.copy(tmp_path_factory.mktemp("supplied") / "study")
    raw = study.folder / "data/raw"
    shutil.copytree(study.results / "data/generated_telemetry", raw, dirs_exist_ok=True)
    shutil.copytree(study.results / "data/generated_levels", raw / "levels")
    study.set("data.source", "files")
    study.set("networks", None)
    study.set("players", None)
    study.set("agents", {"random": {"kind": "random", "attempts": 20}})
    study.set("forecast.fewest_players", 1)
    study.run("snakemake")
    return study


@pytest.fixture
def study(supplied, tmp_path):
    return supplied.copy(tmp_path / "study")


def first_level(study):
    return min((study.folder / "data/raw/levels").glob("*.yaml"))


def backdate(path, text):
    path.write_text(text)
    os.utime(path, (1000, 1000))


def test_the_players_count_as_real(supplied):
    assert '"players": "real"' in (supplied.results / "metrics.json").read_text()


def test_telemetry_replaced_by_an_older_file(study):
    path = study.folder / "data/raw/attempts.csv"
    backdate(path, "".join(path.read_text().splitlines(keepends=True)[:-1]))
    planned = study.planned()
    assert {"data/tables", "report.html", "forecaster"} <= planned
    assert not planned & {"data/levels", "simulations/any/random/0.parquet"}


def test_a_level_replaced_by_an_older_file(study):
    path = first_level(study)
    backdate(path, re.sub(r"(?m)^moves: \d+", "moves: 99", path.read_text()))
    assert {"data/tables", "simulations/any/random/0.parquet", "report.html"} <= study.planned()


@pytest.mark.parametrize("fault", ["level", "table", "feature"])
def test_bad_input_stops_the_run_before_any_simulation(study, fault):
    shutil.rmtree(study.results / "simulations")
    if fault == "level":
        first_level(study).write_text("board: [")
        named = first_level(study).name
    elif fault == "table":
        named = "data/raw/attempts.csv"
        (study.folder / named).write_text("level,won\n1,perhaps\n")
    else:
        named = "forecast.baseline_features"
        study.set(named, ["colour_of_the_sky"])
    output = study.run("snakemake", "--keep-going", fails=True)
    assert re.search(f"^Error: .*{named}", output, re.MULTILINE), output
    assert "Traceback" not in output
    assert not (study.results / "simulations").exists()


def test_a_table_of_features_gives_folds_by_group_and_reaches_the_forecaster(study):
    levels = sorted(path.stem for path in (study.folder / "data/raw/levels").glob("*.yaml"))
    rows = [f"{level},w{at // 3},{at % 4}\n" for at, level in enumerate(levels)]
    (study.folder / "data/raw/features.csv").write_text("level,world,art\n" + "".join(rows))
    study.set("splits", {"folds": 2, "by_group": True})
    study.run("snakemake")
    splits, metrics, manifest = (
        json.loads((study.results / name).read_text())
        for name in ("data/splits.json", "metrics.json", "forecaster/manifest.json")
    )
    assert len(set(levels[:3]) & set(splits["fold0"]["held_out"])) in (0, 3)
    assert metrics["without_groups"]["best_baseline"]["mae"] > 0
    sixth = {"name": levels[5], "position": None, "group": "w1", "features": {"art": 1}}
    assert sixth in manifest["known"].values()
