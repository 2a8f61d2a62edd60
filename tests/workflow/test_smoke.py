import contextlib
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from levelcast.forecast.forecaster import Forecaster
from levelcast.pipeline import calibrate
from levelcast.pipeline.job import Job
from levelcast.pipeline.params import read_params
from levelcast.players.forecasts import player_agent_name

AGENTS = {"random", "greedy", "mcts", "cnn", "cnn_sampled", "eisen", "planner"}
BASELINES = ("mean", "level-features", "random", "greedy")


def test_metrics_cover_every_agent_and_network(built):
    metrics = json.loads((built.results / "metrics.json").read_text())
    assert (metrics["players"], metrics["default"]) == ("synthetic", "forecaster")
    assert set(metrics["policy"]) == {"fast", "eisen", "planner"}
    assert set(metrics["forecast"]) == {
        "forecaster",
        *AGENTS,
        *(f"baseline-{b}" for b in BASELINES),
    }
    rows = pd.read_csv(built.results / "evaluation/forecasts.csv").query("model == 'forecaster'")
    error = (rows["rate"] - rows["observed"]).abs().mean()
    assert metrics["forecast"]["forecaster"]["mae"] == pytest.approx(error, abs=1e-5)


def test_the_forecaster_repeats_the_studys_play(built):
    row = (
        pd.read_csv(built.results / "evaluation/forecasts.csv")
        .query("model == 'forecaster'")
        .iloc[0]
    )
    forecaster = Forecaster.load(built.results / "forecaster")
    level = forecaster.game.load_level(built.results / f"data/levels/{row.level}.yaml")
    forecast = forecaster.forecast(level)
    assert forecast.agent_rate == pytest.approx(row.agent_rate, abs=1e-5)
    assert row.level in forecaster.manifest.trained_on["calibrated_on"]
    assert row.level in (built.results / "report.html").read_text()


def test_unreleased_levels_are_judged_and_are_no_fault(built):
    unplayed = pd.read_csv(built.results / "evaluation/unplayed.csv", index_col="level")["rate"]
    advice = json.loads((built.results / "advice/advice.json").read_text())
    assert (set(unplayed.index), advice["band"]) == ({"level011", "level012"}, [0.1, 0.6])
    outside = unplayed[~unplayed.between(0.1, 0.6)]
    assert {row["level"] for row in advice["levels"]} == set(outside.index)
    page = (built.results / "report.html").read_text(encoding="utf-8")
    assert "of 2 unreleased levels" in page
    assert "<td>Unreleased levels" not in page
    checked = Forecaster.load(built.results / "forecaster").manifest.trained_on["held_out"]
    assert checked["levels"] == 3


def test_both_approaches_to_players_reach_the_results(built):
    metrics = json.loads((built.results / "metrics.json").read_text())
    assert [each["lack"] for each in metrics["player_modelling"].values()] == [None, None]
    level = built.results / "data/levels/level010.yaml"
    (row,) = json.loads(built.run("levelcast", "forecast", level, "--json"))
    assert set(row["cohorts"]) == set(metrics["cohorts"])
    assert [each["low"] <= each["rate"] <= each["high"] for each in row["cohorts"].values()] == [
        1,
        1,
    ]


def test_a_forecaster_can_ship_a_strategy_and_a_cohorts_own_agent(study, monkeypatch):
    monkeypatch.chdir(study.results)
    choice = json.loads(Path("evaluation/choice.json").read_text())
    name, cohort = next(iter(choice["cohorts"].items()))
    choice["team"] |= {"strategy-1": 10}
    cohort["team"] |= {f"cohort-{name}": 10}
    Path("evaluation/choice.json").write_text(json.dumps(choice))
    inputs = {
        "evaluation": ["evaluation"],
        "networks": ["networks/main/fast", "networks/main/eisen"],
        "teams": ["players/networks/cohorts/main", "players/networks/strategies/main"],
    }
    with contextlib.chdir(study.folder):
        params = read_params({}, "params.yaml").model_dump(mode="json")
    calibrate.save_forecaster(
        Job({"wildcards": {}, "params": params, "inputs": inputs}, Path("new"))
    )

    forecaster = Forecaster.load("new")
    level = forecaster.game.load_level(Path("data/levels/level010.yaml"))
    played = forecaster.play(level)
    for approach, agent in ("strategies", "strategy-1"), ("cohorts", name):
        stored = pd.read_parquet(f"players/simulations/{approach}/main/0.parquet")
        stored = stored[(stored["agent"] == agent) & (stored["level"] == level.id)]
        assert list(played[player_agent_name(approach, agent)]["score"]) == list(stored["score"])


def test_snakemakes_own_report_shows_the_results(study):
    study.run("snakemake", "--report", "snakemake.zip")
    with zipfile.ZipFile(study.folder / "snakemake.zip") as report:
        assert {"metrics.json", "forecasts.csv"} <= {Path(it).name for it in report.namelist()}


def test_the_users_folder_is_left_alone(built):
    assert [path.name for path in (built.folder / "data/raw").iterdir()] == [".gitkeep"]


def test_a_build_adds_little_to_mlflows_store_and_no_pickle(built):
    files = [path for path in (built.folder / "mlflow").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 3e6
    assert "MLmodel" in {path.name for path in files}
    assert not {path.suffix for path in files} & {".pkl", ".parquet"}


def test_one_core_and_other_shards_give_the_same_tables(built, study):
    study.set("simulation.shards", 2)
    agents = ["any/mcts", "main/cnn_sampled", "main/eisen"]
    shards = {agent: [f"simulations/{agent}/{n}.parquet" for n in (0, 1)] for agent in agents}
    targets = [f"results/smoke/{shard}" for pair in shards.values() for shard in pair]
    study.run("snakemake", *targets, "--cores", "1")
    for pair in shards.values():
        again = pd.concat(pd.read_parquet(study.results / shard) for shard in pair)
        again = again.sort_values(["level", "attempt"], ignore_index=True)
        pd.testing.assert_frame_equal(again, pd.read_parquet(built.results / pair[0]))
