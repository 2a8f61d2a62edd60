"""A network that learns from its own play, and needs nothing but levels."""

from lightning.pytorch.loggers import Logger

from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.methods.levels import training_levels
from levelcast.training.dqn.fit import fit_dqn
from levelcast.training.dqn.params import DqnParams


def train(job: Job, key: str, logger: Logger) -> dict[str, dict[str, float]]:
    params, seed = job.param(key, DqnParams), job.param("seed", int)
    levels = list(training_levels(job).values())
    final = fit_dqn(game_of(job), levels, params, seed=seed, target=job.draft, logger=logger)
    return {"final": final}
