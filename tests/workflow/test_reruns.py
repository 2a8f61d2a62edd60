"""What a change reruns. `study` is a finished run, copied to another folder."""

import os
import random
import shutil
from dataclasses import replace

import pytest

RESULTS = {"evaluation", "report.html", "metrics.json", "forecaster", "review", "advice", "summary"}
RANDOM = {"simulations/any/random/0.parquet"}
FAST = {
    "networks/main/fast",
    "simulations/main/cnn/0.parquet",
    "simulations/main/cnn_sampled/0.parquet",
}
EISEN = {"networks/main/eisen", "simulations/main/eisen/0.parquet"}
PLAYERS = {
    *(f"players/networks/{approach}/main" for approach in ("cohorts", "strategies")),
    *(f"players/simulations/{approach}/main/0.parquet" for approach in ("cohorts", "strategies")),
    "players/comparison.json",
    "players/demands.json",
}


def test_neither_dates_nor_snakemakes_records_matter(study):
    shutil.rmtree(study.folder / ".snakemake")
    dates = random.Random(0)
    for path in sorted(study.results.rglob("*")):
        os.utime(path, (0, dates.randrange(10**9)))
    assert study.planned() == set()


def test_a_parameter_changed_while_snakemakes_records_are_missing(study):
    shutil.rmtree(study.folder / ".snakemake")
    study.set("agents.random.attempts", 21)
    before = study.snapshot()
    assert study.planned() == RANDOM | RESULTS
    assert study.snapshot() == before, "a dry run wrote to the results"
    study.set("agents.random.attempts", 20)
    assert study.planned() == set()


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("networks.fast.learning_rate", 0.1, FAST | RESULTS),
        ("players.demands.steps", 4, {"players/demands.json"} | RESULTS),
        ("forecast.coverage", 0.5, RESULTS),
        ("band.low", "15%", {"advice", "report.html"}),
        ("agents.greedy", None, RESULTS),
        ("agents.cnn_sampled.temperature", 1.0, set()),
    ],
)
def test_a_changed_parameter(study, key, value, expected):
    study.set(key, value)
    assert study.planned() == expected


@pytest.mark.parametrize(
    ("files", "line", "expected"),
    [
        ("training/imitation.py", "print()", FAST | EISEN | PLAYERS | RESULTS),
        ("reports/templates/report.css", "", {"report.html"}),
        ("games/rush_hour/*.py", "print()", set()),
        ("**/*.py", "# a comment", set()),
    ],
)
def test_edited_source_files(study, files, line, expected):
    shutil.copytree(study.source, study.folder / "edited")
    for path in (study.folder / "edited/levelcast").glob(files):
        path.write_text(f"{path.read_text()}\n{line}\n")
    assert replace(study, source=study.folder / "edited").planned() == expected


def test_a_stale_output_from_the_future_does_not_pass_for_fresh(study):
    study.set("agents.random.attempts", 21)
    os.utime(study.results / min(RANDOM), (0, 2**32))
    assert "dated in the future" in study.run("snakemake", "--dry-run", fails=True)


def test_a_damaged_or_missing_output_is_made_again(study):
    (study.results / "networks/main/fast/accuracy.json").write_text("{}")
    (study.results / "simulations/any/random/0.parquet").unlink()
    assert study.planned() == FAST | RANDOM | RESULTS


def test_a_stale_job_below_another_still_runs(study):
    study.set("telemetry.until_first_win", False)
    study.set("agents.random.attempts", 21)
    simulations = {path for path in study.planned() if path.startswith("simulations/any")}
    assert simulations == RANDOM


def test_a_job_keeps_its_output_if_those_before_it_change_nothing(study):
    (study.results / "data/pinned/names.json").unlink()
    weights = next((study.results / "networks/main/fast").glob("*.safetensors"))
    assert "networks/main/fast" in study.planned()
    before = weights.stat().st_mtime_ns
    assert "Kept results/smoke/networks/main/fast" in study.run("snakemake", "networks")
    assert weights.stat().st_mtime_ns == before
    assert study.planned() == set()


def test_a_forced_job_reruns_what_follows_it(study):
    planner = {"networks/main/planner", "simulations/main/planner/0.parquet"}
    assert study.planned("--forcerun", "train") == FAST | EISEN | planner | RESULTS
    assert study.planned("--force", f"./results/smoke/{min(RANDOM)}") == RANDOM
