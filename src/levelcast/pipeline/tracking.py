"""MLflow runs: in `mlflow/` beside the Snakefile, or at MLFLOW_TRACKING_URI.

No result depends on tracking, so a failure of it never fails a job. MLflow takes seconds to
import, so it is imported only when it is used.
"""

import functools
import json
import logging
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.pipeline.job import Job

if TYPE_CHECKING:
    from lightning.pytorch.loggers import Logger
    from mlflow import MlflowClient

SERVER = "MLFLOW_TRACKING_URI"

_DATABASE = "mlflow.db"
_OPENED_BY = ".version"  # of the MLflow that last opened the database
_OF_A_BUILD = ("forecaster", "training", "players", "agent")  # the kinds of run
_RUNTIME = "runtime_seconds"
# MLflow's pages open on GenAI's traces, and show no metric, unless they are told otherwise.
_KIND_TAG = {"mlflow.experimentKind": "custom_model_development"}
_VIEW = "builds"
_COLUMNS = [
    *(f"metrics.`{name}`" for name in ("accuracy", "mae", "rmse", "coverage", _RUNTIME)),
    "params.`network.players`",  # whose moves the accuracy is for
    *(f"tags.`{name}`" for name in ("git_commit", "data_hash", "training")),
    "attributes.`Models`",
]
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
# Where MLflow keeps the absolute paths of files.
_PLACES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_MOST_SECONDS_LOST = 15  # on failed calls, after which a job makes no more
_MLFLOW_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # MLflow's own would wait four minutes for a server
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address may hold a password
}


@contextmanager
def tracked_run(
    job: Job,
    kind: str,
    name: str,
    params: Mapping[str, Any],
    tags: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> Iterator["Run"]:
    """Opens a run: a build's in the experiment `<study>`, and any other in `<study>/<kind>`.

    Args:
        job: Gives the run its study, game, seed and data hash.
        kind: The tag by which runs are filtered.
        name: The run's name. It replaces a run of that name that a killed try of the job opened.
        params: Logged under dotted keys. They may name another game or seed.
        tags: Besides the kind and the commit.
        seconds: The duration of work that is already done. By default, that of the block.
    """
    run, status = Run(job.once(_Guard)), "FAILED"
    try:
        run.open(job, kind, name, params, tags or {})
        yield run
        status = "FINISHED"
    finally:
        run.close(status, seconds)


def is_variation() -> bool:
    """`dvc exp run` tries a variation, whose forecasts nobody will act on."""
    return "DVC_EXP_BASELINE_REV" in os.environ


def runs_page() -> str:
    """The path, among MLflow's pages for `mlflow/`, of the table with the latest run in it."""
    latest = """SELECT experiment_id, key FROM runs LEFT JOIN
        (SELECT * FROM experiment_tags WHERE key = ?) USING (experiment_id)
        WHERE lifecycle_stage = 'active' ORDER BY key IS NULL, start_time DESC LIMIT 1"""
    address, mode = f"file:{_store() / _DATABASE}?mode=ro", "workflowType=machine_learning"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        for experiment, has_view in database.execute(latest, [_VIEW_TAG]):
            view = f"&viewStateShareKey={_VIEW}" if has_view else ""
            return f"/#/experiments/{experiment}/runs?{mode}{view}"
    return f"/#/experiments?{mode}"


def check_tracking(study: str) -> None:
    """Raises `LevelcastError` for a store that every job of the study would fail to use."""
    if os.environ.get(SERVER):
        try:
            _client().get_experiment_by_name(study)
        except Exception as error:
            raise LevelcastError(
                f"MLflow cannot use this address ({_describe(error)})",
                place=SERVER,
                remedy="Check that the server is up and lets this machine in, or unset it",
            ) from None
        return
    folder = _store()
    with suppress(OSError):
        if (folder / _OPENED_BY).read_text() == version("mlflow"):
            return
    try:
        if (folder / _DATABASE).exists():
            with _connected():
                pass
    except Exception as error:  # the jobs warn of any other fault
        if "database schema" in str(error) or "locate revision" in str(error):
            raise LevelcastError(
                "was written by another version of MLflow",
                file=folder / _DATABASE,
                remedy=f"Back it up and run `mlflow db upgrade {_address(folder)}`. If that "
                "fails, upgrade MLflow, or move the file away to start without the old runs",
            ) from None


class Run:
    """An open run. None of its methods raises an error of MLflow's."""

    def __init__(self, guard: "_Guard") -> None:
        self._guard = guard
        self._client: MlflowClient
        self._id: str | None = None
        self._started = time.time()
        self.tags_of_children: dict[str, str] = {}
        self.tags_of_agents: dict[str, str] = {}  # which link them to this training

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        self.log_curves({step: metrics})

    def log_curves(self, by_step: Mapping[int, Mapping[str, float]]) -> None:
        def log(run_id: str) -> None:
            from mlflow.entities import Metric

            now = int(time.time() * 1000)
            points = [
                Metric(key, value, now, step)
                for step, metrics in by_step.items()
                for key, value in metrics.items()
            ]
            self._client.log_batch(run_id, metrics=points)

        self._if_open(log)

    def log_file(self, file: Path, folder: str | None = None) -> None:
        self._if_open(lambda run_id: self._client.log_artifact(run_id, str(file), folder))

    def log_forecaster(self, folder: Path, name: str, identity: str) -> None:
        """Logs the forecaster in `folder` as a model, and registers it as a version of `name`."""

        def log(run_id: str) -> None:
            from mlflow.entities import LoggedModelOutput

            client, tags = self._client, {"forecaster": identity}
            experiment = client.get_run(run_id).info.experiment_id
            logged = client.create_logged_model(experiment, "forecaster", run_id, tags)
            model, place = logged.model_id, logged.artifact_location
            with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*An input example")
                _save_model(folder, Path(scratch))
                client.log_model_artifacts(model, scratch)
            client.finalize_logged_model(model, "READY")
            client.log_outputs(run_id, [LoggedModelOutput(model, step=0)])
            if is_variation():  # or `latest` would load a forecaster that never shipped
                return
            with suppress(Exception):  # it exists, or else the next call fails too
                client.create_registered_model(name)
            client.create_model_version(name, place, run_id, tags, model_id=model)

        self._if_open(log)

    def log_text(self, text: str, name: str) -> None:
        """Stores `text` among the run's files."""
        self._if_open(lambda run_id: self._client.log_text(run_id, text, name))

    def lightning_logger(self) -> "Logger":
        """Sends a training's metrics to this run."""
        from levelcast.training.trainer import MetricsLogger

        return MetricsLogger(self.log_metrics)

    def open(
        self, job: Job, kind: str, name: str, params: Mapping[str, Any], tags: Mapping[str, str]
    ) -> None:
        study, game = job.setting("study", str), params.get("game") or job.setting("game", str)
        flat = _flatten({"game": game, "seed": job.setting("seed", int), **params})
        tags = {"kind": kind, **_data_tags(job), **job.once(_git_tags), **tags}

        def create() -> None:
            with _connected() as self._client:
                experiment = _experiment(self._client, study, kind)
            from mlflow.entities import Param

            self._started = time.time()
            run = self._client.create_run(experiment, int(self._started * 1000), dict(tags), name)
            self._id = run_id = run.info.run_id
            self.tags_of_children = {"mlflow.parentRunId": run_id}
            link = f"[{name}](#/experiments/{experiment}/runs/{run_id})"
            self.tags_of_agents = {
                "training": name,
                "training_run": run_id,
                "mlflow.note.content": f"Plays the network of {link}.",
            }
            _supersede(self._client, job, name, run_id)
            logged = [Param(key, str(value)) for key, value in flat.items()]
            self._client.log_batch(run_id, params=logged)

        self._guard.call(create)

    def close(self, status: str, seconds: float | None) -> None:
        """Earlier work is dated from the run's opening, so that builds are listed in order."""
        seconds = round(time.time() - self._started if seconds is None else seconds, 2)
        self.log_metrics({_RUNTIME: seconds})
        end = int(self._started * 1000) + round(seconds * 1000)
        self._if_open(lambda run_id: self._client.set_terminated(run_id, status, end))

    def _if_open(self, action: Callable[[str], object]) -> None:
        if self._id:
            self._guard.call(functools.partial(action, self._id))


class _Guard:
    """Turns all of a job's tracking failures into one warning, and limits the time they take."""

    def __init__(self) -> None:
        self._has_warned, self._seconds_lost = False, 0.0

    def call(self, action: Callable[[], object]) -> None:
        if self._seconds_lost >= _MOST_SECONDS_LOST:
            return
        started = time.monotonic()
        try:
            action()
        except Exception as error:
            self._seconds_lost += time.monotonic() - started
            if not self._has_warned:
                warning = f"Warning: MLflow failed ({_describe(error)})."
                print(warning, "The job goes on, but its runs may be incomplete.", file=sys.stderr)
            self._has_warned = True


def _save_model(forecaster: Path, target: Path) -> None:
    """Given its requirements and signature, MLflow does not run the model to infer them."""
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import save_model
    from mlflow.types import ColSpec, Schema

    save_model(
        str(target),
        python_model=str(Path(__file__).with_name("forecaster_model.py")),
        artifacts={"forecaster": str(forecaster)},
        signature=ModelSignature(inputs=Schema([ColSpec("string")])),
        pip_requirements=[f"levelcast=={version('levelcast')}"],
    )


def _describe(error: Exception) -> str:
    """With a server, not MLflow's message, which repeats the address and any password in it."""
    if os.environ.get(SERVER):
        return getattr(error, "error_code", type(error).__name__)
    return str(error).partition("\n")[0] or type(error).__name__


def _store() -> Path:
    """`dvc exp run --temp` works in a copy under .dvc/ that it deletes, so use the original's."""
    here = Path.cwd()
    if (root := os.environ.get("DVC_ROOT")) and here.is_relative_to(Path(root, ".dvc").resolve()):
        copy = next(folder for folder in (here, *here.parents) if (folder / ".dvc").is_dir())
        return Path(os.path.relpath(Path(root).resolve() / here.relative_to(copy)), "mlflow")
    return Path("mlflow")


def _address(folder: Path) -> str:
    return f"sqlite:///{(folder / _DATABASE).as_posix()}"


def _client() -> "MlflowClient":
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # MLflow reads it on import
    for name, value in _MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    for chatty in ("mlflow", "alembic"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    return MlflowClient(os.environ.get(SERVER) or _address(_store()))


@contextmanager
def _connected() -> Iterator["MlflowClient"]:
    """Holds a lock, since parallel jobs would race to create the schema and the experiment."""
    from filelock import FileLock  # not in the base install, where `init` runs

    folder = _store()
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ".lock"):
        client = _client()
        if not os.environ.get(SERVER):
            _follow_move(folder)
            (folder / _OPENED_BY).write_text(version("mlflow"))
        yield client


def _follow_move(folder: Path) -> None:
    """MLflow keeps the place of runs' files as an absolute path, and has no call to change it."""
    new = _artifacts(folder)
    with closing(sqlite3.connect(folder / _DATABASE, timeout=60)) as database, database:
        stale = (
            "SELECT DISTINCT artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%/artifacts' AND artifact_location != ?"
        )
        for (old,) in database.execute(stale, [new]).fetchall():
            for table, column in _PLACES:
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(update, [old, new])


def _artifacts(folder: Path) -> str:
    return (folder / "artifacts").resolve().as_uri()


def _experiment(client: "MlflowClient", study: str, kind: str) -> str:
    name, tags = f"{study}/{kind}", _KIND_TAG
    if kind in _OF_A_BUILD:
        name, tags = study, tags | {_VIEW_TAG: json.dumps({"selectedColumns": _COLUMNS})}
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        artifacts = None if os.environ.get(SERVER) else _artifacts(_store())
        return client.create_experiment(name, artifacts, tags)
    if experiment.lifecycle_stage == "deleted":  # its name stays taken
        client.restore_experiment(experiment.experiment_id)
    for key, value in tags.items() - experiment.tags.items():
        client.set_experiment_tag(experiment.experiment_id, key, value)
    return experiment.experiment_id


def _supersede(client: "MlflowClient", job: Job, name: str, run_id: str) -> None:
    """If a try of this job died after opening a run of this name, only the new one counts."""
    from mlflow.exceptions import MlflowException

    if job.journal is None:
        return
    opened = read_json(job.journal) if job.journal.exists() else {}
    if name in opened:
        with suppress(MlflowException):  # it may have been deleted, or be in another store
            if client.get_run(opened[name]).info.status != "FAILED":
                client.set_terminated(opened[name], "KILLED")
    write_json(job.journal, opened | {name: run_id})


def _data_tags(job: Job) -> dict[str, str]:
    """A job that reads no telemetry is known by its levels, if it reads those."""
    name = next(filter(job.inputs, ("tables", "levels")), None)
    return {"data_hash": job.input_digest(name)} if name else {}


def _git_tags() -> dict[str, str]:
    try:
        commit, changes = _git("rev-parse", "HEAD"), _git("status", "--porcelain", "-uno")
    except (OSError, subprocess.CalledProcessError):
        return {}
    # Compare hides MLflow's own tag.
    shown = {"git_commit": commit[:12], "git_dirty": str(bool(changes)).lower()}
    return {"mlflow.source.git.commit": commit, **shown}


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.strip()


def _flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat |= _flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat
