"""One experiment in adaptive difficulty, as an MLflow run."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from levelcast.adapt_study.match3.params import Match3Params
from levelcast.adapt_study.params import ARCADE_RECORDS
from levelcast.adapt_study.shooter.params import ShooterParams
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.core.files import write_json
from levelcast.stages.jobs.job import Job
from levelcast.stages.tracking import tracked_run


def run(job: Job) -> None:
    name = job.wildcards["experiment"]
    logged = {"game": name, name: job.param(f"adapt.{name}", dict)}
    with tracked_run(job, "adapt", f"adapt {name}", logged) as tracked:
        started = time.process_time()
        findings = _EXPERIMENTS[name](job)
        write_json(job.draft, findings)
        tracked.log_metrics({**findings["metrics"], "cpu_seconds": time.process_time() - started})
        if "model" in findings:
            tracked.log_text(json.dumps(findings["model"], indent=2), "model.json")


# Each imports its own experiment, since a job reruns on an edit to any module that it loaded.


def _tetris(job: Job) -> Mapping[str, Any]:
    from levelcast.adapt_study.tetris.experiment import run_experiment

    params, seed = job.param("adapt.tetris", TetrisParams), job.param("seed", int)
    return run_experiment(params, seed=seed, people=Path(ARCADE_RECORDS, "tetris"))


def _shooter(job: Job) -> Mapping[str, Any]:
    from levelcast.adapt_study.shooter.experiment import run_experiment

    params, seed = job.param("adapt.shooter", ShooterParams), job.param("seed", int)
    return run_experiment(params, seed=seed, people=Path(ARCADE_RECORDS, "shooter"))


def _match3(job: Job) -> Mapping[str, Any]:
    from levelcast.adapt_study.match3.experiment import run_experiment

    return run_experiment(job.param("adapt.match3", Match3Params), seed=job.param("seed", int))


_EXPERIMENTS = {"tetris": _tetris, "shooter": _shooter, "match3": _match3}
