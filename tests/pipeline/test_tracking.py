import os
import pickle
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from studies import REPOSITORY, assert_predicted, prediction_of

from levelcast import LevelcastError, forecast_level, load_forecaster, load_level
from levelcast.pipeline import tracking
from levelcast.pipeline.job import Job, journal_of, run_job
from levelcast.pipeline.opening import start_run
from levelcast.pipeline.tracking import SERVER, check_tracking, tracked_run

SETTINGS = {"study": "s", "game": "g", "seed": 0, "splits": {}}
SPEC = {"output": "out", "wildcards": {}, "inputs": {}, "params": SETTINGS}


def isolate(patch, folder):
    patch.chdir(folder)
    patch.setattr(os, "environ", {**os.environ, SERVER: "", "DVC_ROOT": ""})
    # MLflow keeps a store open by its address, and these tests have many stores in one process.
    address = tracking._address
    patch.setattr(tracking, "_address", lambda folder: address(folder.resolve()))


def log_note(name):
    with tracked_run(Job(SPEC, Path("out")), "kind", name, {}) as run:
        run.log_text(name, "note.txt")


def query(statement, study=Path()):
    with closing(sqlite3.connect(study / "mlflow/mlflow.db")) as database, database:
        return database.execute(statement).fetchall()


def runs(study=Path()):
    return query("SELECT name, status FROM runs WHERE name != 'first' ORDER BY start_time", study)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A study with one run."""
    folder = tmp_path_factory.mktemp("original")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder)
        log_note("first")
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(original, tmp_path, monkeypatch):
    shutil.copytree(original / "mlflow", tmp_path / "mlflow")
    isolate(monkeypatch, tmp_path)


@pytest.fixture
def dead_server():
    """A port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        os.environ[SERVER] = f"http://me:secret@127.0.0.1:{held.getsockname()[1]}"
        os.environ["no_proxy"] = "127.0.0.1"
        yield held


def fail(*_, **__):
    raise OSError("broken")


@pytest.mark.parametrize(
    "call", ["create_run", "log_batch", "log_text", "create_logged_model", "set_terminated"]
)
def test_a_failing_call_gives_one_warning_and_the_output_is_kept(call, monkeypatch, capsys):
    def function(job):
        with tracked_run(job, "forecaster", "build", {}) as run:
            run.log_text("", "note.txt")
            if call == "create_logged_model":
                run.log_forecaster(Path("forecaster"), "s", "id")
        job.draft.write_text("made")

    monkeypatch.setattr(f"mlflow.MlflowClient.{call}", fail)
    run_job(function, SPEC)
    assert Path("out").read_text() == "made"
    assert capsys.readouterr().err.count("Warning: MLflow failed (broken)") == 1
    if call.startswith("log"):
        assert runs() == [("build", "FINISHED")]


def test_the_pages_open_on_the_builds_even_after_an_experiments_run(monkeypatch, tmp_path):
    with tracked_run(Job(SPEC, Path("out")), "forecaster", "build", {}):
        pass
    log_note("later")
    ((number,),) = query("SELECT experiment_id FROM experiments WHERE name = 's'")
    assert tracking.runs_page().startswith(f"/#/experiments/{number}/runs?")
    monkeypatch.chdir(tmp_path / "mlflow")  # where there is no store
    assert tracking.runs_page().startswith("/#/experiments?")


def test_the_runs_table_says_whose_moves_an_accuracy_is_for():
    with tracked_run(Job(SPEC, Path("out")), "training", "net", {"network": {"players": "best"}}):
        pass
    ((key,),) = query("SELECT key FROM params WHERE value = 'best'")
    ((view,),) = query("SELECT value FROM experiment_tags WHERE key LIKE '%ViewState%'")
    assert f"params.`{key}`" in view


def test_the_logger_reaches_the_run_from_another_process():
    with tracked_run(Job(SPEC, Path("out")), "kind", "name", {}) as run:
        pickle.loads(pickle.dumps(run.lightning_logger())).log_metrics({"loss": 0.5}, step=3)
    assert query("SELECT value, step FROM metrics WHERE key = 'loss'") == [(0.5, 3)]


def test_a_jobs_own_error_passes_through_and_fails_the_run():
    with pytest.raises(OSError, match="broken"), tracked_run(Job(SPEC, Path()), "kind", "a", {}):
        fail()
    assert runs() == [("a", "FAILED")]


def test_after_a_retry_each_result_has_one_finished_run():
    def run(*names, then=lambda: None):
        def function(job):
            for name in names:
                with tracked_run(job, "kind", name, {}):
                    pass
            job.draft.write_text("")
            then()

        run_job(function, SPEC)

    with pytest.raises(OSError, match="broken"):
        run("kept", "redone", then=fail)
    run("redone")
    assert not journal_of("out").exists()
    run("redone")  # a later run of the study, and no retry
    assert runs() == [("kept", "FINISHED"), ("redone", "KILLED"), *[("redone", "FINISHED")] * 2]


def test_a_server_that_is_down_stops_the_run_at_its_start(dead_server, capsys):
    study = SimpleNamespace(params=SimpleNamespace(study="s"), results="results/s")
    with pytest.raises(SystemExit):
        start_run.__wrapped__(study, on_cluster=False)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"Error: {SERVER}: ")
    assert "secret" not in line


def test_an_address_that_cannot_be_used_is_named_without_its_password():
    os.environ[SERVER] = "htp://me:secret@127.0.0.1"
    with pytest.raises(LevelcastError, match=f"^{SERVER}: ") as caught:
        check_tracking("s")
    assert "secret" not in str(caught.value)


def test_a_job_stops_calling_a_server_that_hangs(dead_server, monkeypatch, capsys):
    dead_server.listen()
    os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] = "1"
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    monkeypatch.setattr(tracking, "_MOST_SECONDS_LOST", 0.5)
    job = Job(SPEC, Path("out"))
    for name in ("a", "b", "c"):
        with tracked_run(job, "kind", name, {}) as run:
            run.log_metrics({"loss": 1})
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Warning")
    assert "secret" not in line
    dead_server.setblocking(False)
    dead_server.accept()[0].close()
    with pytest.raises(BlockingIOError):
        dead_server.accept()


def test_a_copied_study_keeps_its_files_to_itself(original, tmp_path):
    log_note("second")
    for study, count in ((original, 1), (tmp_path, 2)):
        assert len(list(study.rglob("note.txt"))) == count
        places = query("SELECT artifact_uri FROM runs", study)
        assert [place.startswith(study.as_uri()) for (place,) in places] == [True] * count


def test_a_model_with_a_network_still_loads_after_its_study_has_moved(tmp_path, monkeypatch):
    forecaster = next(REPOSITORY.glob("tests/released/ledger/*/forecaster"))
    level = REPOSITORY / "tests/released/level008.yaml"
    with tracked_run(Job(SPEC, Path("out")), "forecaster", "build", {}) as run:
        run.log_forecaster(forecaster, "s", "id")
    shutil.move("mlflow", tmp_path / "moved/mlflow")
    monkeypatch.chdir("moved")
    log_note("next")
    output = subprocess.check_output(prediction_of("s/1", level), env=os.environ, text=True)
    assert_predicted(output, [vars(forecast_level(load_level(level), load_forecaster(forecaster)))])


def test_a_dvc_experiments_model_is_logged_but_never_becomes_the_latest_version():
    forecaster = next(REPOSITORY.glob("tests/released/ledger/*/forecaster"))
    for name in ("shipped", "tried"):
        with tracked_run(Job(SPEC, Path("out")), "forecaster", name, {}) as run:
            run.log_forecaster(forecaster, "s", name)
        os.environ["DVC_EXP_BASELINE_REV"] = "0123abc"
    assert query("SELECT count(*) FROM logged_models") == [(2,)]
    assert query("SELECT version, value FROM model_version_tags") == [(1, "shipped")]


@pytest.mark.parametrize("inside", ["", "studies/one"])
def test_a_temporary_dvc_experiment_logs_to_the_real_study(inside, tmp_path, monkeypatch):
    root = tmp_path / "repository"
    copy = root / ".dvc/tmp/exps/standalone/tmp1"
    for folder in (copy / ".dvc", copy / inside, root / inside):
        folder.mkdir(parents=True, exist_ok=True)
    shutil.move("mlflow", root / inside)
    monkeypatch.chdir(copy / inside)
    os.environ["DVC_ROOT"] = str(root)
    log_note("tried")
    assert runs(root / inside) == [("tried", "FINISHED")]
    assert len(list((root / inside / "mlflow").rglob("note.txt"))) == 2
    assert not Path("mlflow").exists()


def test_a_database_of_another_mlflow_is_reported_with_what_to_run():
    query("UPDATE alembic_version SET version_num = '451aebb31d03'")
    Path("mlflow/.version").write_text("2.0")
    with pytest.raises(LevelcastError, match="run `mlflow db upgrade sqlite:///"):
        check_tracking("s")


def test_the_start_of_a_run_does_not_import_mlflow():
    script = """
import sys
from levelcast.pipeline.tracking import check_tracking
check_tracking("s")
assert not {"mlflow", "lightning"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ, check=True)
