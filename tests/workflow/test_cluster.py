"""profiles/slurm, and the parts of scripts/slurm_trial.py. The whole of that takes too long."""

import contextlib
import importlib
import tempfile
from pathlib import Path

import pandas as pd
import psutil
import pytest
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.pipeline.params import read_params
from levelcast.pipeline.scaffold import workflow_files


@pytest.fixture
def script(monkeypatch):
    """Imports a module of scripts/."""
    monkeypatch.syspath_prepend(REPOSITORY / "scripts")
    return importlib.import_module


@pytest.fixture
def slurm(script):
    loopback = script("loopback")
    if lack := loopback.why_no_slurm():
        pytest.skip(str(lack))
    with (
        tempfile.TemporaryDirectory() as short,
        loopback.one_node_slurm(Path(short, "slurm"), cpus=2) as slurm,
    ):
        yield slurm


def test_no_gpu_is_asked_for_by_default_and_bad_hardware_is_refused():
    compute = read_params({}, "params.yaml", REPOSITORY).compute
    assert (compute.training_gpus, compute.simulation_gpus) == (0, 0)
    with pytest.raises(LevelcastError, match=r"compute\.simulation_threads"):
        read_params({"compute": {"simulation_threads": 0}}, "params.yaml", REPOSITORY)


def test_a_new_study_gets_the_profile():
    assert "executor: slurm" in workflow_files()["profiles/slurm/config.yaml"]


def test_the_trial_notices_a_table_that_is_changed_doubled_or_missing(script, tmp_path):
    table = pd.DataFrame({"attempt": [0, 1], "won": [True, False]})
    others = {"same": table, "changed": table.assign(won=True), "doubled": pd.concat([table] * 2)}
    for side, tables in ("a", dict.fromkeys([*others, "missing"], table)), ("b", others):
        (folder := tmp_path / side / "players/simulations/main").mkdir(parents=True)
        for name, each in tables.items():
            each.to_parquet(folder / f"{name}.parquet", index=False)
    count, differing = script("slurm_trial").differing_tables(tmp_path / "a", tmp_path / "b")
    assert (count, [Path(name).stem for name in differing]) == (
        4,
        ["changed", "doubled", "missing"],
    )


def test_slurm_is_not_started_where_it_would_listen_on_a_network(script, monkeypatch, tmp_path):
    loopback = script("loopback")
    monkeypatch.setattr(loopback, "PROGRAMS", ())
    monkeypatch.setattr(loopback.socket, "gethostbyname", lambda name: "192.0.2.1")
    with pytest.raises(LevelcastError, match="loopback"):
        loopback.one_node_slurm(tmp_path / "slurm", cpus=1).__enter__()
    assert not (tmp_path / "slurm").exists()


@pytest.mark.acceptance
def test_slurm_retries_a_killed_job_and_keeps_finished_work(unbuilt, slurm, script):
    trial, results = script("slurm_trial"), unbuilt.folder / "results/demo"
    shard = "results/demo/simulations/any/random/0.parquet"
    environment = slurm.environment | {"PYTHONPATH": str(unbuilt.source)}
    unbuilt.set("synthetic.levels", 4)
    unbuilt.set("synthetic.unreleased", 0)
    unbuilt.run("snakemake", shard)
    expected = pd.read_parquet(unbuilt.folder / shard)
    expected.head(3).to_parquet(unbuilt.folder / shard)

    def through_slurm(meanwhile):
        trial.build(unbuilt.folder, [shard, *trial.THROUGH_SLURM], environment, meanwhile)
        pd.testing.assert_frame_equal(pd.read_parquet(unbuilt.folder / shard), expected)

    victims = {"rule_simulate_wildcards_any_random_0": lambda: any(results.rglob(".partial-*"))}
    through_slurm(lambda: trial.kill_when_busy(slurm, victims))
    tries = [(job.state, job.memory) for job in slurm.jobs()]
    assert tries == [("CANCELLED", "2500M"), ("COMPLETED", "4500M")]
    assert not list(results.rglob(".partial-*"))
    assert "Set MLFLOW_TRACKING_URI" in (unbuilt.folder / "snakemake.log").read_text()

    (results / "data/levels/.receipt.json").unlink()
    through_slurm(lambda: None)
    assert f"Kept {shard}" in (results / "logs/simulate/any-random-0.log").read_text()
    assert {address.split(".")[0] for address in listening()} == {"127"}


def listening():
    """The addresses on which this test's processes listen."""
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            yield from (
                each.laddr.ip for each in child.net_connections() if each.status == "LISTEN"
            )
