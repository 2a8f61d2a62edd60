"""Trains one network for one split by its method, as an MLflow run."""

import importlib
import time

from lightning.pytorch.loggers import MLFlowLogger

from levelcast.stages.jobs.job import Job
from levelcast.stages.tracking import tracked_run


def run(job: Job) -> None:
    name, split = job.wildcards["network"], job.wildcards["split"]
    params = job.param(f"networks.{name}", dict)
    # Only the method's own module, since an edit to any that a job imports reruns it.
    method = importlib.import_module(f"levelcast.stages.methods.{params['method']}")
    logged = {"network": params, "split": split, "splits": job.param("splits", dict)}
    with tracked_run(job, "training", f"train {name} ({split})", logged) as tracked:
        logger = MLFlowLogger(run_id=tracked.id, tracking_uri=tracked.client.tracking_uri)
        started = time.monotonic()
        figures = method.train(job, f"networks.{name}", logger)
        tracked.log_metrics({**figures, "seconds": time.monotonic() - started})
        tracked.log_text((job.draft / "curves.json").read_text(), "curves.json")
