"""The example engine through the whole workflow, on logs that it wrote itself."""

import json
import shutil
import sys

import pandas as pd
import pytest
from studies import REPOSITORY

pytestmark = pytest.mark.acceptance

LEVELS = "data/raw/levels"
# The real engine, behind a pipe that breaks on one level while a file named `broken` exists.
UNRELIABLE = """
import os, subprocess, sys
engine = subprocess.Popen(["game/blast"], stdin=subprocess.PIPE, text=True)
for request in sys.stdin:
    if '"op":"reset"' in request and '"name":"002"' in request and os.path.exists("broken"):
        sys.exit("out of memory")
    print(request, end="", file=engine.stdin, flush=True)
"""


@pytest.fixture
def blast(unbuilt):
    shutil.copytree(REPOSITORY / "examples/engine", unbuilt.folder, dirs_exist_ok=True)
    unbuilt.run("c++", "-std=c++17", "-O1", "-o", "game/blast", "game/main.cpp")
    unbuilt.use_preset("blast")
    unbuilt.run("game/blast", "logs", "data/raw", "30")
    return unbuilt


def command(study, *arguments):
    return json.loads(study.run("levelcast", *arguments, "--json"))


def test_from_its_own_logs_to_a_tuned_level(blast):
    blast.run("levelcast", "check-game", f"{LEVELS}/003.blast")
    blast.set("splits.moves_per_level", {"train": 400, "validation": 50, "test": 50})
    blast.set("networks.fast.max_epochs", 6)
    blast.set("agents.cnn_sampled", None)
    blast.set("agents.cnn.attempts", 60)
    blast.set("agents.random.attempts", 20)
    blast.set("agents.greedy.attempts", 5)
    blast.set("forecast.candidates", ["cnn"])
    blast.set("forecast.attempts", 60)
    blast.set("simulation.shards", 1)
    blast.run("snakemake", "--cores", "2")

    metrics = json.loads((blast.folder / "results/blast/metrics.json").read_text())
    assert metrics["policy"]["fast"]["top1"] > 2 * metrics["policy"]["fast"]["random"]
    assert {"random", "greedy", "cnn"} <= set(metrics["forecast"])
    assert (blast.folder / "results/blast/report.html").is_file()
    assert not blast.planned()

    forecasts = pd.DataFrame(command(blast, "forecast", LEVELS)).set_index("level")["rate"]
    logs = pd.read_csv(blast.folder / "data/raw/attempts.csv", dtype={"level": str})
    assert forecasts.corr(logs.groupby("level")["won"].mean()) > 0.7

    level, roomier = blast.folder / LEVELS / "020.blast", blast.folder / "roomier.blast"
    roomier.write_text(level.read_text().replace("moves 15", "moves 25"))
    compared = command(blast, "compare", str(level), str(roomier))
    assert compared["difference"] > 0

    tuned = command(blast, "tune", str(level), "--target", "0.5")
    assert forecasts["020"] < 0.4
    assert tuned["moves"] > 15


def test_a_crash_names_its_attempt_and_keeps_the_finished_shards(blast):
    (blast.folder / "unreliable.py").write_text(UNRELIABLE)
    (blast.folder / "data/raw/moves.csv").unlink()
    blast.set("games.blast.command", [sys.executable, "unreliable.py"])
    blast.set("networks", None)
    blast.set("agents", {"random": {"kind": "random", "attempts": 10}})
    (blast.folder / "broken").touch()
    output = blast.run("snakemake", "--keep-going", "simulations", fails=True)
    assert "level 002, seed " in output
    assert "exited with status 1. The attempt went: reset. It last wrote 'out of memory'" in output
    assert "Traceback" not in output
    shards = blast.folder / "results/blast/simulations/any/random"
    finished = (shards / "0.parquet").stat().st_mtime_ns
    assert not (shards / "1.parquet").exists()

    (blast.folder / "broken").unlink()
    blast.set("games.blast.timeout", 600)
    blast.run("snakemake", "simulations")
    assert (shards / "0.parquet").stat().st_mtime_ns == finished
    assert (shards / "1.parquet").is_file()
