"""The moves on which a split's networks are trained and measured."""

from typing import Literal

from levelcast.stages.jobs.job import Job
from levelcast.stages.split import splits_of
from levelcast.telemetry.examples import write_examples
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import split_named


def run(job: Job) -> None:
    split = split_named(splits_of(job), job.wildcards["split"])
    players: Literal["all", "best"] = "best" if job.wildcards["players"] == "best" else "all"
    params, seed = job.param("splits", SplitParams), job.param("seed", int)
    write_examples(job.input("tables"), split, players, params, seed, job.draft)
