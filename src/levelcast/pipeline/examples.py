"""The rule of workflow/rules/train.smk that needs no torch, and so starts quickly."""

from typing import Literal

from levelcast.pipeline.inputs import splits_of
from levelcast.pipeline.job import Job
from levelcast.telemetry.examples import write_examples
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import split_named


def sample_examples(job: Job) -> None:
    """Samples the moves on which a split's networks are trained and measured."""
    split = split_named(splits_of(job), job.wildcards["split"])
    players: Literal["all", "best"] = "best" if job.wildcards["players"] == "best" else "all"
    params = SplitParams(moves_per_level=job.param("splits.moves_per_level", dict))
    seed = job.param("seed", int)
    write_examples(job.input("tables"), split, players, params, seed, job.draft)
