"""Trains one network on one split's examples, as an MLflow run."""

import functools
import shutil
import time
from pathlib import Path

from lightning.pytorch.loggers import MLFlowLogger

from levelcast.agents.quitting import write_quitting
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.tracking import tracked_run
from levelcast.telemetry.examples import read_examples
from levelcast.training.devices import granted
from levelcast.training.fit import fit
from levelcast.training.params import NetworkParams
from levelcast.training.quitting import learn_quitting, sampled_attempts


def run(job: Job) -> None:
    game, name, split = game_of(job), job.wildcards["network"], job.wildcards["split"]
    params, seed = job.param(f"networks.{name}", NetworkParams), job.param("seed", int)
    levels, devices = levels_of(job), granted(job.gpus)
    examples = functools.partial(read_examples, game, levels, job.input("examples"))
    # Outside the output and DVC's folders, both of which a rerun or a checkout may empty.
    checkpoints = Path("results", job.param("study", str), "checkpoints", split, name)
    own_checkpoints = checkpoints / job.fingerprint()

    logged = {"network": params.model_dump(), "split": split, "splits": job.param("splits", dict)}
    with tracked_run(job, "training", f"train {name} ({split})", logged) as tracked:
        logger = MLFlowLogger(run_id=tracked.id, tracking_uri=tracked.client.tracking_uri)
        started = time.monotonic()
        accuracy = fit(
            game,
            examples,
            params,
            seed=seed,
            target=job.draft,
            checkpoints=own_checkpoints,
            logger=logger,
            devices=devices,
        )
        attempts = sampled_attempts(job.input("tables"), job.input("examples"))
        quitting = learn_quitting(game, levels, attempts, job.input("examples"))
        write_quitting(job.draft, game, quitting)
        tracked.log_metrics({**accuracy, "seconds": time.monotonic() - started})
        tracked.log_text((job.draft / "curves.json").read_text(), "curves.json")
    shutil.rmtree(checkpoints, ignore_errors=True)
