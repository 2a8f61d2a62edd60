"""The kinds of player that a split's training levels show."""

from levelcast.players.groups import write_groups
from levelcast.players.params import CohortParams
from levelcast.stages.jobs.job import Job
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named


def run(job: Job) -> None:
    write_groups(
        job.input("tables") / "attempts.parquet",
        split_named(splits_of(job), job.wildcards["split"]),
        job.draft,
        job.param("players.cohorts", CohortParams),
        fewest_levels=job.param("players.fewest_levels", int),
        seed=job.param("seed", int),
    )
