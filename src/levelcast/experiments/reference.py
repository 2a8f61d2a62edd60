"""`snakemake reference`: the network of the reference players, from generated levels alone."""

import itertools
from collections.abc import Iterator

from levelcast.core.seeds import generator
from levelcast.games.capabilities import Generative, require
from levelcast.games.interface import Game, Level
from levelcast.pipeline.inputs import game_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import tracked_run
from levelcast.training.params import SelfPlayParams


def train_reference(job: Job) -> None:
    from levelcast.training.policy_gradient import self_play  # planning needs no Lightning
    from levelcast.training.trainer import granted

    game, seed = game_of(job), job.param("seed", int)
    params = job.param("reference", SelfPlayParams)
    with tracked_run(job, "reference", "reference", {"network": params.model_dump()}) as tracked:
        self_play(
            game,
            generated_levels(game, seed),
            params,
            seed=seed,
            target=job.draft,
            logger=tracked.lightning_logger(),
            device=granted(job.gpus).kind,
            threads=job.threads,
        )


def generated_levels(game: Game, seed: int) -> Iterator[Level]:
    """Without end, so that no level is played twice."""
    source, random = require(game, Generative, "self-play"), generator(seed, "reference")
    return (source.generate(f"level{number}", random) for number in itertools.count())
