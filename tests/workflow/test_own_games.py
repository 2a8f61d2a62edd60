"""The example class and environment, from their own logs to a designer's commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from own_games import folder_of
from studies import assert_predicted, prediction_of


@pytest.mark.acceptance
@pytest.mark.parametrize(("example", "name"), [("flood", "flood"), ("gymnasium", "pop")])
def test_an_example_goes_through_the_workflow_as_its_guide_says(tmp_path, example, name):
    study, source = tmp_path / "study", folder_of(example)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(*command, cwd=study):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("levelcast", "init", study, cwd=tmp_path)
    shutil.copytree(source / "game", study / "game", dirs_exist_ok=True)
    shutil.copy(source / "params.yaml", study / "own.yaml")
    run("python", source / "make_data.py", "data/raw", "14")
    run("snakemake", "--cores", "1", "--configfile", "own.yaml")
    policy = json.loads((study / f"results/{name}/metrics.json").read_text())["policy"]["fast"]
    assert policy["top1"] > 1.3 * policy["random"]

    assert "Nothing to be done" in run("snakemake", "--dry-run", "--configfile", "own.yaml")
    (study / "game/helpers.py").write_text("SPEED = 2\n")
    assert "simulate" in run("snakemake", "--dry-run", "--configfile", "own.yaml")

    environment["LEVELCAST_SETTINGS"] = "own.yaml"
    options = ("--forecaster", f"results/{name}/forecaster", "--json")
    rows = json.loads(run("levelcast", "forecast", source / "levels", *options))
    assert [0 < row["low"] < row["rate"] < row["high"] <= 1 for row in rows] == [True, True]
    levels = sorted((source / "levels").iterdir())
    assert_predicted(run(*prediction_of(f"{name}/latest", *levels)), rows)
