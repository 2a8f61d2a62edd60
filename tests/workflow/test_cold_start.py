"""One new game's study as it grows: levels alone, then pass rates, then moves."""

import json
import re
import shutil

import pandas as pd
import pytest
from studies import REPOSITORY, Study, assert_predicted, prediction_of

pytestmark = pytest.mark.acceptance

LIMITS = {"a": 12, "b": 2, "c": 40, "d": 6, "e": 20, "f": 9}
DQN = {"method": "dqn", "moves": 2000, "attempts": 32}


@pytest.fixture(scope="module")
def cold(tmp_path_factory):
    """All levels but an unwinnable one differ only in their limits, so their order is known."""
    study = Study.create(tmp_path_factory.mktemp("cold") / "study")
    (levels := study.folder / "data/raw/levels").mkdir()
    text = (REPOSITORY / "levels/02-jelly-heart.yaml").read_text()
    for name, limit in LIMITS.items():
        (levels / f"{name}.yaml").write_text(re.sub(r"(?m)^moves: \d+", f"moves: {limit}", text))
    shutil.copy(REPOSITORY / "tests/cli/level_files/no-exit.yaml", levels)
    study.use_preset("cold-start")
    study.set("study", "smoke")
    study.set("networks.dqn", DQN)
    study.set("agents.dqn.attempts", 40)
    for agent in ("greedy", "typical", "expert"):
        study.set(f"agents.{agent}.attempts", 40)
    for agent in ("random", "mcts", "novice"):
        study.set(f"agents.{agent}", None)
    study.set("simulation.shards", 1)
    study.run("dvc", "repro")
    return study


def metrics_of(study):
    return json.loads((study.results / "metrics.json").read_text())


def test_levels_alone_get_a_reference_players_rates_and_are_called_uncalibrated(cold):
    metrics, report = metrics_of(cold), (cold.results / "report.html").read_text()
    assert [it for it in metrics["hardest_first"] if it in LIMITS] == sorted(LIMITS, key=LIMITS.get)
    assert (metrics["calibrated"], metrics["players"], metrics["forecast"]) == (False, "none", {})
    assert (metrics["reference_player"], metrics["team"]) == ("typical", {"typical": 40})
    assert "no table of players' attempts" in metrics["skipped"]["cnn"]
    assert (report.count("not a calibrated forecast"), report.count("cannot be won")) == (1, 2)
    assert cold.planned() == set()


def test_the_commands_answer_as_the_study_did(cold):
    rows = json.loads(cold.run("levelcast", "forecast", "data/raw/levels", "--json"))
    table = pd.read_csv(cold.results / "evaluation/ranking.csv", index_col="level")
    assert len(rows) == len(table) == len(LIMITS) + 1
    keys = ["rank", "difficulty", "rate", "low", "high"]
    for row in rows:
        expected = table.loc[row["level"]]
        assert [row[key] for key in keys] == pytest.approx(list(expected[keys]), abs=1e-5)
        assert row["cohorts"]["expert"]["rate"] == pytest.approx(expected["agent_rate_expert"])
    files = [f"data/raw/levels/{row['level']}.yaml" for row in rows]
    assert_predicted(cold.run(*prediction_of("smoke/latest", *files)), rows)
    tune = ("levelcast", "tune", "data/raw/levels/a.yaml", "--target", "30%", "--json")
    assert json.loads(cold.run(*tune))["reachable"]


def test_without_a_reference_player_on_offer_levels_are_only_ranked(cold, tmp_path):
    study = cold.copy(tmp_path / "study")
    study.set("forecast.candidates", ["dqn", "greedy"])
    study.run("snakemake")
    assert set(metrics_of(study)["team"]) == {"dqn", "greedy"}
    assert "This ranking is uncalibrated" in (study.results / "report.html").read_text()
    level = "data/raw/levels/d.yaml"
    rows = json.loads(study.run("levelcast", "forecast", level, "--json"))
    assert_predicted(study.run(*prediction_of("smoke/latest", level)), rows, ["difficulty"])


def test_pass_rates_without_moves_calibrate(cold, tmp_path):
    study = cold.copy(tmp_path / "study")
    rows = [f"{level},500,{10 * limit}" for level, limit in LIMITS.items()]
    (study.folder / "data/raw/attempts.csv").write_text("\n".join(["level,attempts,wins", *rows]))
    study.run("snakemake")
    metrics = metrics_of(study)
    assert (metrics["calibrated"], metrics["players"], metrics["policy"]) == (True, "real", {})
    assert {"forecaster", "dqn", "greedy", "typical"} <= set(metrics["forecast"])
    assert "no table of players' moves" in metrics["skipped"]["cnn"]
    (row,) = json.loads(study.run("levelcast", "forecast", "data/raw/levels/c.yaml", "--json"))
    assert 0 < row["low"] < row["rate"] < row["high"] <= 1
    (unplayed,) = pd.read_csv(study.results / "evaluation/unplayed.csv").itertuples()
    assert (unplayed.rate, unplayed.high, "no route to an exit" in unplayed.warnings) == (
        0,
        0,
        True,
    )
    (entry,) = study.folder.glob("ledger/smoke/*/entry.json")
    assert json.loads(entry.read_text())["record"]["forecasts"][0]["high"] == 0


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
