"""A network that predicts the moves in its split's examples."""

import functools
import shutil
from pathlib import Path

from lightning.pytorch.loggers import Logger

from levelcast.agents.quitting import write_quitting
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.telemetry.examples import read_examples
from levelcast.training.devices import granted
from levelcast.training.fit import fit
from levelcast.training.params import NetworkParams
from levelcast.training.quitting import learn_quitting, sampled_attempts


def train(job: Job, key: str, logger: Logger) -> dict[str, dict[str, float]]:
    game, levels = game_of(job), levels_of(job)
    params, seed = job.param(key, NetworkParams), job.param("seed", int)
    # Outside the output and DVC's folders, both of which a rerun or a checkout may empty.
    place = job.wildcards["split"], job.wildcards["network"]
    checkpoints = Path("results", job.param("study", str), "checkpoints", *place)
    accuracy = fit(
        game,
        functools.partial(read_examples, game, levels, job.input("examples")),
        params,
        seed=seed,
        target=job.draft,
        checkpoints=checkpoints / job.fingerprint(),
        logger=logger,
        devices=granted(job.gpus),
    )
    attempts = sampled_attempts(job.input("tables"), job.input("examples"))
    write_quitting(job.draft, game, learn_quitting(game, levels, attempts, job.input("examples")))
    shutil.rmtree(checkpoints, ignore_errors=True)
    return accuracy
