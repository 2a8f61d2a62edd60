"""The levels on which a network may practise."""

from levelcast.games.interface import Level
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named


def training_levels(job: Job) -> dict[str, Level]:
    """Those of the job's split. A study without players has no split, and holds nothing out."""
    levels = levels_of(job)
    if job.inputs("splits"):
        names = split_named(splits_of(job), job.wildcards["split"]).train
    else:
        names = catalogue_of(job).current
    return {name: levels[name] for name in names}
