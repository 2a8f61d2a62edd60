"""Its split's `start` network, made stronger on the training levels that it rarely wins."""

from lightning.pytorch.loggers import Logger

from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.methods.levels import training_levels
from levelcast.telemetry.params import MovesPerLevel
from levelcast.training.tuning.examples import players_moves
from levelcast.training.tuning.fit import fine_tune
from levelcast.training.tuning.params import FineTuneParams


def train(job: Job, key: str, logger: Logger) -> dict[str, float]:
    game, levels, seed = game_of(job), training_levels(job), job.param("seed", int)
    usual = job.param("splits.moves_per_level", MovesPerLevel)
    return fine_tune(
        game,
        levels,
        job.input("start"),
        job.param(key, FineTuneParams),
        seed=seed,
        target=job.draft,
        more_examples=players_moves(game, levels, job.input("tables"), usual, seed),
        logger=logger,
    )
