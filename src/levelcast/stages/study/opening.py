"""The start of every run: check the parameters and the data, and keep other runs out."""

import functools
import logging
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from levelcast.core.errors import LevelcastError
from levelcast.stages.jobs.runner import STATE
from levelcast.stages.study.gitignore import ignore_data, keep_ledger, refuse_logs_bound_for_git
from levelcast.stages.study.holdings import refuse_unused_files
from levelcast.stages.study.plan import Plan
from levelcast.stages.study.presets import PARAMS, read_params


def open_study(overrides: Mapping[str, Any], presets: Sequence[Path | str]) -> Plan:
    """A fault ends the process, as Snakemake would bury an exception in a traceback."""
    logging.raiseExceptions = False  # on a full disk, each line of its log would print one
    label = " with ".join([PARAMS.name, *(Path(preset).name for preset in presets)])
    try:
        params = read_params(overrides, label)
        for name in ignore_data(Path(), Path(params.data.folder)):
            print(f"Added lines to {name}, which keep players' data out of Git.", file=sys.stderr)
        refuse_logs_bound_for_git(Path(params.data.folder))
        # What the command line says is meant, while params.yaml may have been forgotten.
        if "synthetic" not in overrides and "source" not in (overrides.get("data") or {}):
            refuse_unused_files(params.data)
        plan = Plan(params)
        if params.data.source == "files":
            keep_ledger(params.study)
    except LevelcastError as error:
        _stop(error.in_file(label))
    if reason := plan.holdings.no_attempts:
        print(f"Uncalibrated: {reason}, so the levels are only ranked.", file=sys.stderr)
    for name, reason in plan.skipped.items():
        print(f"Skipping {name}: {reason}", file=sys.stderr)
    return plan


@functools.cache  # the cache keeps the lock alive, and so held, until the process ends
def lock_study(study: str) -> FileLock:
    """Unlike Snakemake's own lock, this one does not outlive a killed run."""
    lock = FileLock(STATE / f"study-{study}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        problem = f"another run is building the study {study!r}"
        _stop(LevelcastError(problem, remedy="Wait for it, or stop it"))
    return lock


def warn_without_tracking_server() -> None:
    """For a run on a cluster, since SQLite's locks are not to be trusted on a network's disk."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        print(
            "Warning: jobs on several nodes may damage mlflow/mlflow.db. "
            "Set MLFLOW_TRACKING_URI to an MLflow server.",
            file=sys.stderr,
        )


def _stop(error: LevelcastError) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
