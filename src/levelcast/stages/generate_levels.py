"""The levels of a synthetic study."""

from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.synthetic.levels import write_levels


def run(job: Job) -> None:
    count, seed = job.param("synthetic.levels", int), job.param("seed", int)
    write_levels(game_of(job), job.draft, count=count, seed=seed)
