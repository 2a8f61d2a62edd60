"""One new game's study as it grows: levels alone, then pass rates, then moves."""

import json
import re
import shutil

import pandas as pd
import pytest
from studies import REPOSITORY, Study

pytestmark = pytest.mark.acceptance

LIMITS = {"a": 12, "b": 2, "c": 40, "d": 6, "e": 20, "f": 9}
DQN = {"method": "dqn", "moves": 2000, "attempts": 32}


@pytest.fixture(scope="module")
def cold(tmp_path_factory):
    """The levels differ only in their move limits, so their true order is known."""
    study = Study.create(tmp_path_factory.mktemp("cold") / "study")
    (levels := study.folder / "data/raw/levels").mkdir()
    text = (REPOSITORY / "levels/02-jelly-heart.yaml").read_text()
    for name, limit in LIMITS.items():
        (levels / f"{name}.yaml").write_text(re.sub(r"(?m)^moves: \d+", f"moves: {limit}", text))
    study.use_preset("cold-start")
    study.set("study", "smoke")
    study.set("networks.dqn", DQN)
    study.set("agents.dqn.attempts", 40)
    study.set("agents.greedy.attempts", 40)
    for agent in ("random", "mcts"):
        study.set(f"agents.{agent}", None)
    study.set("simulation.shards", 1)
    study.run("dvc", "repro")
    return study


def metrics_of(study):
    return json.loads((study.results / "metrics.json").read_text())


def test_levels_alone_are_ranked_and_called_uncalibrated(cold):
    metrics, report = metrics_of(cold), (cold.results / "report.html").read_text()
    assert metrics["hardest_first"] == sorted(LIMITS, key=LIMITS.get)
    assert (metrics["calibrated"], metrics["players"], metrics["forecast"]) == (False, "none", {})
    assert set(metrics["team"]) == {"dqn", "greedy"}
    assert "no table of players' attempts" in metrics["skipped"]["cnn"]
    assert "This ranking is uncalibrated" in report
    assert cold.planned() == set()


def test_the_command_ranks_as_the_study_did(cold):
    rows = json.loads(cold.run("levelcast", "forecast", "data/raw/levels", "--json"))
    table = pd.read_csv(cold.results / "evaluation/ranking.csv", index_col="level")
    assert len(rows) == len(LIMITS)
    for row in rows:
        expected = table.loc[row["level"], ["rank", "difficulty"]]
        assert [row["rank"], row["difficulty"]] == pytest.approx(list(expected), abs=1e-5)


def test_pass_rates_without_moves_calibrate(cold, tmp_path):
    study = cold.copy(tmp_path / "study")
    rows = [f"{level},500,{10 * limit}" for level, limit in LIMITS.items()]
    (study.folder / "data/raw/attempts.csv").write_text("\n".join(["level,attempts,wins", *rows]))
    study.run("snakemake")
    metrics = metrics_of(study)
    assert (metrics["calibrated"], metrics["players"], metrics["policy"]) == (True, "real", {})
    assert {"forecaster", "dqn", "greedy"} <= set(metrics["forecast"])
    assert "no table of players' moves" in metrics["skipped"]["cnn"]
    (row,) = json.loads(study.run("levelcast", "forecast", "data/raw/levels/c.yaml", "--json"))
    assert 0 < row["low"] < row["rate"] < row["high"] <= 1


def test_with_moves_every_stronger_agent_is_reported(unbuilt):
    unbuilt.use_preset("smoke")
    tuning = {"method": "fine_tune", "start": "fast", "rarely_won": 1, "survey_attempts": 4}
    networks = {
        "fast": {"max_epochs": 1},
        "dqn": DQN,
        "practised": tuning | {"rounds": 2, "attempts": 4},
        "taught": tuning | {"by": "more_moves", "epochs": 1},
    }
    agents = {
        "cnn": {"kind": "imitation", "network": "fast"},
        "dqn": {"kind": "dqn", "network": "dqn"},
        "guided": {"kind": "guided", "network": "practised", "simulations": 2, "depth": 1},
        "taught": {"kind": "imitation", "network": "taught"},
    }
    unbuilt.set("players", None)
    unbuilt.set("networks", networks)
    unbuilt.set("agents", {name: agent | {"attempts": 4} for name, agent in agents.items()})
    unbuilt.set("forecast.candidates", ["guided"])
    unbuilt.run("snakemake")

    metrics = metrics_of(unbuilt)
    assert set(metrics["policy"]) == {"fast"}
    assert 'id="newcomers"' in (unbuilt.results / "report.html").read_text()
    assert all(name in json.dumps(metrics["newcomers"]) for name in ("dqn", "guided", "taught"))
    split = json.loads((unbuilt.results / "data/splits.json").read_text())["main"]
    tuned = json.loads((unbuilt.results / "networks/main/taught/tuning.json").read_text())
    assert tuned["levels"] == split["train"]
    shutil.rmtree(unbuilt.results / "networks")  # the forecaster has its own copy
    (row,) = json.loads(unbuilt.run("levelcast", "forecast", REPOSITORY / "levels", "--json"))[:1]
    assert 0 < row["rate"] < 1
