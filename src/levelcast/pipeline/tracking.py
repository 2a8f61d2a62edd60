"""MLflow runs: in `mlflow/` beside the Snakefile, or at MLFLOW_TRACKING_URI."""

import logging
import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.pipeline.job import Job

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # MLflow reads it on import

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

FOLDER = Path("mlflow")


@dataclass(frozen=True)
class Run:
    client: MlflowClient
    id: str

    def log_metrics(self, metrics: Mapping[str, Any], step: int = 0) -> None:
        """Logs the numbers among nested `metrics`, under dotted keys."""
        now = int(time.time() * 1000)
        numbers = [
            Metric(key, value, now, step)
            for key, value in _flatten(metrics).items()
            if isinstance(value, int | float)
        ]
        self.client.log_batch(self.id, metrics=numbers)

    def log_text(self, text: str, name: str) -> None:
        self.client.log_text(self.id, text, name)


@contextmanager
def tracked_run(job: Job, kind: str, name: str, params: Mapping[str, Any]) -> Iterator[Run]:
    """A run in the experiment named after the study. `params` may name a game of its own."""
    client, experiment = _connect(job.setting("study", str))
    tags = {"kind": kind, **_data_tags(job), **_git_tags()}
    run = Run(client, client.create_run(experiment, tags=tags, run_name=name).info.run_id)
    status = "FAILED"
    try:
        _supersede(job, name, run)
        game = params.get("game") or job.setting("game", str)
        flat = _flatten({"game": game, "seed": job.setting("seed", int), **params})
        client.log_batch(run.id, params=[Param(key, str(value)) for key, value in flat.items()])
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.id, status)


def _supersede(job: Job, name: str, run: Run) -> None:
    """If a try of this job died after opening a run of this name, only the new one counts."""
    if job.journal is None:
        return
    opened = read_json(job.journal) if job.journal.exists() else {}
    if name in opened:
        with suppress(MlflowException):  # it may have been deleted, or be in another store
            if run.client.get_run(opened[name]).info.status != "FAILED":
                run.client.set_terminated(opened[name], "KILLED")
    write_json(job.journal, opened | {name: run.id})


def _connect(study: str) -> tuple[MlflowClient, str]:
    for chatty in ("mlflow", "alembic"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    server = os.environ.get("MLFLOW_TRACKING_URI")
    FOLDER.mkdir(exist_ok=True)
    # Parallel jobs would race to create the schema and the experiment.
    with FileLock(FOLDER / ".lock"):
        try:
            client = MlflowClient(server or f"sqlite:///{FOLDER}/mlflow.db")
            experiment = client.get_experiment_by_name(study)
        except MlflowException as error:
            if not server:
                raise
            # Not MLflow's message, which repeats the address and any password in it.
            raise LevelcastError(
                f"MLflow cannot use this address ({error.error_code})",
                place="MLFLOW_TRACKING_URI",
                remedy="Check that the server is up and lets this machine in, or unset it",
            ) from None
        if experiment is None:
            artifacts = None if server else (FOLDER / "artifacts").resolve().as_uri()
            return client, client.create_experiment(study, artifact_location=artifacts)
        if experiment.lifecycle_stage == "deleted":  # its name stays taken
            client.restore_experiment(experiment.experiment_id)
        return client, experiment.experiment_id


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
