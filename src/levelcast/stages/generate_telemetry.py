"""The raw files that synthetic players leave behind."""

from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.synthetic.params import SyntheticParams
from levelcast.synthetic.telemetry import write_telemetry


def run(job: Job) -> None:
    params, seed = job.param("synthetic", SyntheticParams), job.param("seed", int)
    write_telemetry(game_of(job), levels_of(job), job.draft, params=params, seed=seed)
