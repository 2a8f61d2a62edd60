"""The rules of `snakemake adapt`. Each experiment imports only its own game."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from levelcast.adapt.records import ARCADE_RECORDS
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.experiments.adaptive.plan import Match3Params, ShooterParams, TetrisParams
from levelcast.pipeline.job import Job


def tetris(job: Job) -> None:
    from levelcast.experiments.adaptive.tetris import run_experiment

    _run(job, run_experiment, TetrisParams, records_folder=Path(ARCADE_RECORDS, "tetris"))


def shooter(job: Job) -> None:
    from levelcast.experiments.adaptive.shooter import run_experiment

    _run(job, run_experiment, ShooterParams, records_folder=Path(ARCADE_RECORDS, "shooter"))


def match3(job: Job) -> None:
    from levelcast.experiments.adaptive.match3 import run_experiment

    _run(job, run_experiment, Match3Params)


def _run(job: Job, experiment: Callable[..., Mapping[str, Any]], model: type, **more: Path) -> None:
    from levelcast.pipeline.tracking import tracked_run

    name, seed = job.wildcards["experiment"], job.param("seed", int)
    logged = {"game": name, name: job.param(f"adapt.{name}", dict)}
    with tracked_run(job, "adapt", f"adapt {name}", logged) as tracked:
        findings = experiment(job.param(f"adapt.{name}", model), seed=seed, **more)
        write_json(job.draft, findings)
        if (accuracy := findings["metrics"].get("tier_accuracy")) is not None:
            tracked.log_metrics({"tier_accuracy": accuracy})
        tracked.log_text(json.dumps(findings["metrics"], indent=2), "metrics.json")
        if "model" in findings:
            tracked.log_text(json.dumps(findings["model"], indent=2), "model.json")


def adapt_models(job: Job) -> None:
    job.draft.mkdir()
    for name, findings in read_findings(job).items():
        if "model" in findings:
            write_json(job.draft / f"{name}.json", findings["model"])


def adapt_metrics(job: Job) -> None:
    metrics = {name: findings["metrics"] for name, findings in read_findings(job).items()}
    tetris = metrics.get("tetris", {})
    headline = {key: tetris.get(key) for key in ("tier_accuracy", "tier_accuracy_swapped")}
    write_json(job.draft, {"players": "synthetic", **headline, **metrics})


def read_findings(job: Job) -> dict[str, dict[str, Any]]:
    return {path.stem: read_json(path) for path in job.inputs("findings")}
