"""Two builds of one study, as MLflow and DVC compare them."""

import json

import pytest
from mlflow import MlflowClient
from studies import REPOSITORY, assert_predicted, prediction_of

from levelcast.pipeline.job import read_receipt

NETWORKS = ("fast", "eisen", "planner")
AGENTS = ("random", "greedy", "mcts", "cnn", "cnn_sampled", "eisen", "planner")
CHILDREN = sorted(
    [f"train {name}" for name in (*NETWORKS, "cohorts", "strategies")]
    + [f"agent {name}" for name in AGENTS]
)
HEADLINE = ["accuracy", "coverage", "mae", "rmse", "runtime_seconds"]
CURVES = ["train_loss", "validation_accuracy", "validation_loss"]
LEVELS = ["results/smoke/data/levels/level009.yaml", "results/smoke/data/levels/level011.yaml"]


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    from loopback import mlflow_server

    with mlflow_server(tmp_path / "server") as address:
        yield address


def facts_of(study):
    """What the build's runs should say, read from its files and from `levelcast forecast`."""
    metrics = json.loads((study.results / "metrics.json").read_text())
    outputs = {
        "agent mcts": "simulations/any/mcts/0.parquet",
        "agent cnn": "simulations/*/cnn/0.parquet",
        "train planner": "networks/*/planner",
    }
    return {
        "mae": metrics["forecast"]["forecaster"]["mae"],
        "accuracy": metrics["policy"]["fast"]["top1"],
        "commit": study.run("git", "rev-parse", "HEAD")[:12],
        "seconds": {
            name: sum(read_receipt(path).seconds for path in study.results.glob(pattern))
            for name, pattern in outputs.items()
        },
        "forecasts": json.loads(study.run("levelcast", "forecast", *LEVELS, "--json")),
    }


def test_each_build_is_one_parent_run_with_its_children_and_its_model(study, server, tmp_path):
    def on_server(*command, **options):
        return study.run("env", f"MLFLOW_TRACKING_URI={server}", *command, **options)

    (study.results / "summary/headline.json").unlink()  # the last step of the first build is left
    on_server("dvc", "repro")
    expected = [facts_of(study)]
    study.commit()

    study.set("forecast.coverage", 0.5)
    study.set("agents.mcts.simulations", 5)
    (tmp_path / "plotly.py").write_text("raise OSError('no plots today')")  # fails the report
    broken = f"PYTHONPATH={tmp_path}:{study.source}"
    assert "no plots today" in on_server(broken, "snakemake", "--keep-going", fails=True)
    client = MlflowClient(server)
    experiment = [client.get_experiment_by_name("smoke").experiment_id]
    assert len(client.search_runs(experiment)) == 1 + len(CHILDREN)
    on_server("dvc", "repro")
    expected.append(facts_of(study))
    assert "Nothing to be done" in on_server("snakemake")

    runs = client.search_runs(experiment, order_by=["start_time"])
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert sorted({key for run in runs for key in run.data.metrics}) == HEADLINE + CURVES
    parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    assert [run.data.params["forecast.coverage"] for run in parents] == ["0.9", "0.5"]
    entries = sorted((study.folder / "ledger/smoke").glob("0*"))
    ids = [json.loads((it / "entry.json").read_text())["record"]["forecaster"] for it in entries]
    assert [run.data.tags["forecaster"] for run in parents] == [each[:12] for each in ids]
    assert len({run.data.tags["data_hash"] for run in runs}) == 1

    for version, (parent, facts) in enumerate(zip(parents, expected, strict=True), 1):
        own = [it for it in runs if it.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
        assert sorted(run.info.run_name for run in own) == CHILDREN
        children = {run.info.run_name: run for run in own}
        assert parent.data.tags["git_commit"] == facts["commit"]
        for key in ("mae", "accuracy"):
            assert parent.data.metrics[key] == pytest.approx(facts[key])
        for name, seconds in facts["seconds"].items():
            assert duration(children[name]) == pytest.approx(seconds, abs=0.01)
        assert duration(parent) > sum(map(duration, own))
        link = children["agent cnn"].data.tags["training_run"]
        assert link == children["train fast"].info.run_id
        assert len(client.get_metric_history(link, "train_loss")) == 2
        assert client.get_model_version("smoke", str(version)).run_id == parent.info.run_id
        assert_predicted(on_server(*prediction_of(f"smoke/{version}", *LEVELS)), facts["forecasts"])
    assert expected[0]["forecasts"] != expected[1]["forecasts"]

    plots = json.loads(study.run("dvc", "plots", "diff", "--json"))
    assert "errors" not in plots
    for name in ("forecasts", "curves"):
        (plot,) = plots["data"][f"results/smoke/summary/{name}.csv"]
        points = plot["content"]["data"]["values"]
        assert {point["rev"] for point in points} == {"HEAD", "workspace"}


def duration(run):
    return (run.info.end_time - run.info.start_time) / 1000
