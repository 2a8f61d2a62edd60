"""MLflow runs: in `mlflow/` beside the Snakefile, or at MLFLOW_TRACKING_URI.

No result depends on tracking, so a failure of it never fails a job. MLflow takes seconds to
import, so it is imported only when it is used.
"""

import functools
import logging
import os
import sqlite3
import subprocess
import sys
import time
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
_MOST_SECONDS_LOST = 15  # on failed calls, after which a job makes no more
_MLFLOW_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",  # MLflow's own would wait four minutes for a server
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the address may hold a password
}


@contextmanager
def tracked_run(job: Job, kind: str, name: str, params: Mapping[str, Any]) -> Iterator["Run"]:
    """Opens a run in the experiment that is named after the study.

    Args:
        job: Gives the run its study, game, seed and data hash.
        kind: The tag by which runs are filtered.
        name: The run's name. It replaces a run of that name that a killed try of the job opened.
        params: Logged under dotted keys. They may name another game or seed.
    """
    run, status = Run(job.once(_Guard)), "FAILED"
    try:
        run.open(job, kind, name, params)
        yield run
        status = "FINISHED"
    finally:
        run.close(status)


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

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        """Logs the numbers among nested `metrics`, under dotted keys."""

        def log(run_id: str) -> None:
            from mlflow.entities import Metric

            now = int(time.time() * 1000)
            numbers = [
                Metric(key, value, now, step)
                for key, value in _flatten(metrics).items()
                if isinstance(value, int | float)
            ]
            self._client.log_batch(run_id, metrics=numbers)

        self._if_open(log)

    def log_text(self, text: str, name: str) -> None:
        """Stores `text` among the run's files."""
        self._if_open(lambda run_id: self._client.log_text(run_id, text, name))

    def lightning_logger(self) -> "Logger":
        """Sends a training's metrics to this run."""
        from levelcast.training.trainer import MetricsLogger

        return MetricsLogger(self.log_metrics)

    def open(self, job: Job, kind: str, name: str, params: Mapping[str, Any]) -> None:
        study, game = job.setting("study", str), params.get("game") or job.setting("game", str)
        flat = _flatten({"game": game, "seed": job.setting("seed", int), **params})
        tags = {"kind": kind, **_data_tags(job), **job.once(_git_tags)}

        def create() -> None:
            with _connected() as self._client:
                experiment = _experiment(self._client, study)
            from mlflow.entities import Param

            self._id = self._client.create_run(experiment, tags=tags, run_name=name).info.run_id
            _supersede(self._client, job, name, self._id)
            logged = [Param(key, str(value)) for key, value in flat.items()]
            self._client.log_batch(self._id, params=logged)

        self._guard.call(create)

    def close(self, status: str) -> None:
        self._if_open(lambda run_id: self._client.set_terminated(run_id, status))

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
            "SELECT experiment_id, artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%/artifacts' AND artifact_location != ?"
        )
        for experiment, old in database.execute(stale, [new]).fetchall():
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(f"{update} WHERE experiment_id = ?", [old, new, experiment])


def _artifacts(folder: Path) -> str:
    return (folder / "artifacts").resolve().as_uri()


def _experiment(client: "MlflowClient", study: str) -> str:
    experiment = client.get_experiment_by_name(study)
    if experiment is None:
        artifacts = None if os.environ.get(SERVER) else _artifacts(_store())
        return client.create_experiment(study, artifact_location=artifacts)
    if experiment.lifecycle_stage == "deleted":  # its name stays taken
        client.restore_experiment(experiment.experiment_id)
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
    return {"mlflow.source.git.commit": commit, "git_dirty": str(bool(changes)).lower()}


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def _flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat |= _flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat
