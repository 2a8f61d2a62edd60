import json

import pytest
from mlflow import MlflowClient
from studies import Study

TINY = {
    "setting": {"side": 6, "moves": 5},
    "boards": 30,
    "baselines": {"monte_carlo": {"kind": "monte_carlo"}},
    "networks": {"dqn": {"moves": 1000}, "ppo": {"method": "self_play", "rounds": 10}},
}


@pytest.mark.acceptance
def test_the_target_trains_plays_and_reports_without_the_studys_data(tmp_path):
    study = Study.create(tmp_path)
    study.set("study", "smoke")
    study.set("dqn", TINY)
    study.run("snakemake", "--cores", "2", "dqn")

    assert not (study.results / "data").exists()
    metrics = json.loads((study.results / "dqn/metrics.json").read_text())
    assert set(metrics["score"]) == {"random", "monte_carlo", "dqn", "ppo"}
    assert metrics["self_play_times"]["ppo"]["random"]["low"] > 1
    assert metrics["times_random"]["monte_carlo"]["low"] > 1
    assert "the best DQN" in (study.results / "dqn/dqn.html").read_text()

    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow/mlflow.db")
    experiment = client.get_experiment_by_name("smoke/dqn").experiment_id
    (run,) = client.search_runs([experiment], "attributes.run_name = 'dqn dqn'")
    curves = json.loads((study.results / "dqn/steps/networks/dqn/curves.json").read_text())
    logged = {each.step: each.value for each in client.get_metric_history(run.info.run_id, "loss")}
    assert logged == pytest.approx({point["moves"]: point["loss"] for point in curves})

    assert study.planned("dqn") == set()
    study.set("dqn.baselines.monte_carlo.refills", 2)
    again = {"dqn/steps/play/monte_carlo.json", "dqn/metrics.json", "dqn/dqn.html"}
    assert study.planned("dqn") == again
