import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from levelcast.forecast.forecaster import Forecaster

AGENTS = {"random", "greedy", "mcts", "cnn", "cnn_sampled", "eisen"}
BASELINES = ("mean", "level-features", "random", "greedy")


def test_metrics_cover_every_agent_and_network(built):
    metrics = json.loads((built.results / "metrics.json").read_text())
    assert (metrics["players"], metrics["default"]) == ("synthetic", "forecaster")
    assert set(metrics["policy"]) == {"fast", "eisen"}
    assert set(metrics["forecast"]) == {
        "forecaster",
        *AGENTS,
        *(f"baseline-{b}" for b in BASELINES),
    }
    rows = pd.read_csv(built.results / "evaluation/forecasts.csv").query("model == 'forecaster'")
    error = (rows["rate"] - rows["observed"]).abs().mean()
    assert metrics["forecast"]["forecaster"]["mae"] == pytest.approx(error, abs=1e-5)


def test_the_forecaster_repeats_the_studys_forecast(built):
    row = (
        pd.read_csv(built.results / "evaluation/forecasts.csv")
        .query("model == 'forecaster'")
        .iloc[0]
    )
    forecaster = Forecaster.load(built.results / "forecaster")
    level = forecaster.game.load_level(built.results / f"data/levels/{row.level}.yaml")
    forecast = forecaster.forecast(level)
    expected = pytest.approx((row.rate, row.low, row.high), abs=1e-5)
    assert (forecast.rate, forecast.low, forecast.high) == expected
    assert row.level in (built.results / "report.html").read_text()


def test_the_users_folder_is_left_alone(built):
    assert [path.name for path in (built.folder / "data/raw").iterdir()] == [".gitkeep"]


def test_mlflow_has_comparable_runs(built):
    with closing(sqlite3.connect(built.folder / "mlflow/mlflow.db")) as database:
        runs = dict(database.execute("select name, run_uuid from runs where status = 'FINISHED'"))

        def logged(table, name):
            query = f"select key, value from {table} where run_uuid = ?"
            return dict(database.execute(query, [runs[name]]))

        trainings = {"train fast (main)", "train eisen (main)"}
        assert set(runs) == {"forecaster", *trainings, *(f"agent {agent}" for agent in AGENTS)}
        commit = built.run("git", "rev-parse", "HEAD").strip()
        assert {logged("tags", name)["mlflow.source.git.commit"] for name in runs} == {commit}
        assert len({logged("tags", name)["data_hash"] for name in runs}) == 1
        for name in trainings:
            assert {"train_loss", "test.top1", "seconds"} <= set(logged("metrics", name))
        for name in set(runs) - trainings:
            assert {"mae", "rmse", "coverage"} <= set(logged("metrics", name))
            assert (built.folder / f"mlflow/artifacts/{runs[name]}/artifacts/plots.html").exists()
        assert "seconds" in logged("metrics", "agent mcts")
        assert logged("params", "agent mcts")["agent.simulations"] == "4"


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
