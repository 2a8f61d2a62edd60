"""One function for each rule of workflow/rules/experiments/adaptive.smk."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.experiments.adaptive.plan import (
    ARCADE_RECORDS,
    EXPERIMENTS,
    Match3Params,
    ShooterParams,
    TetrisParams,
)
from levelcast.pipeline.job import Job
from levelcast.reports.rendering import write_page


def tetris(job: Job) -> None:
    from levelcast.experiments.adaptive.tetris import run_experiment

    _run(job, run_experiment, TetrisParams, people=Path(ARCADE_RECORDS, "tetris"))


def shooter(job: Job) -> None:
    from levelcast.experiments.adaptive.shooter import run_experiment

    _run(job, run_experiment, ShooterParams, people=Path(ARCADE_RECORDS, "shooter"))


def match3(job: Job) -> None:
    from levelcast.experiments.adaptive.match3 import run_experiment

    _run(job, run_experiment, Match3Params)


def _run(job: Job, experiment: Callable[..., Mapping[str, Any]], model: type, **more: Path) -> None:
    from levelcast.pipeline.tracking import tracked_run

    name, seed = job.wildcards["experiment"], job.param("seed", int)
    logged = {"game": name, name: job.param(f"adapt.{name}", dict)}
    with tracked_run(job, "adapt", f"adapt {name}", logged) as tracked:
        started = time.process_time()
        findings = experiment(job.param(f"adapt.{name}", model), seed=seed, **more)
        write_json(job.draft, findings)
        tracked.log_metrics({**findings["metrics"], "cpu_seconds": time.process_time() - started})
        if "model" in findings:
            tracked.log_text(json.dumps(findings["model"], indent=2), "model.json")


def adapt_models(job: Job) -> None:
    job.draft.mkdir()
    for name, findings in _findings(job).items():
        if "model" in findings:
            write_json(job.draft / f"{name}.json", findings["model"])


def adapt_metrics(job: Job) -> None:
    headlines = {name: findings["metrics"] for name, findings in _findings(job).items()}
    accuracy = headlines["tetris"]["tier_accuracy"] if "tetris" in headlines else None
    write_json(job.draft, {"players": "synthetic", "tier_accuracy": accuracy, **headlines})


def adapt_page(job: Job) -> None:
    write_experiments(job.param("study", str), _findings(job), job.draft)


def write_experiments(study: str, findings: Mapping[str, Any], target: Path) -> None:
    """`findings` is by experiment, and lacks those that were left out."""
    from levelcast.experiments.adaptive import figures

    section = {
        "tetris": figures.tetris_section,
        "shooter": figures.shooter_section,
        "match3": figures.match3_section,
    }
    write_page(
        Path(__file__).with_name("templates") / "adapt.html.j2",
        target,
        synthetic=True,
        study=study,
        ran=list(findings),
        left_out=[name for name in EXPERIMENTS if name not in findings],
        **{name: section[name](found) for name, found in findings.items()},
    )


def _findings(job: Job) -> dict[str, dict[str, Any]]:
    return {path.stem: read_json(path) for path in job.inputs("findings")}
