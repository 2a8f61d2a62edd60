"""What passes between a scheduler and a job: orders, resources, kills and retries."""

import errno
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from levelcast import LevelcastError
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.pipeline.job import STATE, journal_of, main, read_receipt
from levelcast.pipeline.params import needs, threads_of
from levelcast.pipeline.reruns import Orders

OUTPUT = Path("out.txt")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEVELCAST_ORDERS", "")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")


def snakemake(*, on_node=False, forced=False):
    """A node is always forced."""
    settings = SimpleNamespace(forcerun=(), forceall=False, forcetargets=forced or on_node)
    return SimpleNamespace(
        remote_exec=on_node, dag_settings=settings, persistence=SimpleNamespace()
    )


def order_from(orders):
    (path,) = orders.tracked(str(OUTPUT))({})["order"]
    return read_json(Path(path))


@pytest.fixture
def run(monkeypatch):
    """Runs a function as a stage, by the command of every rule."""

    def run(stage, *resources):
        monkeypatch.setitem(sys.modules, "levelcast.stages.made_up", SimpleNamespace(run=stage))
        params = {"study": "s", "game": "g", "seed": 0}
        order = {"output": str(OUTPUT), "wildcards": {}, "inputs": {"tables": []}, "params": params}
        write_json(STATE / "order", order)
        main("made_up", str(STATE / "order"), *resources)

    return run


@pytest.mark.parametrize("forced", [False, True])
def test_a_node_takes_the_order_of_the_run_that_submitted_it(forced):
    submitting = Orders({"seed": 1}, snakemake(forced=forced))
    order_from(submitting)
    submitting.issue()
    order_from(Orders({"seed": 2}, snakemake()))  # a dry run, after params.yaml was edited

    order = order_from(Orders({"seed": 2}, snakemake(on_node=True)))
    assert (order["params"], order["may_reuse"]) == ({"seed": 1}, not forced)


def test_only_a_node_takes_issued_orders_and_it_can_do_without():
    assert order_from(Orders({"seed": 3}, snakemake(on_node=True)))["params"] == {"seed": 3}
    submitting = Orders({"seed": 1}, snakemake())
    order_from(submitting)
    submitting.issue()
    assert order_from(Orders({"seed": 2}, snakemake()))["params"] == {"seed": 2}


def test_a_retry_gets_more_memory_and_time():
    asked = needs(mem_mb=4000, runtime=30)
    assert [asked["mem_mb"]({}, attempt) for attempt in (1, 2, 3)] == [4500, 8500, 12500]
    assert [asked["runtime"]({}, attempt) for attempt in (1, 2, 3)] == [30, 60, 90]


def test_a_node_uses_no_more_threads_than_were_submitted(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert threads_of(16, snakemake(on_node=True)) == 4
    assert threads_of(2, snakemake(on_node=True)) == 2
    assert threads_of(16, snakemake()) == 16


def test_threads_and_gpus_reach_the_stage_and_not_its_receipt(run):
    run(lambda job: job.draft.write_text(repr((job.threads, job.gpus))), "8", "2")
    assert OUTPUT.read_text() == "(8, 2)"
    assert read_receipt(OUTPUT).params == {}


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space"), 2, "Error: the disk is full"),
        (MemoryError(), 3, "Error: ran out of memory"),
        (KeyError("x"), 3, "Traceback"),
    ],
)
def test_a_job_that_fails_says_why_and_keeps_its_old_output(run, capsys, error, status, message):
    def stage(job):
        job.draft.write_text("half of the n")
        raise error

    OUTPUT.write_text("old")
    with pytest.raises(SystemExit, match=str(status)):
        run(stage)
    assert capsys.readouterr().err.startswith(message)
    assert OUTPUT.read_text() == "old"


def test_a_stage_that_is_told_to_stop_does_not_pass_for_finished(run, capsys):
    OUTPUT.write_text("old")
    with pytest.raises(SystemExit, match="3"):
        run(lambda job: sys.exit())  # as Lightning does on SIGTERM
    assert "stopped before it had finished" in capsys.readouterr().err
    assert OUTPUT.read_text() == "old"


def test_after_a_retry_each_result_has_one_finished_run(run, monkeypatch):
    from levelcast.pipeline.tracking import FOLDER, MlflowClient, tracked_run

    def logging(*names, dies=False):
        def stage(job):
            for name in names:
                with tracked_run(job, "kind", name, {}):
                    pass
            job.draft.write_text("")
            if dies:
                raise MemoryError

        return stage

    # An absolute address, since MLflow keeps a store open by its address.
    address = f"sqlite:///{FOLDER.resolve()}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    with pytest.raises(SystemExit):
        run(logging("kept", "redone", dies=True))
    run(logging("redone"))
    assert not journal_of(str(OUTPUT)).exists()
    run(logging("redone"))  # a later run of the study, and no retry

    runs = MlflowClient(address).search_runs(["1"], order_by=["start_time"])
    assert [(each.info.run_name, each.info.status) for each in runs] == [
        ("kept", "FINISHED"),
        ("redone", "KILLED"),
        ("redone", "FINISHED"),
        ("redone", "FINISHED"),
    ]


def test_a_tracking_address_that_cannot_be_used_is_named_without_its_password(monkeypatch):
    from levelcast.pipeline.tracking import tracked_run

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "htp://me:secret@127.0.0.1")
    job = SimpleNamespace(param=lambda key, model: "study")
    with pytest.raises(LevelcastError, match=r"^MLFLOW_TRACKING_URI: ") as caught:
        tracked_run(job, "kind", "name", {}).__enter__()
    assert "secret" not in str(caught.value)
